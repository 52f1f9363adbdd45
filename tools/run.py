"""Set up a virtual environment and run the demo, the app or the tests. Needs nothing but Python.

python tools/run.py demo [--out DIR]
python tools/run.py app [DIR]
python tools/run.py test [pytest's arguments]
"""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from platform import machine

ROOT = Path(__file__).resolve().parent.parent
# Model Garden does not install everywhere. There, the tests that need TensorFlow are skipped.
CAN_TRAIN = sys.platform == "linux" and sys.version_info < (3, 14)
FOR_TESTS = ["-r", str(ROOT / "requirements.txt")] if CAN_TRAIN else ["-e", f"{ROOT}[dev]"]
JOBS = {
    "demo": (".venv-demo", [str(ROOT)], ["-P", "-m", "rbkeras", "demo"], None),
    "app": (".venv-demo", [str(ROOT)], ["-P", "-m", "rbkeras", "app"], None),
    "test": (".venv", FOR_TESTS, ["-m", "pytest"], ROOT),
}


def why_not_here(version: "tuple[int, ...]", platform: str, machine: str) -> "str | None":
    """LiteRT, which runs the networks, has wheels for these alone. `platform` is as sysconfig names it."""
    if not (3, 11) <= version < (3, 15):
        return f"rbkeras needs Python 3.11 to 3.14, and this is {version[0]}.{version[1]}."
    if platform.startswith("macosx") and machine != "arm64":
        return "rbkeras does not run on a Mac with an Intel processor, or in a Python made for one."
    if platform.startswith("win") and platform != "win-amd64":
        return "On Windows, rbkeras needs the Python that python.org calls 'Windows installer (64-bit)'."
    return None


def main() -> int:
    if reason := why_not_here(sys.version_info[:2], sysconfig.get_platform(), machine()):
        sys.exit(reason)
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    folder, packages, command, where = JOBS[sys.argv[1]]
    python = ROOT / folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / folder, with_pip=True)
    print(f"Installing into {folder} ...", flush=True)
    failed = subprocess.call([python, "-m", "pip", "install", "--quiet", "--prefer-binary", *packages])
    return failed or subprocess.call([python, *command, *sys.argv[2:]], cwd=where)


if __name__ == "__main__":
    sys.exit(main())
