import os
import shutil
from importlib.util import find_spec

import pytest
from helpers import write_dataset, write_photo
from hypothesis import HealthCheck, settings

import rbkeras
from rbkeras.drawing.cases import drawn_eye, glance
from rbkeras.drawing.texture import blur

_NEEDS = {"test_training.py": "tensorflow", "test_serving.py": "tensorflow", "test_app_in_browsers.py": "playwright"}
collect_ignore = [file for file, module in _NEEDS.items() if not (find_spec(module) or os.environ.get("CI"))]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "fuzz", deadline=None, max_examples=5_000, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """The app's list of recent studies, its demo and its logs stay out of the real home folder."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "DOCUMENTS_DIR"):
            patch.setenv(f"XDG_{kind}", str(home / kind))
        yield home


@pytest.fixture(scope="session")
def analyzer():
    return rbkeras.Analyzer()


@pytest.fixture(scope="session")
def sick():
    return drawn_eye(4, [(-3.0, 2.0, 6.0)]).picture()


@pytest.fixture(scope="session")
def healthy():
    return drawn_eye(1).picture()


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def clinic(tmp_path_factory, sick, healthy):
    """A finished run: an eye with two photos of one tumor, a healthy eye, and a broken file."""
    root = tmp_path_factory.mktemp("clinic")
    write_photo(root / "in/ali/OD/1.png", sick)
    write_photo(root / "in/ali/OD/2.png", glance(drawn_eye(4, [(-3.0, 2.0, 6.0)]), 0.16))
    write_photo(root / "in/&lt;sara.png", healthy)
    (root / "in/=1+1.jpg").write_bytes(b"")
    return root, rbkeras.predict(root / "in", root / "out")


@pytest.fixture(scope="session")
def _analysed_study(tmp_path_factory, sick, healthy):
    root = tmp_path_factory.mktemp("study")
    photos = {
        ("Ali", "right"): [sick, glance(drawn_eye(4, [(-3.0, 2.0, 6.0)]), 0.16)],
        ("Ali", "left"): [healthy[:, ::-1].copy()],
        ("Sara", "right"): [healthy, blur(drawn_eye(8).picture(), 14)],
    }
    rows = [(*eye, rgb) for eye, listed in photos.items() for rgb in listed]
    for number, (_, _, rgb) in enumerate(rows, 1):
        write_photo(root / f"photos/{number}.png", rgb)
    lines = [f"photos/{number}.png,{child},2026-03-02,{side}" for number, (child, side, _) in enumerate(rows, 1)]
    (root / "manifest.csv").write_text("\n".join(["path,patient,exam,side", *lines]))
    rbkeras.predict(root / "manifest.csv", root)
    return root


@pytest.fixture
def ward(_analysed_study, tmp_path):
    """A study. Ali has a tumor in photos 1 and 2 and a healthy left eye in 3. Sara has 4, and the blurred 5."""
    return shutil.copytree(_analysed_study, tmp_path / "study")


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    errors = []
    page = browser.new_page(viewport={"width": 1366, "height": 700})
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors
