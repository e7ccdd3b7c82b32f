#!/bin/sh
# Prints a C header that holds each OpenCL file as a string: kernels/a-b.cl becomes clb_a_b_cl.
set -eu

echo '/* Made by kernels/embed.sh. */'
for path in "$@"; do
    test -r "$path" || { echo "$0: cannot read $path" >&2; exit 1; }
    file=${path##*/}
    echo "static const char clb_$(echo "$file" | sed 's/[^A-Za-z0-9]/_/g')[] = {"
    # The directive keeps a compiler's messages right when files are joined.
    { echo "#line 1 \"$file\""; sed '' "$path"; echo; } |
        od -An -v -to1 | sed "s/ *\([0-7]\{3\}\)/'\\\\\1',/g"
    echo '0};'
done
