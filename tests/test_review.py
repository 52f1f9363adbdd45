import json
import re
import subprocess

import pytest
import urllib3
from helpers import command, environment, write_photo
from playwright.sync_api import expect

import rbkeras
from rbkeras.io.labelme import read_labelme
from rbkeras.training.dataset import load_dataset


@pytest.fixture
def served(tmp_path, sick):
    for name in ("<b>a.png", "b.png", "c.png"):
        write_photo(tmp_path / "in" / name, sick)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    with subprocess.Popen(
        command("review", tmp_path / "out", "--no-browser"), env=environment(), stdout=subprocess.PIPE, text=True
    ) as process:
        yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        process.kill()


def test_a_review_in_chromium_is_saved_and_then_used(tmp_path, served, page):
    def labels(name):
        return read_labelme(next((tmp_path / "out/labels").glob(f"*{name}.png*"))).labels

    page.goto(served)
    expect(page.locator("#name")).to_have_text("<b>a.png")
    tumor = page.locator("[data-label=tumor]")
    tumor.click()
    expect(tumor).to_have_count(0)
    assert not labels("a").named("tumor")
    page.keyboard.press("z")
    expect(tumor).to_have_count(1)
    page.keyboard.press("2")
    tumor.click()
    expect(page.locator("[data-label=scar]")).to_have_count(1)
    for key in "ar":
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("c.png")
    box = page.locator("#photo").bounding_box()
    for key, share in (("f", 0.25), ("d", 0.75)):
        page.keyboard.press(key)
        page.mouse.click(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
    page.keyboard.press("a")
    expect(page.locator("#tally")).to_have_text("2 accepted, 1 rejected, 0 to go.")
    assert [labels(name).verdict for name in "abc"] == ["accepted", "rejected", "accepted"]

    assert [item.example.source.name for item in load_dataset([tmp_path / "out"], (384, 288)).items] == [
        "<b>a.png",
        "c.png",
    ]
    a, b, c = rbkeras.predict(tmp_path / "in", tmp_path / "out").photos
    assert (a.finding, b.status, c.finding) == ("scar", "ungradable", "tumor")
    assert (c.fovea.x, c.disc.x, c.disc.y) == pytest.approx((160, 480, 240), abs=3)
    assert labels("a").named("scar")


def test_it_answers_only_its_own_page_and_serves_only_its_views(tmp_path, served):
    def ask(path, body=None, **headers):
        return urllib3.request("POST" if body else "GET", served + path, json=body, headers=headers or None)

    accept = {"revision": ask("/photos/1").json()["revision"], "action": "accepted"}
    assert ask("/photos/1", Host="elsewhere.example").status == 400
    assert ask("/photos/1", accept, Origin="http://elsewhere.example").status == 403
    assert ask("/photos/1/view", **{"Sec-Fetch-Site": "cross-site"}).status == 403
    assert [ask(path).status for path in ("/photos/1/view", "/photos/9", "/results.json")] == [200, 404, 404]

    file = tmp_path / "out/labels/b.png.json"
    content = json.loads(file.read_text())
    content["flags"]["mine"] = True
    file.write_text(json.dumps(content))
    (tmp_path / "out/views/b.png.jpg").unlink()
    (tmp_path / "out/views/b.png.jpg").symlink_to(tmp_path / "in/b.png")
    assert ask("/photos/1/view").status == 404
    assert ask("/photos/1", accept).status == 409  # the file has changed since the page saw it
    assert json.loads(file.read_text()) == content
