import logging
import os
import traceback
from pathlib import Path

import pytest

from coatcheck import ConfigurationError
from coatcheck_proxy.assembly.engine import build_engine
from coatcheck_proxy.settings import Settings, load_settings

SECRET = "hunter2x9"
KEY = "0123456789abcdef" * 2
PATTERNS = "analysis: {providers: {patterns: {kind: patterns}}}\n"
CALLERS = "callers: {api_keys: [{name: app, key: k, roles: [support]}]}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("COATCHECK_")]:
        monkeypatch.delenv(name)

    def load(text=None, flags=None, **environment):
        path = None if text is None else Path("c.yaml")
        if path:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            return load_settings(path, flags)

    return load


@pytest.fixture
def refusal(load):
    def refusal(*args, **environment):
        with pytest.raises(ConfigurationError) as caught:
            load(*args, **environment)
        assert SECRET not in "".join(traceback.format_exception(caught.value))
        return caught.value.message

    return refusal


def test_flags_override_the_environment_which_overrides_the_file(load):
    text = "server:\n  port: ${PORT}\n  log_level: error\n"
    assert load(text, PORT="1").server.port == 1
    assert load(text, PORT="1", COATCHECK_SERVER__PORT="2").server.port == 2
    server = load(text, {"server": {"port": 3}}, PORT="1", COATCHECK_SERVER__PORT="2").server
    assert (server.port, server.log_level) == (3, "error")


def test_the_environment_sets_lists_sections_and_text_that_looks_like_json(load):
    settings = load(
        "analysis: {providers: {Remote: {kind: presidio, url: 'http://a'}}}\nprivacy: {allow: [a]}",
        COATCHECK_PRIVACY__ALLOW='["b"]',
        COATCHECK_UPSTREAM__API_KEY="12345",
        COATCHECK_UPSTREAM__HEADERS='{"X-Team": "a"}',
        COATCHECK_SERVER='{"port": 1, "drain_timeout": 5}',
        COATCHECK_SERVER__PORT="2",
        COATCHECK_SERVER__LOG_LEVEL="DEBUG",
        COATCHECK_OUTPUT__RESTORE='["PERSON"]',
        COATCHECK_ANALYSIS__PROVIDERS__REMOTE__URL="http://b",
        COATCHECK_ANALYSIS__PROVIDERS__REMOTE__ENTITY_TYPES='["BADGE"]',
        COATCHECK_ANALYSIS__ENTITY_ALIASES__US_SSN="PII",
        COATCHECK_CALLERS__API_KEYS='[{"name": "app", "key": "k"}]',
    )
    assert settings.privacy.allow == ["b"]
    assert settings.upstream.api_key.get_secret_value() == "12345"
    assert list(settings.upstream.headers) == ["X-Team"]
    assert (settings.server.port, settings.server.drain_timeout, settings.server.log_level) == (2, 5, "debug")
    assert settings.output.restore == ["PERSON"]
    [(name, remote)] = settings.analysis.providers.items()
    assert (name, remote.url, remote.entity_types) == ("Remote", "http://b", ["BADGE"])
    assert settings.analysis.entity_aliases == {"US_SSN": "PII"}
    assert settings.callers.api_keys[0].name == "app"


def test_an_override_reaches_a_tool_whose_name_has_capitals(load):
    policies = load(
        CALLERS + "tools: {policies: {sendEmail: {disclose: [PERSON]}}}",
        COATCHECK_TOOLS__POLICIES__SENDEMAIL__ROLES='["support"]',
        COATCHECK_TOOLS__POLICIES__payOut__ROLES='["finance"]',
    ).tools.policies
    assert {name: tool.roles for name, tool in policies.items()} == {
        "sendEmail": ["support"],
        "payOut": ["finance"],
    }


