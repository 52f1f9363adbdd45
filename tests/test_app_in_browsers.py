"""Whole working days, through the command and a real browser."""

import os
import re
import shutil
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
import urllib3
from desk import eventually, history, ring, serving
from helpers import run, training_items, write_photo
from playwright.sync_api import expect

import rbkeras
from rbkeras.io.labelme import read_labelme

expect.set_options(timeout=30_000)


class Hand:
    """Works the editor. Places are in the pixels of a 640x480 photo."""

    def __init__(self, page):
        self.page = page

    def idle(self):
        expect(self.page.locator(".editor")).to_have_attribute("aria-busy", "false")

    def on_screen(self, x, y):
        box = self.page.locator(".stage image").bounding_box()
        return box["x"] + box["width"] * x / 640, box["y"] + box["height"] * y / 480

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.idle()

    def click(self, x, y):
        self.page.mouse.click(*self.on_screen(x, y))
        self.idle()

    def drag(self, *points):
        first, *rest = (self.on_screen(*point) for point in points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point)
        self.page.mouse.up()
        self.idle()

    def sizes(self):
        return [
            float(re.search(r"([\d.]+) mm", text)[1])
            for text in self.page.locator(".tag").all_text_contents()
            if "mm" in text
        ]


def test_a_clinic_day_from_the_export_to_an_amended_note(tmp_path, page, healthy, sick):
    write_photo(tmp_path / "export/<b>Ali/2026-03-02/1.png", sick)
    write_photo(tmp_path / "export/<b>Ali/2026-03-02/2.png", healthy[:, ::-1].copy())
    write_photo(tmp_path / "export/<b>Ali/2026-03-02/3.png", healthy)
    (tmp_path / "export/<b>Ali/2026-03-02/4.png").write_bytes(b"")
    study, hand, asked = tmp_path / "study", Hand(page), []
    page.on("request", lambda request: asked.append(request.url))
    with serving("app", study) as (address, _):
        page.goto(address)
        page.get_by_role("link", name="Import photos").click()
        page.set_input_files("[name=folder]", tmp_path / "export")
        cards = page.locator("form.sitting")
        expect(cards.get_by_text("Give every photo its side first.")).to_be_visible()
        cards.locator(".tile", has_text="4.png").drag_to(cards.locator("[data-side=left]"))
        expect(cards.locator("[data-side=left] .tile")).to_have_count(2)
        for name in ("3.png", "4.png"):
            cards.locator(".tile", has_text=name).click()
        cards.get_by_label("Move to").select_option("new")
        expect(cards).to_have_count(2)
        cards.last.get_by_label("Child").fill("")
        cards.last.get_by_label("Child").press_sequentially("سارا")
        for left in (1, 0):
            cards.last.get_by_role("button", name="Confirm 2 photos").click()
            expect(cards).to_have_count(left)

        page.get_by_role("link", name="Exams").click()
        expect(page.locator("a.child")).to_have_text(["<b>Ali", "سارا"])
        page.get_by_label("Search").fill("سار")
        page.locator("a.child", has_text="سارا").click()
        page.locator("[data-side=left] .thumbnail").click()
        expect(page.locator(".panel")).to_contain_text("The file is empty")
        page.reload()
        expect(page.locator(".identity")).to_contain_text("سارا")

        page.locator("#bar").get_by_text("Next to review").click()
        expect(page.locator(".identity")).to_contain_text("<b>AliRight eye (OD)2026-03-02")
        hand.click(225, 305)
        expect(page.locator(".selected")).to_have_attribute("data-label", "tumor")
        assert not (study / "labels").exists()  # a click only selects
        (whole,) = hand.sizes()
        hand.press("e")
        hand.drag((225, 208), (150, 170), (100, 230), (128, 305))
        assert hand.sizes()[0] > whole + 1
        hand.press("z")
        assert hand.sizes() == [whole]
        hand.click(225, 305)
        hand.press("s")
        hand.drag((225, 180), (225, 300), (225, 430))
        assert len(hand.sizes()) == 2
        hand.click(190, 305)
        page.keyboard.down("Shift")
        hand.click(260, 305)
        page.keyboard.up("Shift")
        hand.press("m")
        assert hand.sizes() == [pytest.approx(whole, abs=0.15)]
        hand.press("k")
        hand.drag((125, 305), (325, 305))
        assert float(page.locator(".caliper text").first.text_content().split()[0]) == pytest.approx(whole, abs=0.4)
        hand.press("w")
        hand.click(520, 330)
        expect(page.locator(".grade")).to_contain_text("Group D")
        hand.press("Escape", "Control+z")
        expect(page.locator(".grade")).to_contain_text("Group B")
        hand.press("Control+Shift+z", "a")

        expect(page.locator(".identity")).to_contain_text("Left eye")
        page.mouse.move(*hand.on_screen(480, 330))
        page.mouse.wheel(0, -100)
        eventually(lambda: page.locator(".stage image").bounding_box()["width"] > 700)
        hand.press("t")
        for corner in [*ring(480, 330, 30, 6), (510, 330)]:
            hand.click(*corner)
        expect(page.locator(".grade")).to_contain_text("Group A")
        (small,) = hand.sizes()
        hand.drag((510, 330), (530, 330), (565, 330))
        assert hand.sizes()[0] == pytest.approx(small * 115 / 60, rel=0.1)
        hand.press("2")
        expect(page.locator(".grade")).to_contain_text("Scar")
        hand.press("1")
        page.keyboard.press("o")

        left = page.locator(".eye[data-side=left]")
        left.get_by_label("Thickness of T1").fill("2,5")
        left.get_by_label("Regression type of T1").select_option("2")
        left.get_by_label("Pressure").fill("high")
        left.get_by_label("Pressure").blur()
        expect(page.locator("#toast")).to_contain_text("Not saved")
        expect(left.get_by_label("Pressure")).to_have_value("")
        left.locator("[name=hyphema]").select_option("yes")
        expect(left).to_contain_text("Group E")
        page.locator("[name=treatment]").fill("laser")
        page.locator(".treatments [name=side]").select_option("left")
        page.get_by_role("button", name="Add").click()
        expect(page.locator(".paste")).to_contain_text("laser (left eye)")
        page.get_by_label("Your name").press_sequentially("Signer")
        page.get_by_role("button", name="Sign the note").click()
        expect(page.locator(".heading .badge")).to_have_text("Signed")
        left.locator("[name=hyphema]").select_option("no")
        page.get_by_role("button", name="Sign the amended note").click()
        expect(page.locator(".note li")).to_have_count(2)
        assert (
            page.request.get(address.split("/study")[0] + page.locator(".note li a").last.get_attribute("href")).body()[
                :4
            ]
            == b"%PDF"
        )
        assert all(url.startswith(("blob:", "data:", address.split("/study")[0])) for url in asked)
    assert len(list(study.glob("notes/*.pdf"))) == 2
    eyes = {eye.id: eye for eye in rbkeras.predict(study / "manifest.csv", study).eyes}
    assert (eyes["<b>Ali/right/2026-03-02"].group, eyes["<b>Ali/left/2026-03-02"].tumors[0].thickness_mm) == ("D", 2.5)


