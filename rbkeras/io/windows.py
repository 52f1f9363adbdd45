"""What Windows does otherwise with files."""

import os
import re
import sys
import time
from pathlib import Path

DEVICE_NAME = re.compile(r"^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)(?= *(\.|$))", re.IGNORECASE)
_PAUSES_S = (0.01, 0.05, 0.2, 0.5, 1.0)


def allow_long_paths() -> None:
    """Lifts the limit of 260 characters for this process, as Go's runtime does for every Go program.

    Otherwise it takes a change to the registry, which a clinician cannot make.
    """
    if sys.platform == "win32":
        import ctypes

        process_block = ctypes.WinDLL("ntdll").RtlGetCurrentPeb
        process_block.restype = ctypes.POINTER(ctypes.c_ubyte)
        process_block()[3] |= 0x80  # IsLongPathAwareProcess


def real_path(path: str | Path) -> Path:
    """With its links followed. Where Windows cannot name a file's final place, the absolute path has to do."""
    try:
        return Path(os.path.realpath(path))
    except OSError:
        return Path(os.path.abspath(path))


def replace_file(new: Path, old: Path) -> None:
    """Windows cannot replace a file while it is open, as it is for a moment to a page or a virus scanner."""
    for pause_s in _PAUSES_S if sys.platform == "win32" else ():
        try:
            return os.replace(new, old)
        except PermissionError:
            time.sleep(pause_s)
    os.replace(new, old)
