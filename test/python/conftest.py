"""The tests use the clutil that is installed, on whatever CLUTIL_DEVICES selects."""

import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def offload_everything(monkeypatch):
    monkeypatch.setenv("CLUTIL_OFFLOAD_MIN", "0")


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, and returns what it printed."""

    def run(source, *arguments, options=(), status=0, **variables):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        command = [sys.executable, *options, script, *arguments]
        environment = os.environ | variables
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run
