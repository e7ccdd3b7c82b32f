#!/usr/bin/env bash
# The wheels of NumPy and SciPy, each with its own BLAS. $WHEEL_PYTHON is an interpreter with both.
# shellcheck source=test/blas/preload/numpy.sh
source "$(dirname "$0")/numpy.sh"

python=${WHEEL_PYTHON:-python3}
"$python" -c 'import numpy, os, scipy; os.stat(numpy.__path__[0] + ".libs")' 2>/dev/null ||
    lacking "the NumPy and SciPy wheels in $python"
check_numpy "$python" --scipy
