import sys

import pytest

from promptoon.toon import _columns


@pytest.fixture(params=[1, sys.maxsize], ids=["by-column", "by-cell"])
def both_paths(request, monkeypatch):
    """Run a test with the fast path always on, and with it off."""
    monkeypatch.setattr(_columns, "MIN_LENGTH", request.param)
    monkeypatch.setattr(_columns, "BLOCK", 2)
