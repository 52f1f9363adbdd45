import os
import shutil

import pytest
from helpers import write_dataset, write_photo
from hypothesis import HealthCheck, settings

import rbkeras
from rbkeras.drawing.cases import drawn_eye, glance

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "fuzz", deadline=None, max_examples=5_000, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
    write_photo(root / "in/<b>sara.png", healthy)
    (root / "in/=1+1.jpg").write_bytes(b"")
    return root, rbkeras.predict(root / "in", root / "out")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    errors = []
    page = browser.new_page(viewport={"width": 1240, "height": 900})
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors
