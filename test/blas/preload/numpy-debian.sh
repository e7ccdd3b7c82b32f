#!/usr/bin/env bash
# The distribution's NumPy, which loads the system's BLAS with RTLD_LOCAL.
# shellcheck source=test/blas/preload/numpy.sh
source "$(dirname "$0")/numpy.sh"

python=$(python_with_numpy /usr/bin/python3) || lacking python3-numpy
check_numpy "$python"
