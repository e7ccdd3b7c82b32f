#!/usr/bin/env bash
# scripts/abi lets additions pass and fails breaks: shown on a stub library and edited headers.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/support/script.sh"
command -v abidiff >/dev/null || lacking abigail-tools
abi=$tests/../scripts/abi

# describe_after SED_SCRIPT
describe_after() {
    rm -rf stub
    cp -r "$tests/../libclutil/include" stub
    chmod -R u+w stub
    cat >stub/stub.c <<'END'
#include "clutil.h"
clutil_context *clutil_open_with(const clutil_open_options *options) { return 0; }
const clutil_device_facts *clutil_device_describe(const clutil_device *device) { return 0; }
size_t clutil_type_size(clutil_type type) { return 0; }
void loop(const clutil_loop_options *options, const clutil_arg *args) { }
END
    sed -i -e "$1" stub/*
    cc -g -shared -fPIC stub/stub.c -o libstub.so || die "no stub builds after $1"
    "$abi" describe libstub.so stub
}

verdict() {
    describe_after "$1" >new.abi
    ! cmp -s old.abi new.abi || die "$1 changes nothing"
    "$abi" compare old.abi new.abi >report
}

passes() {
    verdict "$2" || die "$1 is refused:"$'\n'"$(cat report)"
}

fails() {
    ! verdict "$2" || die "$1 passes"
    expect report 'changes summary'
}

describe_after '' >old.abi

passes 'a new function' 's/^void loop/int added(void) { return 0; } &/'
passes 'a new enumerator' 's/CLUTIL_DEVICE_ACCELERATOR,/& CLUTIL_DEVICE_NEW,/'
passes 'a new last option' 's/^} clutil_open_options;/int added; &/'
passes 'a new last fact' 's/^} clutil_device_facts;/size_t added; &/'

fails 'a function removed' '/^void loop/d'
fails 'a parameter added' 's/clutil_type_size(clutil_type type/&, int added/'
fails 'a result narrowed' 's/size_t clutil_type_size/int clutil_type_size/'
fails 'an enumerator renumbered' 's/CLUTIL_DEVICE_GPU,/CLUTIL_DEVICE_NEW, &/'
fails 'an option inserted' 's/^ *const char \*memory;/void *added; &/'
fails 'an option retyped beside a new one' \
    's/void \*logger_user;/int logger_user; size_t added;/'
fails "growth of a struct in the caller's array" 's/^} clutil_loop_stats;/size_t added; &/'
fails 'fields swapped inside a union' 's/size_t offset, width, pitch/size_t width, offset, pitch/'