def test_a_second_tab_and_a_killed_server_lose_nothing(ward, page, browser):
    hand, other = Hand(page), browser.new_page()
    with serving("app", ward) as (address, process):
        for tab in (page, other):
            tab.goto(f"{address}#/photo/photos%2F3.png")
            Hand(tab).idle()
        hand.press("t")
        hand.drag(*ring(480, 330, 30))
        expect(other.locator("[data-label=tumor]")).to_have_count(1)
        hand.press("f")
        hand.click(400, 240)
        process.kill()
        process.wait()
        hand.press("Delete", "]", "x")
        expect(page.locator("#toast")).to_contain_text("Not saved: rbkeras has stopped")
    other.close()
    assert [entry["action"] for entry in history(ward)] == ["draw", "fovea"]
    with serving("app", ward, "--port", urlsplit(address).port) as (address, process):
        page.goto(f"{address}#/photo/photos%2F3.png")
        expect(page.locator(".grade")).to_contain_text("Group B")
        page.get_by_role("button", name="Quit").click()
        assert process.wait(30) == 0
    assert rbkeras.load_results(ward).photos[2].fovea.x == pytest.approx(400, abs=2)


def test_an_engineer_reviews_drafts_by_keyboard_and_trains_on_them(tmp_path, page, sick):
    for number, name in enumerate(("<b>a.png", "b.png", "c.png")):
        write_photo(tmp_path / "in" / name, np.roll(sick, number, axis=1))
    rbkeras.label(tmp_path / "in", tmp_path / "out")
    hand, name = Hand(page), page.locator(".identity .name")
    with serving("review", tmp_path / "out") as (address, _):
        page.goto(address)
        expect(name).to_have_text("<b>a.png")
        hand.press("]", "2", "a")
        expect(name).to_have_text("b.png")
        hand.press("a", "z")
        expect(name).to_have_text("b.png")
        hand.press("r", "a")
        expect(page.locator("#toast")).to_contain_text("No other photo waits")
        hand.press("ArrowLeft")
        expect(page.locator(".state")).to_have_text("Rejected")
    labels = [read_labelme(next((tmp_path / "out/labels").glob(f"*{name}.png*"))).labels for name in "abc"]
    assert ([each.verdict for each in labels], len(labels[0].named("scar"))) == (
        ["accepted", "rejected", "accepted"],
        1,
    )
    assert [item.example.source.name for item in training_items(tmp_path / "out")] == [
        "<b>a.png",
        "c.png",
    ]


