"""Runs the programs in docs/integrations.md. docs/development.md says how to install what they need."""

import json
import os
import re
import select
import socket
import subprocess
from pathlib import Path

import pytest
import yaml

from coatcheck.testing import ToolCall, Turn
from tests.support.analyzers import KEY, MAIL, NAME, PHONE

pytestmark = pytest.mark.clients

PAGE = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text(encoding="utf-8")
BLOCKS = {
    title: (language, code)
    for title, language, code in re.findall(r"^#+ ([^\n]+)\n.*?^```(\w+)\n(.*?)^```$", PAGE, re.M | re.S)
}
BASE_URL = "http://127.0.0.1:8787/v1"
# The page's programs, and the variants that it mentions.
LOOPS = [
    ("OpenAI SDK for Python", "responses", None),
    ("OpenAI SDK for Node", "completions", None),
    ("OpenAI Agents SDK", "responses", None),
    ("OpenAI Agents SDK", "responses", ('here.")', 'here.", auto_previous_response_id=True)')),
    ("LangChain", "completions", None),
    ("LangChain", "responses", ('model="gpt-5"', 'model="gpt-5", use_responses_api=True')),
    ("Pydantic AI", "responses", None),
    ("Pydantic AI", "completions", ("OpenAIResponsesModel", "OpenAIChatModel")),
    ("Vercel AI SDK", "responses", None),
    ("Vercel AI SDK", "responses", ("stopWhen", "providerOptions: { openai: { store: false } }, stopWhen")),
]


@pytest.fixture
def run(start):
    """Runs a section's program with only its base URL changed, and returns what it printed."""
    home = os.environ.get("COATCHECK_TEST_CLIENTS")
    if not home:
        pytest.fail("Set COATCHECK_TEST_CLIENTS; see docs/development.md.")
    home = Path(home).absolute()
    proxy = start(yaml.safe_load(BLOCKS["Integrations"][1]) | {"privacy": {"key": KEY}}).proxy

    def run(title, change=None):
        language, code = BLOCKS[title]
        for old, new in filter(None, [(BASE_URL, proxy.base_url), change]):
            assert old in code
            code = code.replace(old, new)
        command = [home / "bin" / "python", "-"] if language == "python" else ["node", "--input-type=module"]
        # A Python client that sent traces, or went around its base URL, would end up at this socket.
        with socket.create_server(("127.0.0.1", 0)) as elsewhere:
            environment = {
                "PATH": os.environ["PATH"],
                "OPENAI_API_KEY": "sk-test",
                "HTTPS_PROXY": f"http://127.0.0.1:{elsewhere.getsockname()[1]}",
            }
            done = subprocess.run(
                command, input=code, env=environment, cwd=home, capture_output=True, text=True, timeout=120
            )
            assert select.select([elsewhere], [], [], 0)[0] == []
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_every_program_on_the_page_is_run():
    assert len(re.findall(r"^```(?:python|js)$", PAGE, re.M)) == len({title for title, _, _ in LOOPS}) + 1


@pytest.mark.parametrize(("title", "route", "change"), LOOPS)
def test_a_client_completes_a_streamed_loop_over_two_tools(run, model, probe, upstream, title, route, change):
    def answer(request):
        # A provider that keeps history knows the tokens of earlier turns.
        seen = json.dumps(probe.model_requests)
        name, mail = (re.search(rf"{kind}_[a-z0-9]{{8}}", seen)[0] for kind in ("PERSON", "EMAIL_ADDRESS"))
        return f"I texted {name} ({mail})."

    model.then(
        Turn(
            "Looking up {EMAIL_ADDRESS}. ",
            [ToolCall("find_customer", {"email": "{EMAIL_ADDRESS}"})],
            reasoning="I need the phone of {EMAIL_ADDRESS}",
        ),
        ToolCall("send_sms", {"phone": "{PHONE_NUMBER}", "text": "{PERSON}, your parcel is here."}),
        answer,
    )
    printed = run(title, change)
    assert (
        printed
        == f"Looking up {MAIL}. SMS to {PHONE}: {NAME}, your parcel is here.\nI texted {NAME} ({MAIL})."
    )
    probe.assert_model_never_saw(MAIL, NAME, PHONE)
    assert [request["stream"] for request in probe.model_requests] == [True] * 3
    assert {request.url.path.rpartition("/")[2] for request in upstream.requests} == {route}
    probe.assert_no_open_sessions()


def test_langchain_finds_a_document_by_a_name_that_the_provider_never_saw(run, probe):
    assert run("LangChain embeddings") == f"Parcel for {NAME}\n"
    documents, query = (json.dumps(request["input"]) for request in probe.model_requests[:2])
    assert re.search(r"PERSON_\w{8}", query)[0] in documents
    probe.assert_model_never_saw(NAME)
