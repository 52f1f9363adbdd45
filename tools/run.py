"""Set up a virtual environment and run the demo or the tests. Needs nothing but Python.

python tools/run.py demo [--out DIR]
python tools/run.py test [pytest's arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = {
    "demo": (".venv-demo", [str(ROOT)], ["-P", "-m", "rbkeras", "demo"], None),
    "test": (".venv", ["-r", str(ROOT / "requirements.txt")], ["-m", "pytest"], ROOT),
}


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("rbkeras needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    folder, packages, command, where = JOBS[sys.argv[1]]
    python = ROOT / folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / folder, with_pip=True)
    print(f"Installing into {folder} ...", flush=True)
    failed = subprocess.call([python, "-m", "pip", "install", "--quiet", *packages])
    return failed or subprocess.call([python, *command, *sys.argv[2:]], cwd=where)


if __name__ == "__main__":
    sys.exit(main())
