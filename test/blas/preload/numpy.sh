# shellcheck shell=bash
# shellcheck source=test/support/script.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/script.sh"

# check_numpy PYTHON [--scipy]: all offloaded when asked, and left to its own BLAS when not.
check_numpy() {
    local calls program=("$clutil" run -- "$1" "$tests/blas/preload/products.py" "${@:2}")
    calls=$(CLUTIL_LOG=info CLUTIL_OFFLOAD_MIN=20 "${program[@]}" 2>log) || die "$(cat log)"
    expect log "^clutil: offloaded $calls of [0-9]+ calls$"

    CLUTIL_LOG=info "${program[@]}" 2>log || die "$(cat log)"
    expect log '^clutil: offloaded 0 of [1-9][0-9]* calls$'
}
