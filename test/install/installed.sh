#!/usr/bin/env bash
# Uses an installed clutil as its users do. `make installcheck` runs this, and so `make distcheck`
# runs it on what the release installs.
#
#   installed.sh BINDIR LIBDIR PKGCONFIGDIR MANDIR
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

bindir=$1 libdir=$2 mandir=$4
export PKG_CONFIG_PATH=$3${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
cp "$tests"/install/{*.c,CMakeLists.txt,meson.build} "$tests"/../samples/textbook-lambda.cpp .
cp multiply.c multiply.cpp

has() {
    "$@" >/dev/null || { (lacking "${*: -1}") || (($? == 77)) || exit 1; return 1; }
}

# build_both LABEL FLAG...
build_both() {
    echo "C and C++, $1"
    cc -std=c11 -Wall -Wextra -pedantic-errors multiply.c "${@:2}" -o "c-$1"
    c++ -std=c++17 -Wall -Wextra -pedantic-errors multiply.cpp "${@:2}" -o "c++-$1"
    "./c-$1"
    "./c++-$1"
}

"$bindir/clutil" gemm --size 64 >out
expect out '^result +correct'
expect "$mandir/man1/clutil.1" '^\.TH CLUTIL 1'
expect "$mandir/man7/clutil.7" '^\.TH CLUTIL 7'

if has test -f "$libdir/libclutil.a"; then
    # The ICD loader has no archive, so only clutil's own libraries are linked statically.
    read -ra flags < <(pkg-config --static --cflags --libs clutil-blas |
        sed -E 's/-l(clutil[-a-z]*)/-l:lib\1.a/g')
    build_both static "${flags[@]}"
    ! readelf --dynamic c-static | grep libclutil || die "the static program needs a shared clutil"
fi
has test -f "$libdir/libclutil.so" || exit 0

read -ra flags < <(pkg-config --cflags --libs clutil-blas)
build_both shared "${flags[@]}" -Wl,-rpath,"$libdir"

if has command -v cmake; then
    echo CMake
    PKG_CONFIG_PATH='' cmake -S . -B cmake -Dclutil_ROOT="$libdir/cmake" >log || die "$(cat log)"
    MAKEFLAGS='' cmake --build cmake >log || die "$(cat log)"
    cmake/multiply
    cmake/textbook
fi
if has command -v meson; then
    echo Meson
    meson setup meson >log || die "$(cat log)"
    meson compile -C meson >log || die "$(cat log)"
    meson/multiply
fi

echo "The drop-in"
export CLUTIL_OFFLOAD_MIN=0 CLUTIL_LOG=info
cc blas-user.c -L"$libdir" -lclutil-preload -Wl,-rpath,"$libdir" -o linked
./linked 2>log
expect_all_offloaded log
CLUTIL_OFFLOAD_MIN='' ./linked 2>log
expect log 'offloaded 0 of 1 calls'
if has cc blas-user.c -o unaware -lblas; then
    "$bindir/clutil" run ./unaware 2>log
    expect_all_offloaded log
fi
