import argparse
import re
import socket
import subprocess
import sys

import pytest

from coatcheck import ConfigurationError
from coatcheck_proxy.cli import check
from coatcheck_proxy.settings.load import validated

SECRET = "hunter2x9"
PATTERNS = {"patterns": {"kind": "patterns"}}
KEYS = [
    {"name": "desk", "key": f"{SECRET}-a", "roles": ["support"]},
    {"name": "books", "key": f"{SECRET}-b", "roles": ["support", "finance"]},
]


@pytest.fixture
def run(capsys):
    def run(**config):
        settings = validated({"analysis": {"providers": PATTERNS}} | config)
        assert check.run(argparse.Namespace(config="c.yaml", profile=None), settings) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def address():
    """Of a listener that fails the test if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def rows(out):
    return [re.split(r"  +", line) for line in out.splitlines()]


def test_it_shows_who_may_use_which_tool_with_which_types(run):
    policies = {
        "mail": {"roles": ["support"], "disclose": ["PHONE_NUMBER", "EMAIL_ADDRESS"]},
        "refund": {"roles": ["finance"], "disclose": ["CREDIT_CARD"], "restore": "callback"},
        "wipe": {"roles": ["admin"]},
        "search": {},
    }
    assert rows(run(callers={"api_keys": KEYS}, tools={"unlisted": "deny", "policies": policies}))[-5:] == [
        ["mail", "books, desk (role support)", "EMAIL_ADDRESS, PHONE_NUMBER", "inline"],
        ["refund", "books (role finance)", "CREDIT_CARD", "callback"],
        ["wipe", "nobody (role admin)", "none"],
        ["search", "every caller", "none"],
        ["any other", "nobody"],
    ]


def test_it_connects_to_nothing_and_prints_no_secret(run, address):
    url, headers = f"http://{address}", {"x-key": SECRET}
    executor = {"url": f"{url}/{SECRET}?key={SECRET}", "headers": headers}
    guard = {"kind": "guard_model", "base_url": url, "model": "m", "api_key": SECRET}
    out = run(
        upstream={
            "base_url": url,
            "api_key": SECRET,
            "headers": headers,
            "proxy": f"http://me:{SECRET}@{address}",
        },
        callers={"api_keys": KEYS, "jwt": {"issuer": "i", "audience": "a", "jwks_url": url}},
        privacy={"key": SECRET * 4, "allow": [SECRET], "rules": [{"entity_type": "A", "pattern": SECRET}]},
        analysis={"providers": {"far": {"kind": "presidio", "url": url, "headers": headers}}},
        tools={"policies": {"a": {"executor": executor}, "b": {"executor": executor | {"kind": "mcp"}}}},
        inspection={"inspectors": {"guard": guard}, "input": ["guard"]},
        vault={"url": f"redis://:{SECRET}@{address}/0"},
    )
    assert SECRET not in out
    assert ["Vault", f"redis://{address}"] in rows(out)
    assert ["Not protected", "DATE_OF_BIRTH, SECRET, STREET_ADDRESS"] in rows(out)
    assert ["b", "every caller", "none", f"callback, run at {url}"] in rows(out)


def test_it_downloads_no_model(address, tmp_path):
    environment = {
        "HF_ENDPOINT": f"http://{address}",
        "HF_HOME": str(tmp_path),
        "COATCHECK_ANALYSIS__PROVIDERS__NER": '{"kind": "onnx", "model": "acme/ner", "labels": {"PER": "PERSON"}}',
    }
    command = [sys.executable, "-m", "coatcheck_proxy", "check"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "`check` downloads nothing" in done.stderr
    assert done.stderr.startswith("coatcheck: analysis.providers.ner: ")


def test_with_privacy_off_it_says_that_tools_get_everything(run):
    shown = rows(run(privacy={"enabled": False}))
    assert ["Protected", "nothing: privacy is off"] in shown and ["any other", "every caller", "all"] in shown


def test_it_points_out_settings_that_do_nothing(run):
    out = run(
        inspection={"inspectors": {"house": {"kind": "rules", "starter_pack": True}}},
        tools={"policies": {"fetch": {"disclose": ["URL"]}}},
    )
    assert "inspector house never runs" in out and "fetch lists URL, which is not protected" in out


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"privacy": {"rules": [{"entity_type": "A", "pattern": "(?<=a)b"}]}}, "privacy.rules"),
        ({"inspection": {"input": ["house"]}}, "inspection.inspectors"),
        ({"upstream": {"ca_file": __file__}}, "upstream.ca_file"),
        ({"vault": {"url": f"http://:{SECRET}@a"}, "privacy": {"key": SECRET * 4}}, "vault.url"),
        ({"tools": {"policies": {"a": {"disclose": ["BADGE"]}}}}, "tools.policies.a.disclose"),
    ],
)
def test_it_refuses_what_serve_would(run, config, named):
    with pytest.raises(ConfigurationError, match=named) as caught:
        run(**config)
    assert SECRET not in caught.value.message
