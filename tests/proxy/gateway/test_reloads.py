import itertools
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import openai

from tests.support.process import ProxyProcess, until
from tests.support.replies import completion, user
from tests.support.stub_server import Reply, StubServer

TEXT = "alpha-1 beta-1, Alphaville and Betaville"


def policy(side, url, folder):
    """Each part of it shows in a request, and differs between the two sides."""
    (terms := folder / "terms.txt").write_text(f"{side}ville")
    own = {"rules": [{"entity_type": "CODE", "pattern": f"{side}-1"}], "terms": {"CITY": str(terms)}}
    return {
        "upstream": {"base_url": f"{url}/{side}", "api_key": f"key-{side}"},
        "callers": {"api_keys": [{"name": side, "key": "sk-app", "roles": [side]}]},
        "analysis": {"providers": {"patterns": {"kind": "patterns"}}},
        "privacy": {"note": False},
        "profiles": {side: {"roles": [side], "privacy": own, "output": {"restore": side == "alpha"}}},
    }


def echo(request):
    """Says what it got, and then the tokens in it."""
    got = request.json["messages"][-1]["content"]
    seen = [request.path.split("/")[1], request.headers["authorization"]]
    seen += [word for word in ("alpha-1", "beta-1", "Alphaville", "Betaville") if word in got]
    return Reply(completion({"content": json.dumps([seen, got])}))


def ask(client, messages):
    seen, got = json.loads(
        client.chat.completions.create(model="m", messages=messages).choices[0].message.content
    )
    return (*seen, "CITY_" not in got)


def hang_up(proxy, expected="Reloaded"):
    before = proxy.output().count(expected)
    proxy.signal(signal.SIGHUP)
    until(lambda: proxy.output().count(expected) > before)


def test_under_load_no_request_meets_parts_of_two_policies(tmp_path):
    whole = {
        ("alpha", "Bearer key-alpha", "beta-1", "Betaville", True),
        ("beta", "Bearer key-beta", "alpha-1", "Alphaville", False),
    }
    # What one side has protected stays protected for that caller, so the two sides' callers differ.
    done, numbers, seen = threading.Event(), itertools.count(), []
    with StubServer(echo) as stub, ProxyProcess(policy("alpha", stub.url, tmp_path)) as proxy:

        def load():
            with openai.OpenAI(base_url=proxy.base_url, api_key="sk-app", max_retries=0) as client:
                while not done.is_set():
                    seen.append(ask(client, user(f"{next(numbers)}: {TEXT}")))

        with ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(load) for _ in range(8)]
            try:
                for side in ["beta", "alpha"] * 6:
                    enough = len(seen) + 20
                    until(lambda enough=enough: len(seen) > enough or any(c.done() for c in clients))
                    proxy.write_config(policy(side, stub.url, tmp_path))
                    hang_up(proxy)
            finally:
                done.set()
            assert [client.result() for client in clients] == [None] * 8
        lines = proxy.audit()
    assert set(seen) == whole
    assert len({(line["caller"], line["profile"], line["policy"]) for line in lines}) == 2


def test_a_new_term_applies_to_old_text_and_a_bad_list_changes_nothing(tmp_path):
    with (
        StubServer(echo) as stub,
        ProxyProcess(policy("alpha", stub.url, tmp_path)) as proxy,
        openai.OpenAI(base_url=proxy.base_url, api_key="sk-app") as client,
    ):
        assert "Betaville" in ask(client, user(TEXT))
        (terms := tmp_path / "terms.txt").write_text("Betaville")
        hang_up(proxy)
        assert "Betaville" not in ask(client, user(TEXT))
        for spoil in (lambda: terms.write_text("\n"), lambda: terms.write_bytes(b"Caf\xe9"), terms.unlink):
            spoil()
            hang_up(proxy, "was not reloaded")
        ask(client, user("To BETAVILLE"))
        assert stub.requests[-1].json["messages"][-1]["content"].startswith("To CITY_")