@pytest.mark.parametrize("service", ["COATCHECK", "COATCHECK_SERVER", "COATCHECK_VAULT", "COATCHECK__BLUE"])
def test_the_variables_that_kubernetes_sets_for_a_service_change_nothing(load, service):
    injected = {
        "PORT": "tcp://10.0.0.7:8787",
        "SERVICE_HOST": "10.0.0.7",
        "SERVICE_PORT": "8787",
        "SERVICE_PORT_HTTP": "8787",
        "PORT_8787_TCP": "tcp://10.0.0.7:8787",
        "PORT_8787_TCP_ADDR": "10.0.0.7",
    }
    assert load(**{f"{service}_{name}": value for name, value in injected.items()}) == Settings()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("COATCHECK_UPSTREAM_BASE_URL", "http://a", "did you mean COATCHECK_UPSTREAM__BASE_URL?"),
        ("COATCHECK_CALLERS_API_KEYS", "[]", "did you mean COATCHECK_CALLERS__API_KEYS?"),
        ("COATCHECK_UPSTRAEM__API_KEY", SECRET, "upstraem: unknown key; did you mean `upstream`?"),
        ("COATCHECK_UPSTREAM__APIKEY", SECRET, "upstream.apikey: unknown key; did you mean `api_key`?"),
        ("COATCHECK_SERVER__PORT__X", "1", "server.port: must be"),
        ("COATCHECK_SERVER__HOST", "", "COATCHECK_SERVER__HOST is empty"),
        ("COATCHECK_CALLERS", "", "COATCHECK_CALLERS is empty"),
        ("COATCHECK_CALLERS", "null", "callers: set `api_keys` or `jwt`"),
        ("COATCHECK_PRIVACY__ALLOW", SECRET, "JSON"),
        ("COATCHECK_PRIVACY", SECRET, "JSON"),
        ("COATCHECK_CALLERS__API_KEYS__0__KEY", SECRET, "callers.api_keys: must be a list"),
    ],
)
def test_a_wrong_override_is_refused_by_name(refusal, name, value, message):
    text = refusal("server: {port: 1}", **{name: value})
    assert text.startswith("environment: ") and message in text


def test_a_variable_that_the_file_uses_may_have_any_name(load):
    text = "privacy:\n  key: ${COATCHECK_PRIVACY_KEY}"
    assert load(text, COATCHECK_PRIVACY_KEY=KEY).privacy.key.get_secret_value() == KEY


def test_a_variable_stays_text_and_is_put_in_once(load):
    text = "privacy:\n  allow:\n  - ${A}\n  - $${A}\n  - <${B:-none}>\n  - a${2}"
    assert load(text, A="x: [y] #${B}", B="").privacy.allow == ["x: [y] #${B}", "${A}", "<none>", "a${2}"]


def test_all_unset_and_empty_variables_are_named(refusal):
    message = refusal("server:\n  host: ${HOST}\nupstream:\n  api_key: ${NOT_SET}", HOST=" \n")
    assert message.splitlines() == [
        "c.yaml: server.host: set the environment variable HOST, which is unset or empty",
        "c.yaml: upstream.api_key: set the environment variable NOT_SET, which is unset or empty",
    ]


def test_an_overridden_value_needs_no_variable(load):
    assert load("server:\n  port: ${NOT_SET}", {"server": {"port": 1}}).server.port == 1


@pytest.mark.parametrize(
    ("text", "key", "nearest"),
    [
        ("privcy: {}", "privcy", "privacy"),
        ("privacy: {entityTypes: [PERSON]}", "privacy.entityTypes", "entity_types"),
        ("privacy: {rules: [{entity_type: A, patern: a}]}", "privacy.rules[0].patern", "pattern"),
        ("callers: {jwt: {isuer: a}}", "callers.jwt.isuer", "issuer"),
        ("tools: {policies: {a: {role: [b]}}}", "tools.policies.a.role", "roles"),
        ("tools: {policies: {a: {executor: {uri: b}}}}", "tools.policies.a.executor.uri", "url"),
        ("analysis: {providers: {a: {kind: presidio, ulr: b}}}", "analysis.providers.a.ulr", "url"),
        ("analysis: {providers: {a: {knid: tagger}}}", "analysis.providers.a.knid", "kind"),
        (
            "inspection: {inspectors: {a: {kind: rules, rules: [{name: b, phrase: c}]}}}",
            "inspection.inspectors.a.rules[0].phrase",
            "phrases",
        ),
    ],
)
def test_an_unknown_key_at_any_depth_names_the_nearest(refusal, text, key, nearest):
    assert refusal(text) == f"c.yaml: {key}: unknown key; did you mean `{nearest}`?"


def test_a_key_at_the_wrong_depth_is_told_its_place(refusal):
    first, second = refusal("upstream:\n  privacy: {}\n  token_scope: request").splitlines()
    assert "at the top level" in first and "under `privacy`" in second


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("callers:\n", "callers: set `api_keys` or `jwt`"),
        ("callers: {}", "callers: set `api_keys` or `jwt`"),
        ("callers: null", "callers: set `api_keys` or `jwt`"),
        ("callers:\n  api_keys: []", "callers: set `api_keys` or `jwt`"),
        ("callers:\n  api_keys:\n  # - name: a", "callers.api_keys: has no value"),
        (CALLERS + "tools:\n  policies:\n    pay:\n      roles:", "tools.policies.pay.roles: has no value"),
        (CALLERS + "tools: {policies: {pay: {roles: []}}}", "tools.policies.pay.roles: must not be empty"),
        ("upstream:\n  api_key:", "upstream.api_key: has no value"),
        ("upstream: {api_key: ' '}", "upstream.api_key: is empty"),
        ("server: {host: ''}", "server.host: write one host name"),
    ],
)
def test_an_empty_key_never_means_an_absent_one(refusal, text, message):
    assert refusal(text).startswith(f"c.yaml: {message}")


def test_an_empty_section_gives_the_defaults_but_an_empty_file_is_refused(load, refusal):
    assert refusal("\n").startswith("c.yaml: the file is empty")
    assert load("{}") == load("# nothing\n") == load("privacy:\ntools:\n  policies:\n") == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'upstream: {{api_key: "{SECRET}\\nx"}}', "upstream.api_key: goes into an HTTP header"),
        (f"upstream: {{api_key: {SECRET}é}}", "upstream.api_key: goes into an HTTP header"),
        (f"upstream: {{api_key: [{SECRET}]}}", "upstream.api_key: must be one piece of text"),
        (
            f'upstream: {{headers: {{x-a: "{SECRET}\\r\\nb: c"}}}}',
            "upstream.headers.x-a: goes into an HTTP header",
        ),
        (
            f"upstream: {{headers: {{Authorization:Bearer {SECRET}}}}}",
            "upstream.headers.Authorization...: write a",
        ),
        (
            f"upstream: {{forward_headers: ['x-a: {SECRET}']}}",
            "upstream.forward_headers[0]: write a header's name",
        ),
        (f"upstream: {{proxy: 'me:{SECRET}@proxy:3128'}}", "upstream.proxy: write it like http://"),
        (f"upstream: {{proxy: 'socks5://me:{SECRET}@proxy'}}", "upstream.proxy: write it like http://"),
        (f"upstream: {{proxy: 'http://me:{SECRET}/x@proxy'}}", "upstream.proxy: write it like http://"),
        (f"upstream: {{base_url: 'http://me:{SECRET}@a'}}", "upstream.base_url: leave out user-info"),
        (f"upstream: {{base_url: 'http://me:{SECRET}'}}", "upstream.base_url: write a full address"),
        (f"upstream: {{base_url: 'http://[{SECRET}]'}}", "upstream.base_url: write a full address"),
        (f"upstream: {{base_url: 'http://a?key={SECRET}'}}", "upstream.base_url: leave out the query"),
        (f"upstream: {{api_key:{SECRET}}}", "upstream.api_key...: unknown key; did you mean `api_key`?"),
        (f"upstream:\n  api_key:{SECRET}", "upstream: must hold keys and values"),
        (f"callers: {{api_keys: [{{{SECRET}: a}}]}}", "callers.api_keys[0].***: unknown key"),
        (f"callers: {{api_keys: [{SECRET}]}}", "callers.api_keys[0]: must hold keys and values"),
        (
            "callers: {api_keys: [{name: a, key: $APP_KEY}]}",
            "callers.api_keys[0].key: holds a variable's name",
        ),
        ("callers: {api_keys: [{name: a, key: k}, {name: b, key: 'k '}]}", "callers: two entries"),
        (f"privacy: {{key: '{SECRET}{' ' * 32}'}}", "privacy.key: needs 32 characters or more"),
        (f"analysis: {{providers: {{a: {{kind: {SECRET}}}}}}}", "analysis.providers.a.kind: must be one of"),
        ("output: {restore: PERSON}", "output.restore: must be true, false, or a list"),
        ("output: {action: mask}", "output.action: must be 'allow', 'tokenize', 'redact' or 'block'"),
        ("server: {drain_timeout: 30s}", "server.drain_timeout: must be a number like 0.5, with no unit"),
        ("server: {drain_timeout: inf}", "server.drain_timeout: must be a finite number"),
        ("server: {allowed_hosts: ['proxy:8787']}", "server.allowed_hosts[0]: write one host name"),
        ("server: {allowed_origins: ['*']}", "server.allowed_origins[0]: write one origin"),
    ],
)
def test_a_wrong_value_gets_file_key_and_mend_and_is_not_quoted(refusal, text, message):
    assert refusal(text).startswith(f"c.yaml: {message}")


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        (f"  api_key: *{SECRET}", "starts with * in quotes"),
        (f"  api_key: !{SECRET}", "starts with ! in quotes"),
        (f"  api_key: @{SECRET}", "quote a value that starts with a symbol"),
        (f'  api_key: "{SECRET}\\d"', "single quotes"),
        (f"  api_key: {SECRET}: x", "check quotes, colons"),
        (f"  api_key: “{SECRET}”", "typographic quotes"),
        (f"  api_key: ${{KEY:?{SECRET}}}", "${NAME} or ${NAME:-default}"),
        (f"\tapi_key: {SECRET}", "spaces, not tabs"),
        ("  headers: {a: ${KEY}}", '"${VAR}" in quotes'),
        (f"  api_key:\xa0{SECRET}", "no-break space"),
        (f"\xa0\xa0api_key: {SECRET}", "no-break space"),
        ("```", "Markdown fence"),
        ("  kind: openai", "upstream.kind: is given twice"),
        ("---\nserver: {}", "join the documents"),
    ],
)
def test_broken_yaml_gets_its_line_and_is_not_quoted(refusal, line, mend):
    message = refusal(f"upstream:\n  kind: azure\n{line}\n")
    assert message.startswith("c.yaml, line 3: ") and mend in message