def test_without_a_folder_it_offers_the_demo_and_recent_studies(page):
    with serving("app") as (address, _):
        page.goto(address)
        page.get_by_label("Name of a new study").fill("Tuesday: list")
        page.get_by_role("button", name="Create").click()
        expect(page.get_by_text("Drop the camera's folders here.")).to_be_visible()
        page.locator(".brand").click()
        expect(page.locator(".recent").first).to_contain_text("Tuesday")
        page.get_by_role("button", name="Open the demo").click()
        expect(page.locator("a.child")).to_have_count(7)
        expect(page.locator("#banners")).to_contain_text("drawn")


def test_it_answers_only_its_own_page_with_its_token_and_serves_only_its_study(ward, tmp_path):
    with serving("app", ward) as (address, _):
        page, _, token = address.partition("?")
        root = page.split("/study")[0]

        def status(url, body=None, **headers):
            url += f"{'&' if '?' in url else '?'}{token}"
            return urllib3.request("POST" if body else "GET", url, json=body, headers=headers or None).status

        picture = f"{page}api/picture?name=photos/1.png"
        assert [status(url) for url in (page, picture, f"{root}/static/main.js")] == [200] * 3
        assert [urllib3.request("GET", url).status for url in (page, picture, f"{page}?token=x", root)] == [403] * 4
        assert status(picture, Host="elsewhere.example") == 400
        assert status(picture, **{"Sec-Fetch-Site": "cross-site"}) == 403
        assert status(f"{page}api/take-out", {"names": ["photos/1.png"]}, Origin="http://elsewhere.example") == 403
        assert status(f"{root}/api/open", {"kind": "new", "text": str(tmp_path / "other")}) == 409
        outside = ("static/..%2Fserver.py", "study/other/api/list", f"{page[len(root) + 1 :]}api/picture?name=../x.png")
        assert [status(f"{root}/{path}") for path in outside] == [404] * 3
        secret = tmp_path / "secret.jpg"
        secret.write_text("secret")
        (ward / "views/photos/1.png.jpg").unlink()
        (ward / "views/photos/1.png.jpg").symlink_to(secret)
        for url in (picture, picture.replace("picture", "outlined")):
            assert urllib3.request("GET", f"{url}&{token}").data[:2] == b"\xff\xd8"
        assert "cannot be used" in run("app", ward, "--port", urlsplit(address).port, status=2).stderr


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program and not os.environ.get("CI"):
        pytest.skip("Firefox is not on the PATH")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(bin=program, headless=True, port=port, gecko_log=str(tmp_path / "gecko.log"))
    driver.start_session()
    driver.timeout.implicit = 30
    driver.set_window_rect(width=1366, height=800)
    yield driver
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


def test_the_main_path_in_firefox(tmp_path, firefox, healthy):
    def find(text):
        return firefox.find_element("xpath", f"//*[self::button or self::a][not(@disabled)][starts-with(., '{text}')]")

    def shows(selector, text):
        eventually(
            lambda: text in firefox.execute_script(f"return document.querySelector('{selector}')?.textContent ?? ''")
        )

    photo = write_photo(tmp_path / "Ali OD 2026-03-02.png", healthy)
    with serving("app", tmp_path / "study") as (address, _):
        firefox.navigate(f"{address}#/import")
        firefox.find_element("name", "files").send_keys(str(photo))
        find("Confirm 1 photo").click()
        find("Exams").click()
        find("Ali").click()
        firefox.find_element("css selector", ".thumbnail").click()
        shows(".grade", "No tumor seen")
        find("Draw").click()
        first, *rest = ([round(x), round(y)] for x, y in ring(520, 330, 70))
        pointer = (
            firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(*first).pointer_down()
        )
        for point in rest:
            pointer.pointer_move(*point)
        pointer.pointer_up().perform()
        shows(".grade", "Group B")
        find("Accept").click()
        shows(".state", "Accepted")
        find("Exam and note").click()
        firefox.find_element("name", "name").send_keys("Signer")
        find("Sign the note").click()
        shows(".heading", "Signed")
    assert [entry["action"] for entry in history(tmp_path / "study")] == ["import", "draw", "accept", "sign"]
