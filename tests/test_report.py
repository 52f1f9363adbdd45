import re

from playwright.sync_api import expect


def test_the_report_is_whole_offline_and_most_urgent_first(clinic, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((clinic[0] / "out/report.html").as_uri())
    assert page.locator("#eyes td.name").all_inner_texts() == ["ali/OD", "=1+1.jpg", "<b>sara.png"]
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
    page.locator("#eye-1 svg").first.click()
    page.keyboard.press("+")
    assert "scale(1.4)" in page.locator(".stage svg").get_attribute("style")


def test_it_prints_one_page_an_eye(clinic, page):
    page.goto((clinic[0] / "out/report.html").as_uri())
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1 + len(clinic[1].eyes)
