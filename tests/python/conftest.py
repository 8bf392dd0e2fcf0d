"""Tests that hold renorm against Python's own tools. `.ci/run` sets the variables."""

import json
import os
import subprocess
from pathlib import Path

import pytest

BINARY = Path(__file__).parents[2] / "target/release/renorm"


@pytest.fixture
def reference():
    """The folder of reference data and independent scripts."""
    return Path(os.environ["RENORM_TEST_REFERENCE"]).resolve()


@pytest.fixture
def renorm(tmp_path):
    """Runs the binary, offline, in an empty folder, and parses what it prints if that is JSON."""

    def run(*arguments):
        command = [BINARY, *map(str, arguments)]
        environment = {"RENORM_OFFLINE": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if done.stdout.startswith(("{", "[")) else done.stdout

    return run