def test_a_file_that_cannot_be_read_is_named(refusal):
    assert (
        refusal("privacy: {allow: [Zoë]}".encode("cp1252")) == "c.yaml: not plain UTF-8 text; save it as that"
    )
    assert refusal("- a").startswith("c.yaml: the top level must be sections")
    assert "alias contains itself" in refusal("server: &a {host: *a}")
    with pytest.raises(ConfigurationError, match=r"none\.yaml: No such file"):
        load_settings(Path("none.yaml"))


def test_a_secret_loses_the_line_break_that_its_file_ended_in(load):
    settings = load(COATCHECK_PRIVACY__KEY=f"{KEY}\n", COATCHECK_UPSTREAM__API_KEY=f"{SECRET}\r\n")
    assert settings.privacy.key.get_secret_value() == KEY
    assert settings.upstream.api_key.get_secret_value() == SECRET
    assert SECRET not in repr(settings) + settings.model_dump_json()


def test_text_stays_as_typed_where_yaml_would_guess_another_type(load):
    settings = load(
        "upstream: {api_key: 0123, api_version: 2024-10-21}\nanalysis: {language: no}\n"
        "privacy: {allow: [No, 1.50, 12:30, 2024-13-45], enabled: yes}\nlimits: {spans: 1_000}"
    )
    assert (settings.upstream.api_key.get_secret_value(), settings.upstream.api_version) == (
        "0123",
        "2024-10-21",
    )
    assert (settings.analysis.language, settings.privacy.enabled, settings.limits.spans) == ("no", True, 1000)
    assert settings.privacy.allow == ["No", "1.50", "12:30", "2024-13-45"]


