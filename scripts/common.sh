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

# Its lines are "ran SUITE CASES FAILURES" for each run of a suite, and "skipped SUITE CASES CASE:
# REASON" for each case that the run skipped.
tally=$build/tally

# tally_log SUITE OUTCOME LOG: the outcome is PASS, SKIP or FAIL. A suite that is not written with
# Check counts as one case.
tally_log() {
    awk -v suite="$1" -v outcome="$2" '
        /^[0-9]+%: Checks:/ { cases += $3; failures += $5 + $7 }
        sub(/^SKIPPED /, "") { skips[++skipped] = $0 }
        END {
            if (outcome == "SKIP" && !skipped) skips[++skipped] = "all: no reason given"
            if (outcome != "PASS" && outcome != "SKIP" && !failures) failures = 1
            if (!cases) cases = 1
            print "ran", suite, cases, failures + 0
            for (i = 1; i <= skipped; i++) print "skipped", suite, cases, skips[i]
        }' "$3" >>"$tally"
}

# run_suites FOLDER [MAKE ARGUMENT...]: adds the suites that run to the tally.
run_suites() {
    local folder=$1 status=0 result
    find "$folder" -name '*.trs' -delete
    make_in "$@" VERBOSE=1 || status=$?
    while read -r result; do
        result=${result%.trs}
        tally_log "${result#"$folder"/}" "$(sed -n 's/^:global-test-result: //p' "$result.trs")" "$result.log"
    done < <(find "$folder" -name '*.trs')
    return "$status"
}

tally_has_failures() {
    grep -q '^ran .* [1-9][0-9]*$' "$tally"
}

# A case counts once, however many times it ran. It counts as skipped if every whole run of its
# suite skipped it.
print_tally() {
    awk '$1 == "ran" {
            runs[$2, $3]++
            if ($3 > cases[$2]) cases[$2] = $3
            if ($4 > failures[$2]) failures[$2] = $4
        }
        $1 == "skipped" { skips[NR] = $0; times[NR] = ++times_skipped[$2, $3, $4] }
        END {
            for (suite in cases) { total += cases[suite]; failed += failures[suite] }
            for (line = 1; line <= NR; line++) {
                if (!(line in skips)) continue
                $0 = skips[line]
                if ($3 != cases[$2] || times[line] != runs[$2, $3]) continue
                sub(/ [0-9]+ /, ": ")
                print
                skipped++
            }
            printf "%d skipped\n%d passed, %d failed\n", skipped, total - failed - skipped, failed
        }' "$tally"
}
