#!/usr/bin/env bash
# Oclgrind's bounds and race checks, on our portable kernels and on the runtime's own commands.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"
command -v oclgrind >/dev/null || lacking oclgrind
unset CLUTIL_DEVICES

# A call that skips the driver lock would crash only now and then. Those on platforms, devices and contexts
# need none.
for call in $(nm --dynamic --undefined-only "$build/libclutil/.libs/libclutil.so" |
    grep -Eo '\<cl[A-Z][A-Za-z]+' | grep -Ev 'Platform|Device|Context'); do
    grep -q "^#define $call(" "$tests/../libclutil/device/driver-lock.h" || die "$call skips the driver lock"
done

# simulate PROGRAM: leaves Oclgrind's complaints in the file `report`.
simulate() {
    oclgrind --data-races "$build/test/$1" 2>report || die "$1 fails:"$'\n'"$(head -n 50 report)"
}

expect_silence() {
    simulate "$1"
    # Its compiler warns of loops that it does not unroll, even with -w.
    sed -i '/^[0-9]* warnings\? generated\.$/d' report
    [[ ! -s report ]] || die "Oclgrind finds fault with $1:"$'\n'"$(head -n 50 report)"
}

CK_RUN_CASE=unsound simulate oclgrind/kernels
expect report 'Invalid write'
expect report 'data race'

CK_RUN_CASE=sound expect_silence oclgrind/kernels
expect_silence blas/gemm/test-matmul
expect_silence commands/test-commands
