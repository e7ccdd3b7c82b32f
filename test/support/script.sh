# shellcheck shell=bash disable=SC2034
# What the tests that are scripts share. They start in the build folder, and go on in an empty one.
set -euo pipefail

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$PWD
clutil=$build/tools/clutil
drop_in=$build/blas/.libs/libclutil-preload.so

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset CLUTIL_LOG CLUTIL_OFFLOAD_MIN
export CLUTIL_CACHE_DIR=${CLUTIL_CACHE_DIR:-$scratch/cache} PYTHONDONTWRITEBYTECODE=1

die() {
    echo "FAILED: $*" >&2
    exit 1
}

# CI sets TEST_EVERYTHING, because it installs all that the tests can use.
lacking() {
    [[ -z ${TEST_EVERYTHING:-} ]] || die "this test needs $*"
    echo "SKIPPED all: it needs $*"
    exit 77
}

# expect FILE PATTERN
expect() {
    grep -Eq -- "$2" "$1" || die "no \"$2\" in:"$'\n'"$(cat "$1")"
}

# expect_all_offloaded LOG [PROCESSES]
expect_all_offloaded() {
    (($(grep -Ec '^clutil: offloaded ([1-9][0-9]*) of \1 calls$' "$1") == ${2:-1})) ||
        die "not every call was offloaded:"$'\n'"$(tail "$1")"
}

# Prints the first of these interpreters that has NumPy.
python_with_numpy() {
    local python
    for python in "$@"; do
        if "$python" -c 'import numpy' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}
