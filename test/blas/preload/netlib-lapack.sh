#!/usr/bin/env bash
# LAPACK's linear-equation testers, error exits included, with the drop-in's routines offloaded.
# LAPACK_INPUT=full gives their own sizes, and LAPACK_TYPES="d c" chooses the types.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../../support/script.sh"

testers=$(dirname "$(compgen -G '/usr/lib/*/lapack/xlintsts' | head -n 1)") ||
    lacking liblapack-test

# input TYPE: the tester's own, with only our paths. The short one has fewer sizes.
input() {
    if [[ ${LAPACK_INPUT:-} == full ]]; then
        head -n 16 "$testers/$1test.in"
    else
        printf '%s\n' Short 2 '0 5' 2 '0 3' 1 2 1 3 0 1 50 30.0 T T T
    fi
    grep -E '^.(GE|PO|TR|QR|LS) ' "$testers/$1test.in"
}

# The reference libraries, since the testers fail in slatrs3 with OpenBLAS 0.3.21 alone.
export LD_LIBRARY_PATH=$testers:$testers/../blas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

run_tester() {
    input "$1" | LD_PRELOAD=$drop_in CLUTIL_LOG=info CLUTIL_OFFLOAD_MIN=0 \
        "$testers/xlintst$1" >report 2>log || die "$1: $(tail log)"
    ! grep -Ei '\*\*\*|fail' report || die "$1"
    (($(grep -c 'passed the threshold' report) == 7)) || die "$1: $(cat report)"
    (($(grep -c 'passed the tests of the error exits' report) == 7)) || die "$1: $(cat report)"
    local count
    count=$(awk -F '[()]' '/tests run/ { sum += $2 } END { print sum }' report)
    echo "xlintst$1 passed $count tests; $(tail -n 1 log)"
}

for type in ${LAPACK_TYPES:-s d c z}; do
    run_tester "$type"
    for routine in getrf getrs gesv getri potrf potrs posv potri trtrs geqrf ..gqr ..mqr gels; do
        expect log "^clutil: $type$routine +([1-9][0-9]*) calls +\\1 offloaded"
    done
done
