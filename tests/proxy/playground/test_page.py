"""The page in headless Chromium."""

import shutil

import pytest

from tests.support.analyzers import MAIL, NAME

pytestmark = pytest.mark.browser

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on PATH"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=QUIET) as browser,
    ):
        yield browser


@pytest.fixture
def visit(browser):
    """Fails the test if the page throws, breaks its own policy, or asks another host for anything."""
    pages, faults = [], []

    def visit(address, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.text.startswith("Failed to load") or faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(f"{address}/inspector") or faults.append(r.url))
        page.goto(f"{address}/inspector")
        return settled(page)

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def settled(page):
    page.wait_for_selector("#recording[aria-busy=false]", state="attached")
    return page


def choose(page, label):
    page.get_by_role("radio", name=label).check()
    settled(page)


def marks(page, column, form):
    return page.locator(f"#{column} mark.{form}").all_text_contents()


def test_it_opens_on_a_tool_loop_with_four_columns_side_by_side(visit, demo):
    page = visit(demo.address, viewport={"width": 1280, "height": 720})
    assert marks(page, "sent", "original") == ["Maria Keller", "maria.keller@fernpost.example"]
    assert "Maria" not in page.inner_text("#model")
    assert page.locator("section > header p").all_text_contents() == [
        "2 personal values replaced",
        "3 tokens in place of values",
        "2 disclosed, 1 withheld",
        "2 values restored",
    ]
    assert len({section.bounding_box()["y"] for section in page.locator("section").all()}) == 1
    page.locator("#sent mark").first.hover()
    assert page.locator("#model .twin").first.inner_text().startswith("PERSON_")


def test_a_role_decides_whether_the_tool_runs(visit, demo):
    page = visit(demo.address)
    choose(page, "Denied tool")
    assert "tool_not_authorized" in page.inner_text("#returned")
    assert marks(page, "tools", "original") == []
    choose(page, "finance")
    assert marks(page, "tools", "original") == ["5555 5555 5555 4444"]


def test_the_keyboard_is_enough(visit, demo):
    page = visit(demo.address)
    for key in ("Tab", "ArrowLeft"):
        page.keyboard.press(key)
    assert "Priya Raman" in marks(settled(page), "returned", "original")
    for key in ("Tab", "Tab", "Tab", "Control+a"):
        page.keyboard.press(key)
    page.keyboard.type(f"Who is {NAME}?")
    page.keyboard.press("Control+Enter")
    assert NAME in marks(settled(page), "returned", "original")
    assert "5 values restored" in page.get_by_role("status").text_content()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "Coatcheck → model" in page.inner_text("details")


def test_what_is_typed_stays_text_and_outlasts_another_example(visit, demo):
    page = visit(demo.address)
    prompt = f"👩‍👩‍👧 𝔘 <img src=x><b>{NAME}</b> &amp; `{MAIL}`"
    page.fill("#prompt", prompt)
    choose(page, "Chat")
    choose(page, "Tool loop")
    assert page.text_content("#sent .prose") == prompt
    assert marks(page, "sent", "original") == [NAME, MAIL]
    assert page.locator("#recording img, #recording b").count() == 0


def test_a_refusal_takes_the_old_recording_away(visit, demo):
    page = visit(demo.address)
    page.fill("#prompt", "a " * 10_001)
    page.get_by_role("button", name="Run").click()
    assert "20,000 characters" in settled(page).get_by_role("alert").inner_text()
    assert not page.is_visible("#recording")


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, demo):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(demo.address, color_scheme=scheme, viewport={"width": 360, "height": 740})
        page.fill("#prompt", "x" * 300)
        choose(page, "finance")
        page.click("summary")
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
        backgrounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_under_serve_it_asks_for_a_key_and_keeps_it_nowhere(visit, start, policy):
    page = visit(start(policy).proxy.address)
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    def sign_in(key):
        page.keyboard.type(key)
        page.keyboard.press("Enter")
        settled(page)

    sign_in("wrong")
    assert "not one of" in page.get_by_role("alert").inner_text()
    sign_in("desk-key")
    page.select_option("#tool", "mail")
    assert marks(settled(page), "tools", "original")[0] == "maria.keller@fernpost.example"
    assert page.inner_text("#caller") == "key:desk (roles: desk)"
    kept = [page.url, *urls, page.content(), page.input_value("#key"), str(page.context.storage_state())]
    assert not any("desk-key" in place for place in kept)
    assert page.evaluate("() => sessionStorage.length") == 0
    page.reload()
    assert settled(page).is_visible("#key")


def test_without_callers_it_needs_no_key(visit, start):
    page = visit(start().proxy.address)
    assert "unlisted_tool" in page.inner_text("#tools")
