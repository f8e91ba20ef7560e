import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# A faulty optional pass is an error here, and JAX is to look for no accelerator.
os.environ["ARRC_STRICT"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
sys.path.append(str(ROOT / "examples" / "python"))


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def script(tmp_path):
    """Runs Python in a process of its own, in an empty folder, and gives what it printed."""

    def run(text, **environment):
        (tmp_path / "script.py").write_text(textwrap.dedent(text))
        command = [sys.executable, "script.py"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
