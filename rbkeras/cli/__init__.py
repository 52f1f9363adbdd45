"""The command line: parse, call, print."""

import sys

# On Windows, libraries that ask `platform` for the system's name would start a WMI query. That delays the start,
# and under Wine it ends the process. Without the module, `platform` finds the same answer by other means.
if sys.platform == "win32":
    sys.modules.setdefault("_wmi", None)  # type: ignore[arg-type]
