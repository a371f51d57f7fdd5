import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/cli.md"


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.usefixtures("vocabulary")
def test_terminal_sessions_print_what_the_manual_shows() -> None:
    sessions = re.findall(r"^```console\n(.*?)^```$", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert sessions
    program = f'promptoon() {{ {shlex.quote(sys.executable)} -m promptoon "$@"; }}'
    for step in re.split(r"^\$ ", "".join(sessions), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        assert subprocess.check_output(f"{program}; {command}", shell=True, encoding="utf-8") == shown
