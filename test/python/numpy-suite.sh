#!/usr/bin/env bash
# NumPy's own tests of matmul and linalg, with clutil's functions in their place and on the devices.
# CI leaves them out to save time. $WHEEL_PYTHON has clutil, pytest and hypothesis.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

cat >replaced.py <<'END'
import numpy as np
import pytest

import clutil


def pytest_configure():
    for name in clutil.linalg.__all__:
        setattr(np.linalg, name, getattr(clutil.linalg, name))


@pytest.fixture(autouse=True)
def replace_matmul(request, monkeypatch):
    if request.cls and request.cls.__name__ == "TestMatmul":
        monkeypatch.setattr(request.cls, "matmul", staticmethod(clutil.matmul))


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(str(clutil.stats()))
END

CLUTIL_OFFLOAD_MIN=0 "${WHEEL_PYTHON:-python3}" -m pytest -q -p replaced -p no:cacheprovider \
    -m 'not slow' --pyargs numpy.linalg numpy._core.tests.test_multiarray::TestMatmul | tee log
for name in matmul cholesky inv lstsq qr slogdet solve; do
    expect log "devices=\{[^}]*'$name'"
done
