"""Where Wine is known to differ from Windows."""

import ctypes
import sys

import pytest

UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
SLOWER = 5 if UNDER_WINE else 1  # how many times as long a test waits for another process


def not_under_wine(reason):
    return pytest.mark.skipif(UNDER_WINE, reason=reason)
