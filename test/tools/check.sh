#!/usr/bin/env bash
# clutil check passes on a good driver, and fails on one that misbehaves.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

strict=$build/test/driver/.libs/libstrict.so
[[ -f $strict ]] || lacking "the strict driver"

# check STATUS ARGUMENT...
check() {
    local status=0
    "$clutil" check --size 150x130x140 "${@:2}" >out 2>err || status=$?
    ((status == $1)) || die "clutil check gave $status: $(cat out err)"
}

CLUTIL_MEMORY=8M check 0 --devices 0,0
expect out '^clutil [0-9.]+ on '
expect out '^   platform .*, driver '
for name in transfers rectangles ordering eviction 'small sgemm' 'large sgemm'; do
    expect out "^passed +1 +$name"
done
expect out '^passed +all +migration$'
expect out '^[0-9]+ passed, 0 failed, [0-9]+ skipped$'

# Sends this signal to the process of some check but the first.
interrupt_a_check() {
    rm out
    "$clutil" check --size 8 --devices 0 >out 2>err &
    local parent=$!
    while kill -0 "$parent" 2>/dev/null && ! grep -qs ^FAILED out; do
        if grep -qs ^passed out; then
            xargs -r kill "-$1" <"/proc/$parent/task/$parent/children" || true
        fi
        sleep 0.05
    done
    ! wait "$parent" || die "SIG$1 went unnoticed: $(cat out)"
}

# After a crash the rest go on, and after a hang they do not.
interrupt_a_check KILL
expect out '^FAILED .* Killed$'
expect out '^(passed|skipped) +0 +large zgemm'
interrupt_a_check ALRM
expect out '^FAILED .* it hung$'
expect out '^skipped +all +large zgemm +an earlier check hung$'

export LD_PRELOAD=$strict STRICT_DISCRETE=1

STRICT_DROP_WAITS=1 STRICT_DELAY_US=2000 check 1 --devices 0
expect out '^FAILED +0 +ordering +byte [0-9]+ of [0-9]+ is 0x'
expect out '^skipped +all +migration +there is one device$'

# One device's failure is neither hidden by the other, nor blamed on it.
STRICT_LOSE_DEVICE=1 STRICT_DISCRETE=255 check 1 --devices 0,0
expect out '^passed +0 +transfers$'
for name in transfers rectangles ordering 'small sgemm'; do
    expect out "^FAILED +1 +$name .*CL_OUT_OF_RESOURCES"
done
expect out '^FAILED +all +migration '
expect out '^FAILED +all +host sgemm .*device 1 dropped out'
expect err '^clutil: [0-9]+ of the checks failed$'
