#!/usr/bin/env bash
# Netlib's level 3 testers, Fortran and C, with every call offloaded; and the Fortran ones again on
# the plain loops. They test the error exits too. NETLIB_SIZES="0 1 2 3 5 9" gives their own list.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../../support/script.sh"

testers=$(dirname "$(compgen -G '/usr/lib/*/blas/xblat3s' | head -n 1)") || lacking libblas-test
read -ra sizes <<<"${NETLIB_SIZES:-0 1 5}"

with_our_sizes() {
    sed -E -e "s/^[0-9]+( +NUMBER OF VALUES OF N)/${#sizes[@]}\1/" \
        -e "s/^[0-9 ]+( VALUES OF N)/${sizes[*]} \1/" "$testers/$1"
}

# run_tester PROGRAM LINES_OF_SUCCESS BLAS_FOLDER OFFLOADED <INPUT: OFFLOADED is `all`, or a pattern.
run_tester() {
    rm -f ./*.out
    LD_LIBRARY_PATH=$3${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=$drop_in CLUTIL_LOG=info \
        "$testers/$1" >stdout.out 2>log || die "$1: $(tail log)"
    cat ./*.out >report
    ! grep -E '\*\*\*\*\*|FAIL|SUSPECT|FATAL' report || die "$1"
    (($(grep -c 'PASSED THE' report) == $2)) || die "$1: $(cat report)"
    # The tester's own count shows that no routine went past the drop-in.
    local calls
    calls=$(awk -F '[()]' '/CALLS\)/ { sum += $2 } END { print sum }' report)
    expect log "^clutil: offloaded ${4/all/$calls} of $calls calls$"
    echo "$1 passed; $(tail -n 1 log)"
}

# Where the drop-in is the only libblas.so.3, it finds no host.
mkdir alone
ln -s "$drop_in" alone/libblas.so.3

for type in s d c z; do
    routines=9
    [[ $type != [sd] ]] || routines=6
    run_tester "xblat3$type" $((2 * routines)) "$PWD/alone" 0 <"$testers/${type}blat3.in"
    # The C testers need the reference BLAS, which lies beside them.
    with_our_sizes "${type}blat3.in" |
        CLUTIL_OFFLOAD_MIN=0 run_tester "xblat3$type" $((2 * routines)) "$testers" all
    with_our_sizes "${type}in3" |
        CLUTIL_OFFLOAD_MIN=0 run_tester "x${type}cblat3" $((3 * routines)) "$testers" all
done

# With the device lost, the host gets each routine back as a part of a problem.
drop_in+=" $build/test/driver/.libs/libstrict.so"
export CLUTIL_DEVICES=0 CLUTIL_CACHE_DIR=$scratch/lost CLUTIL_OFFLOAD_MIN=1
export STRICT_LOSE_DEVICE=0 STRICT_LOSE_AFTER=100
sizes=(2 3)
with_our_sizes zblat3.in | run_tester xblat3z 18 "$testers" '[0-9]+'
expect log 'the fallback takes'
with_our_sizes zin3 | run_tester xzcblat3 27 "$testers" '[0-9]+'
expect log 'the fallback takes'
