# shellcheck shell=bash
# What scripts/demo, scripts/test and .ci/run share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
jobs=${JOBS:-$(nproc)}

say() {
    printf '\n== %s\n' "$*"
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages GROUP...: installs what is missing from those groups of scripts/packages.
install_packages() {
    local group names name wanted=() missing=() sudo=()
    while read -r group names; do
        if [[ -n $group && " $* " == *" $group "* ]]; then
            for name in $names; do wanted+=("$name"); done
        fi
    done <"$root/scripts/packages"

    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on as if it had: ${wanted[*]}" >&2
        return
    fi
    for name in "${wanted[@]}"; do
        is_installed "$name" || missing+=("$name")
    done
    ((${#missing[@]} > 0)) || return 0

    say "Installing ${missing[*]}"
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get -qq update &&
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install --yes --no-install-recommends "${missing[@]}"
}

# configure_in FOLDER [OPTION...]: a folder that is configured already is left alone unless there
# are options.
configure_in() {
    local folder=$1
    shift
    [[ -x $root/configure ]] || (cd "$root" && autoreconf --install) || return
    if [[ ! -f $folder/Makefile ]] || (($# > 0)); then
        mkdir -p "$folder" && (cd "$folder" && "$root/configure" --quiet --disable-static "$@")
    fi
}

make_in() {
    local folder=$1
    shift
    make --silent --no-print-directory --jobs="$jobs" --directory="$folder" "$@"
}

# ---- Counting test cases -------------------------------------------------------------------------

tally=$build/tally

# run_suites FOLDER [MAKE ARGUMENT...]: adds a line "suite cases failures" to the tally for each
# suite that runs. One that is not written with Check counts as one case.
run_suites() {
    local folder=$1 status=0 result
    find "$folder" -name '*.trs' -delete
    make_in "$@" VERBOSE=1 || status=$?
    while read -r result; do
        awk -v suite="${result#"$folder"/}" '
            /^:global-test-result:/ { outcome = $2 }
            /^[0-9]+%: Checks:/ { cases += $3; failures += $5 + $7 }
            END {
                if (outcome == "SKIP") exit
                if (outcome != "PASS" && !failures) failures = 1
                print suite, (cases ? cases : 1), failures + 0
            }' "$result" "${result%.trs}.log"
    done < <(find "$folder" -name '*.trs') >>"$tally"
    return "$status"
}

# A case counts once, however many times it ran.
print_tally() {
    awk '$2 > cases[$1] { cases[$1] = $2 }
        $3 > failures[$1] { failures[$1] = $3 }
        END {
            for (suite in cases) { total += cases[suite]; failed += failures[suite] }
            printf "%d passed, %d failed\n", total - failed, failed
        }' "$tally"
}
