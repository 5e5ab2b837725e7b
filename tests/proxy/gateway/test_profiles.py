import codecs

import pytest

from coatcheck import ConfigurationError
from coatcheck_proxy.assembly.marks import marks_of
from coatcheck_proxy.cli.commands import run
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.settings import load_settings
from coatcheck_proxy.settings.load import validated
from tests.support.analyzers import MAIL
from tests.support.replies import user

BASE = """
upstream: {base_url: "http://127.0.0.1:1"}
vault: {state_dir: false}
analysis: {providers: {patterns: {kind: patterns}}}
callers: {api_keys: [{name: app, key: sk-test, roles: [a, b]}]}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr("coatcheck_proxy.cli.commands.configure_logging", lambda level: None)

    def write(text):
        (tmp_path / "c.yaml").write_text(BASE + text)
        return tmp_path / "c.yaml"

    return write


def test_a_profile_inherits_what_it_leaves_out_but_no_credential(write):
    settings = load_settings(
        write("""
privacy: {allow: [Acme], actions: {SECRET: redact}, token_scope: caller}
tools:
  unlisted: deny
  policies:
    mail: {roles: [a], disclose: [EMAIL_ADDRESS]}
    crm: {executor: {url: "http://one", headers: {x-key: secret}}}
profiles:
  team:
    roles: [b]
    privacy: {allow: [Other], actions: {CREDIT_CARD: block}}
    tools: {policies: {mail: {disclose: []}, crm: {executor: {url: "http://two"}}}}
""")
    ).as_profile("team")
    privacy, tools = settings.privacy, settings.tools
    assert (privacy.allow, privacy.token_scope) == (["Other"], "caller")
    assert privacy.actions == {"SECRET": "redact", "CREDIT_CARD": "block"}
    assert (tools.unlisted, tools.policies["mail"].roles, tools.policies["mail"].disclose) == (
        "deny",
        ["a"],
        [],
    )
    assert tools.policies["crm"].executor.headers == {}


def test_a_caller_gets_the_first_profile_that_fits(start, model):
    roles = {"both": ["a", "b"], "second": ["b"], "neither": ["c"]}
    config = {
        "callers": {"api_keys": [{"name": key, "key": key, "roles": own} for key, own in roles.items()]},
        "profiles": {
            "one": {"roles": ["a"], "output": {"action": "redact"}},
            "two": {"roles": ["b"], "privacy": {"enabled": False}},
        },
    }
    client, replies = start(config), []
    model.then("{EMAIL_ADDRESS}", MAIL, "{EMAIL_ADDRESS}")
    for key in roles:
        reply = client.with_options(api_key=key).chat.completions.create(model="m", messages=user(MAIL))
        replies.append(reply.choices[0].message.content)
    assert replies == ["[EMAIL_ADDRESS]", MAIL, MAIL]
    assert [MAIL in str(request) for request in model.probe.model_requests] == [False, True, False]


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ("{privacy: {}}", "profiles.t.roles: is required"),
        ("{roles: [a], upstreams: [locl]}", "profiles.t: there is no upstream `locl`"),
        ("{roles: [a], privacy: {key: %s}}" % ("k" * 32), "all profiles share the keys"),
        (
            "{roles: [a], privacy: {entity_types: [SHOE]}}",
            "profiles.t: privacy.entity_types: no analyzer finds",
        ),
        ("{roles: [a], privacy: {enabled: false}, output: {action: block}}", "profiles.t: `output.action`"),
        (
            "{roles: [a], privacy: {terms: {CUSTOMER: no.txt}}}",
            "profiles.t.privacy.terms.CUSTOMER: cannot be read",
        ),
        (
            "{roles: [a], inspection: {inspectors: {x: {kind: rules, rule: 1}}}}",
            "inspectors.x.rule: unknown key",
        ),
    ],
)
def test_a_wrong_profile_stops_start_up(write, profile, message):
    with pytest.raises(ConfigurationError) as caught:
        Runtime.build(load_settings(write(f"profiles: {{t: {profile}}}")))
    assert message in caught.value.message


@pytest.mark.parametrize(
    "saved",
    [
        "Café André\nNordlicht".encode(),
        codecs.BOM_UTF8 + "Café André \r\n\r\n\tNordlicht\r\n".encode(),
        "Café André\rNordlicht\r".encode("utf-16"),
    ],
)
def test_scan_uses_a_profile_and_its_terms_as_people_save_them(write, tmp_path, capsys, saved):
    (tmp_path / "customers.txt").write_bytes(saved)
    (text := tmp_path / "text").write_text("café andré, NORDLICHT", "utf-8")
    config = write("profiles: {t: {roles: [a], privacy: {terms: {CUSTOMER: customers.txt}}}}")
    assert run(["scan", "--config", str(config), str(text)]) == 0
    assert run(["scan", "--config", str(config), "--profile", "t", str(text)]) == 1
    assert capsys.readouterr().out.count("CUSTOMER_") == 2
    assert run(["scan", "--config", str(config), "--profile", "u", str(text)]) == 2


def test_check_prints_each_profile_and_says_when_nothing_is_protected(write, capsys):
    assert (
        run(["check", "--config", str(write("profiles: {t: {roles: [a], privacy: {mode: monitor}}}"))]) == 0
    )
    default, team = capsys.readouterr().out.split("t, for role a")
    assert "NOTHING" in team and "NOTHING" not in default


async def test_profiles_and_reloads_share_what_is_costly(write, tmp_path):
    (terms := tmp_path / "customers.txt").write_text("Nordlicht")
    config = write("""
privacy: {terms: {CUSTOMER: customers.txt}}
profiles: {t: {roles: [a], privacy: {allow: [Acme]}}, u: {roles: [b], output: {action: block}}}
""")
    runtime = Runtime.build(load_settings(config))
    first = runtime.policy.profiles
    assert first["u"].engine is first["default"].engine is not first["t"].engine
    assert first["t"].engine.analysis is first["default"].engine.analysis
    await runtime.reload(load_settings(config))
    assert runtime.profile.engine is first["default"].engine
    assert runtime.profile.fingerprint == first["default"].fingerprint != first["t"].fingerprint
    terms.write_text("Südwind")
    await runtime.reload(load_settings(config))
    assert runtime.profile.fingerprint != first["default"].fingerprint
    patterns, new_terms = runtime.engine.analysis.providers
    assert (
        patterns in first["t"].engine.analysis.providers
        and new_terms not in first["t"].engine.analysis.providers
    )
    await runtime.close()


@pytest.mark.parametrize(
    ("config", "marks"),
    [
        ({}, ("756787a4", "4f53cda1")),
        (
            {
                "upstream": {"base_url": "http://own.invalid/v1"},
                "privacy": {
                    "allow": ["Acme"],
                    "entity_types": ["PERSON"],
                    "public_figures": "mask",
                    "rules": [{"entity_type": "ID", "pattern": r"x\d"}],
                },
            },
            ("e09425c6", "17388612"),
        ),
    ],
)
def test_the_marks_in_a_stored_memory_keep_their_meaning(config, marks):
    settings = validated(config)
    assert marks_of(settings, "default", "default", settings.upstream) == marks
