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
expect_all_offloaded log 2
