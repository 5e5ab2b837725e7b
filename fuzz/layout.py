"""What is found in a text is still found once it is numbered, quoted, diffed, coloured or escaped."""

import html
import json
import re

from coatcheck import Analysis, Engine, Provider
from coatcheck.analyzers.patterns import Patterns
from fuzz.choices import Choices

ENGINE = Engine(Analysis([Provider("patterns", Patterns())], cache_entries=1000))
PREFIXES = {
    "cat -n": "{:6}\t",
    "tab": "{}\t",
    "colon": "{}: ",
    "arrow": "{:6}→",
    "bar": "{:>4} | ",
    "grep -n": "{}:",
    "grep -rn": "keys/app.pem:{}:",
    "grep -r": "keys/app.pem:",
    "added": "+",
    "removed": "-",
    "added, spaced": "+ ",
    "quoted": "> ",
    "quoted twice": ">> ",
    "hash": "# ",
    "slashes": "    // ",
    "star": " * ",
    "dashes": "-- ",
    "CI log": "2027-01-02T03:04:05.{:07}Z ",
    "syslog": "Jan  2 03:04:05 web app[311]: ",
    "Python log": "2027-01-02 03:04:05,{:03} - export - INFO - ",
    "Java log": "03:04:05.{:03} [main] INFO  com.kelp.Export - ",
    "compose": "web-1  | ",
}
_RANDOM = "q7Xv2LmB9tKc4RzW8nHd3YpF6sJg5AeU1iOw"
_PARAGRAPHS = [
    "Write to ana.varga@kelp.example or ring +44 20 7946 0958.",
    "+44 20 7946 0958 is mine",
    "4012888888881881",
    "219-09-9999 and 203.0.113.7",
    f"-----BEGIN PRIVATE KEY-----\n{_RANDOM}+/\n1{_RANDOM}\nAb3=\n-----END PRIVATE KEY-----",
    "db:\n  password: |\n    Gr8vWindmill77\n  port: 5432",
    'variable "api_key" {\n  type = string\n  default = "Zx81-kk2p"\n}',
    'name,account,dob\n"Lind, Bo",88231907,1985-03-14\n\nAna,88231908,1990-01-02',
    "id\tssn\n1\t219099999\n2\t219099998",
    "| Name | Date of birth |\n|---|---|\n| Bo | 1961-03-14 |",
    "<tr><th>Passport</th><td>X4417093</td></tr>",
    '{\n  "phones": ["5550173", "5550174"],\n  "dob": {"year": 1990}\n}',
    "agent: and the policy number\ncaller: uh yeah it's 7731 9022 18",
    "My IBAN is GB82 WEST 1234\n5698 7654 32.",
    "- name: DB_PASSWORD\n  value: letmein",
    "# Notes\n> it's O'Hara's PIN: 4821 & <more>",
    "kind: Secret\ndata:\n  user: YWRtaW4=",
    "",
]
_JUNK = [
    *"\n\n\n\r\t >#+-:|=\\\"'[]{},.@/é๓",
    *["1", "2", "12", "\x1b[", "31m", "\x1b[0m", "→", "\\n", "&gt;", "a.py", "@@", "<td>", "<tr>", "<th>"],
    *[
        "password",
        "account",
        "dob",
        "caller: ",
        "four ",
        "double ",
        "kind: Secret",
        "data:",
        "/home/",
        "cookie ",
    ],
    *["03:04:05 ", "INFO ", "value: ", "name: ", "Total,", "─┼", "│", ") FROM stdin;"],
    *["4012 8888", "8888 1881", "ana@", "kelp.example", "YW5hQGtlbHAuZXhhbXBsZQ==", _RANDOM],
]
_COLOUR = re.compile(r"\x1b\[\d+m")


def prefixed(text: str, name: str) -> str:
    return "\n".join(PREFIXES[name].format(number) + line for number, line in enumerate(text.split("\n"), 1))


def _coloured(choices: Choices, text: str) -> str:
    places = sorted(choices.below(len(text) + 1) for _ in range(choices.below(6)))
    return "\x1b[31m".join(text[start:end] for start, end in zip([0, *places], [*places, None], strict=True))


def replaced(text: str) -> list[str]:
    """What the engine takes out of a text. The round trip is checked on the way."""
    with ENGINE.session("fuzz") as session:
        assert session.restore(session.tokenize(text)) == text, "no round trip"
        spans = session.analyze(text)
    assert all(a.end <= b.start for a, b in zip(spans, spans[1:], strict=False)), "spans overlap"  # noqa: RUF007
    return [text[span.start : span.end] for span in spans]


def _letters_and_digits(values: list[str]) -> str:
    return "".join(filter(str.isalnum, html.unescape("".join(values))))


def check(data: bytes) -> None:
    choices = Choices(data)
    if choices.below(3) == 0:
        replaced(choices.text(_JUNK, 60))
        return
    text = "\n\n".join(choices.one_of(_PARAGRAPHS) for _ in range(1 + choices.below(3)))
    before = replaced(text)
    for _ in range(choices.below(3)):
        text = prefixed(text, choices.one_of(list(PREFIXES)))
    text = _coloured(choices, html.escape(text) if choices.below(3) == 0 else text)
    in_json = choices.below(3) == 0
    after = replaced(json.dumps({"output": text}) if in_json else text)
    if in_json:
        after = [json.loads(f'"{value}"') for value in after]
    found = _letters_and_digits([_COLOUR.sub("", value) for value in after])
    for value in before:
        assert _letters_and_digits([value]) in found, f"{value!r} is lost in {text!r}"
