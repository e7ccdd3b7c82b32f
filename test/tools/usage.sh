#!/usr/bin/env bash
# The clutil command, but for its .npy files.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

succeeds() {
    "$clutil" "$@" >out 2>err || die "clutil $*: $(cat err)"
    [[ ! -s err ]] || die "clutil $* wrote to stderr: $(cat err)"
}

# fails STATUS PATTERN ARGUMENT...
fails() {
    local status=0
    "$clutil" "${@:3}" >out 2>err || status=$?
    ((status == $1 && $(wc -l <err) == 1)) || die "clutil ${*:3} gave $status: $(cat err)"
    expect err "^clutil: .*$2"
}

succeeds --version
expect out '^clutil [0-9]+\.[0-9]+\.[0-9]+$'
for command in devices check gemm solve tune run; do
    succeeds --help
    expect out "^  $command "
    succeeds "$command" --help
    expect out "^Usage: clutil $command"
    fails 2 "unknown option '--bogus'" "$command" --bogus
    fails 2 "--devices needs a value" "$command" --devices
done
fails 2 "no command"
fails 2 "unknown command 'gem'" gem
fails 2 "unexpected 'gpu'" devices gpu
fails 2 "tune takes no --size" tune --size 8
fails 2 "needs --size" gemm
fails 2 "needs -o" gemm a.npy b.npy
fails 2 "solve needs A.npy B.npy" solve a.npy -o x.npy
fails 2 "solve needs -o" solve a.npy b.npy
fails 2 "solve takes no --type" solve --type d
fails 2 "not both" gemm --size 8 a.npy
fails 2 "--type is 'half'" gemm --size 8 --type half
for size in 0 -1 8x 8x8 8x8x8x8 1e3 99999999999999999999; do
    fails 2 "--size is '$size'" gemm --size "$size"
done
fails 1 "GiB of memory" gemm --size 4294967296
fails 1 "GiB of memory" check --size 4294967296
fails 2 "--size is '0'" check --size 0
fails 1 "matches no device" gemm --size 8 --devices no-such-device
CLUTIL_MEMORY=lots fails 1 CLUTIL_MEMORY devices
! "$clutil" --help >/dev/full 2>err || die "a failed write went unnoticed"

succeeds devices
expect out '^0  .* \((cpu|gpu|accelerator)\)$'

for type in float32 d complex64; do
    succeeds gemm --size 70x50x30 --type "$type"
    expect out '^70 x 30 times 30 x 50, '
    expect out '^result +correct'
    expect out '^second call .*FLOP/s$'
    expect out '^overlap +[0-9]+% '
done
succeeds gemm --size 100 --devices 0
expect out '^100.0% '

# In a cache of its own, so that the winner does not decide for other tests.
CLUTIL_CACHE_DIR=$scratch/tuned succeeds tune --type float32 --devices 0
expect out '^  float32 .* [0-9.]+  chosen$'

if command -v script >/dev/null; then
    script --quiet --return --command "'$clutil' gemm --size 100" terminal >/dev/null </dev/null
    expect terminal '\[#+\] 100%'
fi

fails 2 "needs a program" run
fails 1 "cannot run no-such-program" run no-such-program
succeeds run --devices cpu printenv CLUTIL_DEVICES
expect out '^cpu$'
status=0
"$clutil" run sh -c 'exit 7' || status=$?
((status == 7)) || die "run gave $status for its program's 7"

# Every process under `clutil run` loads the drop-in, so it must bring nothing along.
succeeds run cat /proc/self/maps
expect out libclutil-preload
! grep -E 'libOpenCL|libclblast|libclutil-blas|libstdc' out || die "the drop-in loads too much"
