#!/usr/bin/env bash
# What <clutil.hpp> must refuse to compile, and in which words.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

# A template's assertion fails once for each type, so the cases differ in theirs.
cases=(
    'q.put(x, std::vector<int>(4))|a temporary container'
    'clutil::split_in(std::array<int, 4>())|a temporary container'
    'q.get(x, constants)|so it cannot be const'
    'clutil::overwrite(constants)|what is const cannot be written'
    'clutil::reduce(clutil::read(x), CLUTIL_SUM)|what is const cannot be written'
    'q.put(x, floats)|the same element type'
    'clutil::buffer<int>::from_host(cl, floats)|the same element type'
    'clutil::buffer<std::string>(cl, 4)|a buffer.s elements must be plain data'
    'clutil::shared(strings)|a range.s elements must be plain data'
    'q.launch(k, clutil_grid_1d(4, 0), floats)|a kernel takes a range through a buffer'
    'cl.parallel_for(0, 4, 1, [](auto &) { return false; })|must return void or clutil_status'
    'clutil_close(cl)|deleted function.*clutil_close'
    'clutil_buffer_release(x)|deleted function.*clutil_buffer_release'
)

cat >misuse.cpp <<END
#include <array>
#include <clutil.hpp>
#include <vector>
void misuse(clutil::context cl, clutil::queue q, clutil::kernel k, clutil::buffer<int> x,
            const std::vector<int> &constants, std::vector<float> floats, std::string (&strings)[4])
{
$(printf '    %s;\n' "${cases[@]%|*}")
}
END
# shellcheck disable=SC2086 # it is a list of words
! LC_ALL=C $CXX_COMMAND -fsyntax-only -I"$tests/../libclutil/include" misuse.cpp 2>log || die "it compiled"

printf '%s\n' "${cases[@]#*|}" | sort | uniq -c | while read -r count words; do
    (($(grep -Ec "error: .*$words" log) == count)) || die "not $count of \"$words\" in:"$'\n'"$(cat log)"
done
