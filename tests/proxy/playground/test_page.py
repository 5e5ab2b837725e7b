"""The page in headless Chromium."""

import shutil

import pytest

from coatcheck_proxy.settings.load import validated
from tests.support.analyzers import MAIL, NAME
from tests.support.jwks import JwksServer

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


def run(page, prompt=None):
    if prompt is not None:
        page.fill("#prompt", prompt)
    page.get_by_role("button", name="Run").click()
    return settled(page)


def sign_in(page, key):
    page.keyboard.insert_text(key)
    page.keyboard.press("Enter")
    return settled(page)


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
        "2 values restored, 1 in part",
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
    assert "5 values restored" in page.text_content("#status")
    # Past Run, the note, every mark and the Clear button.
    for _ in range(page.locator("mark").count() + 4):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "Coatcheck → model" in page.inner_text("#steps")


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
    assert "20,000 characters" in run(page, "a " * 10_001).get_by_role("alert").inner_text()
    assert not page.is_visible("#recording")
    assert page.inner_text("#claim") == ""


def test_under_serve_it_asks_for_a_key_and_keeps_it_nowhere(visit, start, policy):
    page = visit(start(policy).proxy.address)
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    sign_in(page, "wrong")
    assert "not one of" in page.get_by_role("alert").inner_text()
    sign_in(page, "desk-key")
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


@pytest.mark.parametrize("prompt", ["Look up <b>Sean O&#39;Brien</b>", "Look up /people?name=Maria%20Keller"])
def test_an_encoded_name_that_a_tool_gets_is_marked_and_counted(visit, demo, prompt):
    page = run(visit(demo.address), prompt)
    assert page.locator("#tools .run mark.original").inner_text() in ("Sean O'Brien", "Maria Keller")
    assert page.inner_text("#tools header p") == "1 disclosed, 0 withheld"


def test_a_value_can_be_chosen_by_keyboard(visit, demo):
    page = visit(demo.address)
    assert page.get_by_text("Choose a value").is_visible()
    page.get_by_role("button", name="Run").focus()
    page.keyboard.press("Tab")
    token = marks(page, "model", "token")[0]
    assert page.locator("#spellings span").all_text_contents() == [
        "Maria Keller",
        token,
        f"{token}_FIRST",
        "Maria",
    ]
    page.locator("#model h2").hover()
    assert page.locator("#model .twin").first.inner_text() == token
    page.keyboard.press("Escape")
    assert page.locator(".twin").count() == 0
    assert not page.is_visible("#chosen")


