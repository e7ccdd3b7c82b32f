#!/usr/bin/env bash
# The count of passed, failed and skipped cases that scripts/test and .ci/run end with.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/script.sh"
# shellcheck source=scripts/common.sh
BUILD_DIR=$scratch source "$tests/../scripts/common.sh"

# ran SUITE OUTCOME LINE...
ran() {
    printf '%s\n' "${@:3}" >log
    tally_log "$1" "$2" log
}

ran a PASS 'SKIPPED x[0]: no GPU' 'SKIPPED x[1]: one device' '100%: Checks: 5, Failures: 0, Errors: 0'
ran a PASS 'SKIPPED x[0]: no GPU' '100%: Checks: 5, Failures: 0, Errors: 0'
ran a PASS '100%: Checks: 2, Failures: 0, Errors: 0'
ran script SKIP 'SKIPPED all: it needs NumPy'
! tally_has_failures || die "a skip counts as a failure"
ran b FAIL '33%: Checks: 3, Failures: 1, Errors: 1'
ran crash FAIL
tally_has_failures || die "the failures go unseen"

print_tally | diff - <(
    cat <<'END'
skipped a: x[0]: no GPU
skipped script: all: it needs NumPy
2 skipped
5 passed, 3 failed
END
)
