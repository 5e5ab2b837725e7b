"""The shipped example, in one process of `coatcheck serve`, with each vendor's own SDK."""

import json
from contextlib import ExitStack
from pathlib import Path

import anthropic
import openai
import pytest
import yaml

from coatcheck.testing import ScriptedModel
from coatcheck_proxy.testing import ModelServer
from tests.support.analyzers import MAIL
from tests.support.process import ProxyProcess, until
from tests.support.replies import code_is, user

EXAMPLE = Path(__file__).parents[3] / "config/company.yaml"
KEYS = {
    name: f"made-up-{name}" for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "SUPPORT_KEY", "PEOPLE_KEY")
}
CUSTOMER, EMPLOYEE = "CAFÉ ANDRÉ", "E-20417"
MODELS = {"default": "gpt-5", "claude": "claude-sonnet-5", "local": "Llama-4"}


@pytest.fixture(scope="module")
def company():
    config = yaml.safe_load(EXAMPLE.read_bytes())
    terms = config["profiles"]["support"]["privacy"]["terms"]
    terms["CUSTOMER"] = str(EXAMPLE.parent / terms["CUSTOMER"])
    with ExitStack() as running:
        servers = {name: running.enter_context(ModelServer(ScriptedModel())) for name in MODELS}
        urls = zip(("OPENAI_URL", "ANTHROPIC_URL", "LOCAL_URL"), servers.values(), strict=True)
        env = KEYS | {variable: server.base_url for variable, server in urls}
        yield running.enter_context(ProxyProcess(config, env=env)), servers


def ask(proxy, team, upstream, text):
    options = {"api_key": KEYS[f"{team.upper()}_KEY"], "max_retries": 0}
    request = {"model": MODELS[upstream], "messages": user(text)}
    if upstream == "claude":
        with anthropic.Anthropic(base_url=proxy.address, **options) as client:
            return client.messages.create(max_tokens=9, **request).content[0].text
    with openai.OpenAI(base_url=proxy.base_url, **options) as client:
        return client.chat.completions.create(**request).choices[0].message.content


@pytest.mark.parametrize(
    ("team", "upstream", "in_clear", "keys"),
    [
        ("support", "default", [EMPLOYEE], ["OPENAI_API_KEY"]),
        ("support", "claude", [EMPLOYEE], ["ANTHROPIC_API_KEY"]),
        ("support", "local", None, None),
        ("people", "default", None, None),
        ("people", "claude", [CUSTOMER], ["ANTHROPIC_API_KEY"]),
        ("people", "local", [MAIL, CUSTOMER, EMPLOYEE], []),
    ],
)
def test_who_gets_what(company, team, upstream, in_clear, keys):
    proxy, servers = company
    for server in servers.values():
        server.requests, server.model = [], ScriptedModel(MAIL if upstream == "local" else "{EMAIL_ADDRESS}")
    text, before = f"Send the bill of the {CUSTOMER} lunch and file {EMPLOYEE} to {MAIL}", len(proxy.audit())
    if in_clear is None:
        with pytest.raises(openai.PermissionDeniedError, check=code_is("upstream_not_allowed")):
            ask(proxy, team, upstream, text)
    else:
        assert ask(proxy, team, upstream, text) == MAIL
        [request], [body] = servers[upstream].requests, servers[upstream].model.probe.model_requests
        assert [
            v for v in (MAIL, CUSTOMER, EMPLOYEE) if v in json.dumps(body, ensure_ascii=False)
        ] == in_clear
        assert [name for name, key in KEYS.items() if key in str(request.headers)] == keys
    called = [] if in_clear is None else [upstream]
    assert [name for name, server in servers.items() if server.requests] == called
    [line] = until(lambda: proxy.audit()[before:])
    assert line["profile"] == team
    if called:
        assert (line["upstream"], line["model"]) == (upstream, MODELS[upstream])
        assert line["usage"].keys() >= {"input_tokens", "output_tokens"}
