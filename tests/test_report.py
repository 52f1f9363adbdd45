import re

from playwright.sync_api import expect

import rbkeras


def test_the_report_is_whole_offline_and_most_urgent_first(clinic, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((clinic[0] / "out/report.html").as_uri())
    assert page.locator("#eyes td.name").all_inner_texts() == ["ali/OD", "=1+1.jpg", "&lt;sara.png"]
    for text in ("Group B", "ICRB (Philadelphia)", "IIRC", "cT1b", "larger than 3 mm", "±", "Thickness"):
        expect(page.locator("#eye-1")).to_contain_text(text)
    expect(page.locator("#eye-2")).to_contain_text("The file is empty.")
    assert len([url for url in asked if not url.startswith("data:")]) == 1


def test_layers_switch_and_photos_zoom(clinic, page):
    page.goto((clinic[0] / "out/report.html").as_uri())
    for layer, shown in (("tumor", True), ("disc", True), ("vessels", False), ("soft", False), ("boxes", False)):
        drawn = page.locator(f"#eye-1 svg .l-{layer}").first
        expect(drawn).to_be_visible(visible=shown)
        page.locator(f"[data-layer={layer}]").first.click()
        expect(drawn).to_be_visible(visible=not shown)


def test_the_viewer_names_steps_zooms_pans_bares_and_closes(clinic, page):
    page.goto((clinic[0] / "out/report.html").as_uri())
    page.locator("#eye-1 svg").first.focus()
    page.keyboard.press("Enter")
    name, photo = page.locator("dialog .named"), page.locator(".stage svg")
    expect(name).to_have_text(re.compile(r"ali/OD: ali/OD/\d.png \(1 of 3\)"))
    expect(photo).to_contain_text("T1")
    page.keyboard.press("ArrowLeft")
    expect(name).to_contain_text("(3 of 3)")
    page.get_by_role("button", name="Next").click()
    page.keyboard.press("+")
    zoomed = photo.get_attribute("viewBox").split()
    page.keyboard.press("ArrowRight")
    assert (float(photo.get_attribute("viewBox").split()[0]) > float(zoomed[0]), round(float(zoomed[2]))) == (True, 457)
    page.keyboard.press("b")
    expect(photo.locator("polygon").first).to_be_hidden()
    page.get_by_role("button", name="Close").click()
    expect(photo).to_be_hidden()


def pages(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


def test_it_prints_one_page_an_eye_with_outlines_and_without_the_viewer(clinic, page):
    page.goto((clinic[0] / "out/report.html").as_uri())
    page.locator("[data-layer=tumor]").first.click()
    page.locator("#eye-1 svg").first.click()
    assert pages(page) == 1 + len(clinic[1].eyes)
    page.emulate_media(media="print")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#eye-1 .l-tumor polygon").first).to_be_visible()
    expect(page.locator("#eye-1 .running")).to_contain_text(f"rbkeras {clinic[1].version}")


def test_one_eye_prints_alone(clinic, page):
    page.goto((clinic[0] / "out/report.html").as_uri())
    page.evaluate("window.print = () => {}")
    page.locator("#eye-2 .print-eye").click()
    assert pages(page) == 1


def test_a_phone_shows_every_column(clinic, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((clinic[0] / "out/report.html").as_uri())
    assert (
        page.evaluate("Math.max(...[...document.querySelectorAll('td')].map(c => c.getBoundingClientRect().right))")
        <= 360
    )


def test_a_large_run_s_report_is_a_list_with_linked_pages(clinic, page, tmp_path, monkeypatch):
    monkeypatch.setattr("rbkeras.report.page.ONE_FILE_PHOTOS", 2)
    rbkeras.predict(clinic[0] / "in", tmp_path)
    assert b"data:image" not in (tmp_path / "report.html").read_bytes()
    failed = []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_role("link", name="ali/OD").click()
    expect(page.locator("#eye-1")).to_contain_text("Group B")
    page.wait_for_load_state("networkidle")
    assert not failed
