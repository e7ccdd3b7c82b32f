#!/usr/bin/env bash
# Installs the last commit from its git URL into an empty environment, and uses it. That builds
# everything afresh, so CI leaves it out.
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

unset CLUTIL_BUILD_DIR
python3 -m venv environment
environment/bin/pip install --quiet "git+file://$(git -C "$tests" rev-parse --show-toplevel)"
environment/bin/python3 "$tests/../samples/histogram.py"
CLUTIL_OFFLOAD_MIN=0 CLUTIL_LOG=info environment/bin/clutil run environment/bin/python3 \
    -c 'import numpy; numpy.linalg.inv(numpy.eye(9))' 2>log
expect_all_offloaded log
