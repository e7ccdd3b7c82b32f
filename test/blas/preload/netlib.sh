#!/usr/bin/env bash
# Netlib's level 3 testers, Fortran and C, with every call offloaded. They test the error exits too.
# NETLIB_SIZES="0 1 2 3 5 9" gives the testers' own list.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../../support/script.sh"

testers=$(dirname "$(compgen -G '/usr/lib/*/blas/xblat3s' | head -n 1)") || lacking libblas-test
read -ra sizes <<<"${NETLIB_SIZES:-0 1 5}"

# Keeps only the routines that the drop-in has.
trim() {
    sed -E -e '/^(cblas_)?([sdcz]gemm|[sd]syrk) /I! s/^([A-Za-z_0-9]+ +)T PUT/\1F PUT/' \
        -e "s/^[0-9]+( +NUMBER OF VALUES OF N)/${#sizes[@]}\1/" \
        -e "s/^[0-9 ]+( VALUES OF N)/${sizes[*]} \1/" "$testers/$1"
}

# run_tester PROGRAM INPUT LINES_OF_SUCCESS. The C testers need the reference BLAS beside them.
run_tester() {
    rm -f ./*.out
    trim "$2" >input
    LD_LIBRARY_PATH=$testers${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=$drop_in \
        CLUTIL_OFFLOAD_MIN=0 CLUTIL_LOG=info "$testers/$1" <input >stdout.out 2>log ||
        die "$1: $(tail log)"
    cat ./*.out >report
    ! grep -E '\*\*\*\*\*|FAIL|SUSPECT|FATAL' report || die "$1"
    (($(grep -c 'PASSED THE' report) == $3)) || die "$1: $(cat report)"
    expect_all_offloaded log
    echo "$1 passed; $(tail -n 1 log)"
}

for type in s d c z; do
    routines=1
    [[ $type != [sd] ]] || routines=2
    run_tester "xblat3$type" "${type}blat3.in" $((2 * routines))
    run_tester "x${type}cblat3" "${type}in3" $((3 * routines))
done
