#!/usr/bin/env bash
# shellcheck source=test/support/script.sh
source "$(dirname "$0")/../support/script.sh"

python=$(python_with_numpy "${WHEEL_PYTHON:-python3}" /usr/bin/python3) || lacking NumPy
CLUTIL=$clutil "$python" "$tests/tools/files.py"