def test_a_tapped_value_stays_chosen_while_a_phone_scrolls(visit, demo):
    page = visit(demo.address, viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    page.locator("#sent mark").last.tap()
    page.locator("#model h2").tap()
    page.locator("#tools").scroll_into_view_if_needed()
    assert page.locator("#model .twin").inner_text().startswith("EMAIL_ADDRESS_")
    bar = page.locator("#chosen").bounding_box()
    assert 0 < bar["y"] < 700 - bar["height"]
    page.get_by_role("button", name="Clear").tap()
    assert page.locator(".twin").count() == 0


def test_another_key_runs_the_same_prompt_under_its_own_profile(visit, start, policy):
    profiles = {"accounts": {"roles": ["books"], "privacy": {"actions": {"PERSON": "redact"}}}}
    page = sign_in(visit(start(policy | {"profiles": profiles}).proxy.address), "desk-key")
    choose(page, "Chat")
    run(page, f"Who is {NAME}?")
    assert page.inner_text("#profile") == "default"
    page.get_by_role("button", name="Change key").click()
    sign_in(page, "books-key")
    assert (page.inner_text("#caller"), page.inner_text("#profile")) == (
        "key:books (roles: books)",
        "accounts",
    )
    assert page.text_content("#model .prose") == "Who is [PERSON]?"
    assert page.inner_text("#model header p") == "1 redacted"
    assert page.inner_text("#claim") == "The model gets stand-ins in place of personal data"


def test_a_change_of_key_can_be_cancelled_even_after_a_wrong_one(visit, start, policy):
    page = visit(start(policy).proxy.address)
    assert not page.is_visible("#cancel")
    run(sign_in(page, "desk-key"), MAIL)
    page.get_by_role("button", name="Change key").click()
    sign_in(page, "wrong").get_by_role("button", name="Cancel").click()
    assert marks(settled(page), "sent", "original") == [MAIL]
    assert page.inner_text("#caller") == "key:desk (roles: desk)"


def test_a_jwt_signs_in_and_one_that_expires_keeps_the_prompt(visit, start, policy):
    with JwksServer() as provider:
        callers = {"jwt": provider.settings()}
        client = start(policy | {"callers": callers, "profiles": {"accounts": {"roles": ["books"]}}})
        page = visit(client.proxy.address)
        assert "expired" in sign_in(page, provider.token(exp=1)).get_by_role("alert").inner_text()
        token = provider.token(roles=["books"])
        sign_in(page, f"Bearer {token}").select_option("#tool", "charge")
        assert marks(settled(page), "tools", "original")[0] == "4012 8888 8888 1881"
        assert page.inner_text("#caller").endswith("ilse (roles: books)")
        assert page.inner_text("#profile") == "accounts"
        assert token not in page.content()

        expired = {"authorization": f"Bearer {provider.token(exp=1)}"}
        page.route("**/scenarios", lambda route: route.continue_(headers=expired), times=1)
        assert "expired" in run(page, MAIL).get_by_role("alert").inner_text()
        assert not page.is_visible("#cancel")
        assert marks(sign_in(page, token), "sent", "original") == [MAIL]


def test_a_run_after_a_reload_shows_the_new_policy(visit, start, upstream):
    proxy = start({"tools": {"policies": {"old": {}}}}).proxy
    page = visit(proxy.address)
    tools = {"policies": {"new": {"disclose": ["EMAIL_ADDRESS"]}}}
    runtime = proxy.app.state.runtime
    runtime.enforce(
        runtime.next_policy(validated({"upstream": {"base_url": upstream.base_url}, "tools": tools}))
    )
    assert run(page, MAIL).locator("#tool option").all_text_contents() == ["new", "unlisted_tool"]
    assert marks(page, "tools", "original")[0] == MAIL


def test_a_denied_tool_is_named_with_what_it_needs(visit, start, policy):
    policy["tools"]["unlisted"] = "deny"
    page = sign_in(visit(start(policy).proxy.address), "desk-key")
    choose(page, "Denied tool")
    assert "It needs the role books." in page.inner_text("#tools")
    page.select_option("#tool", "unlisted_tool")
    assert settled(page).inner_text("#tools h3") == "unlisted_tool denied"
    assert "not in tools.policies" in page.inner_text("#tools")


def test_the_demo_calls_the_tool_that_is_typed(visit, demo):
    page = visit(demo.address)
    choose(page, "finance")
    assert run(page, "refund 5555 5555 5555 4444").locator("#tools .run code").inner_text() == "refund"
    choose(page, "support")
    assert page.inner_text("#returned .prose") == "I have no tool for that."
    assert (
        run(page, "use send_sms for +44 7700 900123").locator("#tools .run code").inner_text() == "send_sms"
    )


@pytest.mark.parametrize("privacy", [{"enabled": False}, {"mode": "monitor"}])
def test_it_says_when_nothing_is_protected(visit, start, privacy):
    page = visit(start({"privacy": privacy}).proxy.address)
    assert page.inner_text("#claim") == "Nothing is protected"
    assert "maria.keller@fernpost.example" in page.inner_text("#model")
    assert not any(word in page.inner_text("#tools") for word in ("withheld", "0 disclosed"))
    assert page.is_visible("#as-enforced") == ("mode" in privacy)


def test_a_monitored_policy_can_be_seen_as_if_enforced(visit, start):
    page = visit(start({"privacy": {"mode": "monitor"}}).proxy.address)
    assert page.inner_text("#sent header p") == "3 values found, none replaced"
    page.get_by_label("As if enforced").check()
    assert "maria.keller" not in settled(page).inner_text("#model")
    assert page.inner_text("#claim").startswith("Nothing is protected yet")


def test_a_trusted_upstream_can_be_chosen(visit, start, upstream):
    local = {"base_url": upstream.base_url, "models": ["llama*"], "trusted": True}
    page = visit(start({"upstreams": {"local": local}}).proxy.address)
    assert page.inner_text("#claim") == "The model gets tokens and you get the originals"
    page.select_option("#upstream", label="local (trusted)")
    assert settled(page).inner_text("#claim") == "Nothing is protected"
    assert "maria.keller@fernpost.example" in page.inner_text("#model")


def test_it_shows_the_note_and_parts(visit, demo):
    page = visit(demo.address)
    choose(page, "Chat")
    page.get_by_text("note on tokens").click()
    assert "Add _FIRST or _LAST" in page.inner_text("#model")
    assert marks(page, "returned", "original")[:2] == ["Maria", "1881"]
    assert page.inner_text("#returned header p") == "4 values restored, 2 in part"


def test_a_server_that_hangs_shows_progress_and_then_a_timeout(visit, demo):
    page = visit(demo.address)
    page.clock.install()
    page.route("**/run", lambda _: None, times=1)
    with page.expect_request("**/run"):
        page.get_by_role("button", name="Run").click()
    page.get_by_text("Waiting for Coatcheck").wait_for()
    page.clock.fast_forward("01:00")
    assert "within 60 seconds" in settled(page).get_by_role("alert").inner_text()
    assert not page.is_visible("#progress")
    assert run(page).is_visible("#recording")


@pytest.mark.parametrize("prompt", ["", " \n"])
def test_an_empty_prompt_gets_plain_words(visit, demo, prompt):
    page = run(visit(demo.address), prompt)
    assert page.get_by_role("alert").inner_text() == "There is no prompt. Type some text, and run it."


def test_it_follows_the_colour_scheme_and_fits_320_pixels(visit, demo, start, policy):
    def width(page):
        return page.evaluate("() => document.documentElement.scrollWidth")

    narrow = {"viewport": {"width": 320, "height": 640}}
    light = run(visit(demo.address, color_scheme="light", **narrow), f"{'x' * 300} {'y' * 60}{MAIL}")
    light.click("#steps summary")
    light.locator("mark").first.click()
    policy["tools"]["policies"] = {"a_tool_with_a_very_long_name_" * 2: {}}
    dark = visit(start(policy).proxy.address, color_scheme="dark", **narrow)
    assert width(dark) == 320
    sign_in(dark, "desk-key").click("#steps summary")
    assert width(light) == width(dark) == 320
    assert (
        len(
            {page.evaluate("() => getComputedStyle(document.body).backgroundColor") for page in (light, dark)}
        )
        == 2
    )