def test_a_plugins_options_keep_their_types(load):
    text = (
        "analysis: {providers: {a: {kind: plugin, entry_point: b, options: {n: 1, deep: [true, null, '2']}}}}"
    )
    assert load(text).analysis.providers["a"].options == {"n": 1, "deep": [True, None, "2"]}


def test_policies_can_share_an_anchor(load):
    text = "tools:\n  policies:\n    a: &a {disclose: [PII], restore: inline}\n    b: {<<: *a, restore: callback}"
    policy = load(text).tools.policies["b"]
    assert (policy.disclose, policy.restore) == (["PII"], "callback")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: f"---\n{text}...\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved("privacy:\n  allow:\n    - Zoë\n")).privacy.allow == ["Zoë"]


@pytest.mark.parametrize(
    "held", ["api_key: k", "headers: {Authorization: k}", "headers: {x-goog-api-key: k}"]
)
def test_an_open_relay_is_refused(load, refusal, held):
    text, anywhere = f"upstream: {{{held}}}\n", {"server": {"host": "0.0.0.0"}}
    assert refusal(text, anywhere).startswith(
        "c.yaml, command line: an upstream key on a `server.host` beyond"
    )
    assert load(text, {"server": {"host": "[::1]"}}).server.host == "::1"
    assert load(text + CALLERS, anywhere).callers
    assert load("upstream: {headers: {x-title: a}}", anywhere).callers is None


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("server: {workers: 2}", "set `privacy.key` and `vault.url`"),
        (f"server: {{workers: 2}}\nprivacy: {{key: {KEY}}}", "set `privacy.key` and `vault.url`"),
        ("vault: {url: 'redis://a'}", "set `privacy.key`"),
        ("tools: {policies: {pay: {roles: [a]}}}", "set `callers`"),
        (CALLERS + "upstream: {forward_headers: [Authorization]}", "remove that header"),
        ("privacy: {enabled: false}\noutput: {action: block}", "set `privacy.enabled: true`"),
        (
            "privacy: {rules: [{entity_type: A, pattern: a}]}\nanalysis: {minimum_score: 0.9}",
            "raise its `score`",
        ),
    ],
)
def test_settings_that_do_not_go_together_are_refused(refusal, text, mend):
    assert mend in refusal(text)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("privacy: {entity_types: [NRP]}", "privacy.entity_types: no analyzer finds NRP in language de."),
        (
            "output: {restore: [EMAIL_ADRESS]}",
            "output.restore: no analyzer finds EMAIL_ADRESS in language de. Did",
        ),
        ("tools: {policies: {a: {disclose: [BADGE]}}}", "tools.policies.a.disclose: no analyzer finds BADGE"),
    ],
)
def test_a_listed_type_that_no_analyzer_finds_is_named_with_the_language(load, text, start):
    with pytest.raises(ConfigurationError) as caught:
        build_engine(load(PATTERNS + text, COATCHECK_ANALYSIS__LANGUAGE="de"))
    assert caught.value.message.startswith(start)


def test_default_types_left_uncovered_are_named_at_start_up(load, caplog):
    caplog.set_level(logging.WARNING, "coatcheck")
    build_engine(load()).close()
    assert not caplog.messages
    build_engine(load("analysis: {providers: {a: {kind: presidio, url: 'http://127.0.0.1:1'}}}")).close()
    assert caplog.messages == [
        "No analyzer finds these default types, so they reach the model: DATE_OF_BIRTH, SECRET, STREET_ADDRESS."
    ]
