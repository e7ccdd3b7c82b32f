#!/usr/bin/env bash
# NumPy's and SciPy's own linalg suites, with every call offloaded. They take minutes, so
# `make check` leaves them out. $WHEEL_PYTHON has numpy, scipy, pytest and hypothesis. Any arguments
# are pytest's, and replace the list of modules.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../../support/script.sh"

python=${WHEEL_PYTHON:-python3}
"$python" -c 'import hypothesis, numpy, pytest, scipy' 2>/dev/null ||
    lacking "numpy, scipy, pytest and hypothesis in $python"
(($# > 0)) ||
    set -- numpy.linalg scipy.linalg.tests.test_{basic,decomp,decomp_lu,decomp_cholesky,lapack}

CLUTIL_LOG=info CLUTIL_OFFLOAD_MIN=0 LD_PRELOAD=$drop_in "$python" -m pytest -q \
    -p no:cacheprovider -m 'not slow' --pyargs "$@" 2> >(grep -E '^clutil: .*offloaded' >&2)
