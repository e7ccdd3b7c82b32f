#!/usr/bin/env bash
# The ScaLAPACK sample on two ranks of this host.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../../support/script.sh"

[[ -x $build/samples/scalapack ]] || lacking ScaLAPACK
command -v mpirun >/dev/null || lacking mpirun

# For Open MPI: run in a container, on however few cores, without ssh and off the network.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

# The threshold is above PBLAS's own panel width, so this also shows that the sample widens it.
CLUTIL_OFFLOAD_MIN=48 CLUTIL_LOG=info \
    mpirun -n 2 "$clutil" run -- "$build/samples/scalapack" 256 64 >log 2>&1 || die "$(cat log)"
expect log '^psgemm .* correct'
expect log '^pdgemm .* correct'
expect log '^pdgesv .* correct'

# on_both_ranks PATTERN
on_both_ranks() {
    (($(grep -Ec "^clutil: $1 offloaded" log) == 2)) ||
        die "not both ranks have \"$1\":"$'\n'"$(cat log)"
}
on_both_ranks 'sgemm +([1-9][0-9]*) calls +\1'
# Only the factorisation has large triangular solves.
on_both_ranks 'dtrsm +[0-9]+ calls +[1-9][0-9]*'
# pdgemm makes four products on each rank, and the rest are the factorisation's.
on_both_ranks 'dgemm +[0-9]+ calls +([5-9]|[1-9][0-9]+)'
