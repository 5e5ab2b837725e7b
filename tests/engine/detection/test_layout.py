"""Values are found through what tools put around them, and that layout stays in sight."""

import base64
import html
import json
import random
import re

import pytest

from coatcheck import Engine, Passage
from coatcheck.analyzers.rules import Rule
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.reading import Reader
from coatcheck.detection.spellings import known_values
from coatcheck.engine import rule_providers
from coatcheck.limits import Limits
from fuzz import layout, tables
from tests.support.marked import AWS_KEY, GITHUB_KEY, PEM_BEGIN, PEM_BODY, PEM_END, RANDOM, check, unmarked
from tests.support.replies import user

KEY = [PEM_BEGIN, *(f"⟦{line}⟧" for line in PEM_BODY), PEM_END]


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("name", layout.PREFIXES)
@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"output": text}, ensure_ascii=False)])
def test_a_private_key_is_replaced_line_by_line(name, wrap):
    check(wrap(layout.prefixed("\n".join(KEY), name)), "SECRET")


@pytest.mark.parametrize(
    "marked",
    [
        "<file>\n00007| " + KEY[0] + "".join(f"\n{n:05}| {line}" for n, line in enumerate(KEY[1:], 8)),
        "4:" + KEY[0] + "".join(f"\n{n}-{line}" for n, line in enumerate(KEY[1:], 5)),
        "k.pem:4:" + KEY[0] + "".join(f"\nk.pem-{n}-{line}" for n, line in enumerate(KEY[1:], 5)),
        f"@@ -1,5 +1,5 @@\n {KEY[0]}\n {KEY[1]}\n-{KEY[2]}\n+{KEY[3]}\n {KEY[4]}\n {KEY[5]}",
        "".join(f"{n:6}\t+  # {line}\r\n" for n, line in enumerate(KEY, 998)),
        "".join(f"&gt; &gt; {line}\n" for line in KEY),
        "log: " + "".join(f"\\n{n}\\t{line}" for n, line in enumerate(KEY, 1)),
        "".join(f"\x1b[32m+\x1b[m\x1b[32m{line}\x1b[m\n" for line in KEY),
        "\n".join(KEY[2:]),
        "<br>\n".join([KEY[0], "⟦" + "<br>\n".join(PEM_BODY) + "⟧", KEY[-1]]),
        "".join(f"web-1  | {line}\n" for line in KEY),
        "".join(f"2027-01-02T03:04:0{n}.1234567Z {line}\n" for n, line in enumerate(KEY)),
        "".join(f"{n} {line}\n" for n, line in enumerate(KEY, 9)),
        "".join(f"L{n}: {line}\n" for n, line in enumerate(KEY, 9)),
    ],
)
def test_prefixes_may_be_mixed_nested_and_escaped(marked):
    check(marked, "SECRET")


@pytest.mark.parametrize(
    "marked",
    [
        f"found \x1b[31m⟦{GITHUB_KEY}⟧\x1b[0m and \x1b[1;33m⟦{AWS_KEY}⟧\x1b[0m",
        "from \x1b[36m⟦203.0.113.77⟧\x1b[0m card \x1b[1m⟦4012888888881881⟧\x1b[0m",
        '\x1b[34;1m"password"\x1b[0m: \x1b[0;32m"⟦Gr8vWindmill77⟧"\x1b[0m',
        f"\x1b[01;31m\x1b[K⟦{GITHUB_KEY[:4]}⟧\x1b[m\x1b[K⟦{GITHUB_KEY[4:]}⟧",
        '{"out": "\\u001b[38;5;208m⟦219-09-9999⟧\\u001b[0m"}',
        "b'\\x1b[1m⟦4012888888881881⟧\\x1b[0m' ^[[31m⟦219-09-9999⟧^[[0m \\033[2m⟦203.0.113.7⟧",
    ],
)
def test_colour_codes_are_seen_through(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "⟦+44 20 7946 0958⟧\n⟦+49 30 90182044⟧",
        "+name\n+⟦4012888888881881⟧\n+⟦+44 20 7946 0958⟧",
        "- Ana\n⟦+44 20 7946 0958⟧\n+1 from me too",
        "+⟦4012888888881881⟧",
        "⟦202-555-0173⟧\n⟦203-555-0174⟧",
        "⟦2001:db8::8a2e:370:7334⟧\n⟦2002:db8::8a2e:370:7335⟧",
        "⟦10:22:fb:9a:10:e4⟧\n⟦11:22:fb:9a:10:e4⟧",
        "id\taccount\tn\n1\t⟦88231907⟧\t1234567\n2\t⟦88231908⟧\t1234567",
        "account\tname\n⟦100001⟧\tAna\n⟦100002⟧\tBo",
        "Accounts:\n⟦100001⟧: Ana\n100002: Bo",
        "/home/⟦tamsin.orlov⟧/a.py:3:x = 1\n/home/⟦tamsin.orlov⟧/b.py:9:pwd = '⟦hunter22⟧'",
        "⟦ana.varga@kelp.example⟧:12:yes\n⟦bo@kelp.example⟧:13:no",
        "dob,name\n⟦1985-03-14⟧ 00:00:00 UTC,Ana\n⟦1990-01-02⟧ 00:00:00 UTC,Bo",
        "seen      account   n\n03:04:05  ⟦88231907⟧  1234567\n03:04:06  ⟦88231908⟧  1",
        "03:04:05 INFO password: ⟦hunter22⟧\n03:04:06 INFO db.password - ⟦hunter23⟧",
        "Jan  2 03:04:05 ⟦203.0.113.7⟧ app[31]: up\nJan  2 03:04:06 ⟦203.0.113.8⟧ app[31]: up",
        "db.password:⟦hunter22⟧\ndb.password:⟦hunter23⟧",
    ],
)
def test_what_only_looks_like_a_prefix_is_still_read(marked):
    check(marked)


def test_rules_see_numbers_that_were_taken_for_line_numbers():
    engine = Engine(Analysis(rule_providers([Rule("BADGE", r"\b7\d{5}\b")])))
    check("⟦700001⟧: Ana\n⟦700002⟧: Bo", "BADGE", engine)


def test_numbered_json_is_read_as_json():
    document = {"columns": ["dob", "n"], "rows": [["⟦1985-03-14⟧", "2020-01-02"]], "password": '⟦a\\"b c⟧'}
    check(layout.prefixed(json.dumps(document, indent=1, ensure_ascii=False), "cat -n"))


@pytest.mark.parametrize(
    ("marked", "type_"),
    [
        ("My IBAN is ⟦GB82 WEST 1234⟧\n⟦5698 7654 32⟧.", "IBAN_CODE"),
        ("> send it to ⟦GB82⟧\n> ⟦WEST 1234 5698 7654 32⟧ today", "IBAN_CODE"),
        ("pay into ⟦DE8937040044⟧\r\n⟦0532013000⟧", "IBAN_CODE"),
        ("I paid with ⟦4012 8888⟧\n    ⟦8888 1881⟧ last week", "CREDIT_CARD"),
        ("you can ring me on ⟦+44 20 7946⟧\n⟦0958⟧, thanks", "PHONE_NUMBER"),
        ("her number is ⟦219-09-⟧\n⟦9999⟧.", "NATIONAL_ID"),
        ("write to ⟦ana.varga@⟧\n⟦kelp.example⟧ soon", "EMAIL_ADDRESS"),
        ("write to ⟦ana.varga@ke⟧=\n⟦lp.example⟧ soon", "EMAIL_ADDRESS"),
        (f"use ⟦{GITHUB_KEY[:25]}⟧\n⟦{GITHUB_KEY[25:]}⟧ for now", "SECRET"),
        (f"deploy --with ⟦{GITHUB_KEY[:12]}⟧\\\n⟦{GITHUB_KEY[12:]}⟧", "SECRET"),
        ("Caller: it is ⟦4012 8888⟧\nAgent: Mm-hm.\nCaller: uh ⟦8888 1881⟧", "CREDIT_CARD"),
        (
            "[00:41] Ana: my phone is ⟦four one five⟧,\n[00:43] Bo: go on\n[00:44] Ana: ⟦five five five⟧\n"
            "[00:46] Bo: yes\n[00:47] Ana: ⟦oh one three two⟧.",
            "PHONE_NUMBER",
        ),
    ],
)
def test_a_value_that_is_cut_in_two_is_replaced_piece_by_piece(marked, type_):
    check(marked, type_)


@pytest.mark.parametrize(
    "marked",
    [
        "1. Call ⟦202-555-0173⟧\n2. Wait",
        "Account: ⟦12345678⟧\n12 High Street",
        "Mail ⟦ana@kelp.example⟧.\nthanks",
        "Phone: ⟦555 0173⟧\nRoom: 4471",
        "4012 8888\n8888 1881\n1234 5678",
        f"A=⟦{GITHUB_KEY}⟧\nB2B_MODE=1\ns3bucket",
        "ssn: ⟦219099999⟧\n3 items left",
    ],
)
def test_the_next_line_is_not_swallowed(marked):
    check(marked)


@pytest.mark.parametrize(
    ("marked", "type_"),
    [
        (f"state=⟦{b64('ana.varga@kelp.example')}⟧&x=1", "EMAIL_ADDRESS"),
        (f"echo ⟦{b64(json.dumps({'ssn': '219099999'}))}⟧ | base64 -d", "NATIONAL_ID"),
        (f"user_data: ⟦{b64(b64('export DB_PASSWORD=hunter22'))}⟧", "SECRET"),
        (
            "\n".join(
                f"⟦{x}⟧" for x in base64.encodebytes(b"a" * 50 + b" ana@kelp.example " * 4).decode().split()
            ),
            None,
        ),
        (f"motd: {b64('Welcome to the build server, enjoy')} and {b64('{}' * 20)}", None),
    ],
)
def test_base64_is_replaced_whole_if_it_holds_a_value(marked, type_):
    check(marked, type_)


@pytest.mark.parametrize(
    "marked",
    [
        "\x1b[1m⟦Ilse⟧\x1b[0m ⟦Varga⟧ left",
        "> ask ⟦Ilse⟧\n> ⟦Varga⟧",
        json.dumps({"out": "1\tno. \x1b[31m⟦8823⟧\x1b[m⟦1907⟧"}, ensure_ascii=False),
        "it was no. ⟦8823⟧\n  ⟦1907⟧.",
        "to ⟦ilse\nvarga⟧",
        f"⟦{b64('a letter to Ilse Varga')}⟧",
    ],
)
def test_known_values_are_searched_for_through_layout(marked):
    known = known_values({"Ilse Varga": "PERSON", "8823 1907": "ACCOUNT_NUMBER"})
    text = unmarked(marked)
    for hit in reversed(Reader((), (), Limits()).search(Passage(text), lambda text, _: known.find(text))):
        text = f"{text[: hit.start]}⟦{text[hit.start : hit.end]}⟧{text[hit.end :]}"
    assert text == marked


def test_a_piece_of_a_value_is_not_replaced_elsewhere():
    check("⟦ana@kelp.⟧\x1b[31m⟦com⟧\x1b[0m is a com address")


def test_a_long_text_gives_what_its_lines_give():
    check(layout.prefixed("\n".join([*KEY, html.escape(f'id = "{RANDOM}"')] * 300), "cat -n"))


def test_the_model_sees_line_numbers_but_no_key(start, default_engine, model, probe):
    text = layout.prefixed(unmarked("\n".join(KEY)), "cat -n")
    seen = []
    model.then(lambda request: seen.append(request["messages"][-1]["content"]) or seen[0])
    reply = start(engine=default_engine).chat.completions.create(model="m", messages=user(text))
    assert reply.choices[0].message.content == text
    assert re.findall(r"(\d)\tSECRET_", seen[0]) == ["2", "3", "4", "5"]
    probe.assert_model_never_saw(*PEM_BODY)


@pytest.mark.parametrize("target", [layout, tables])
def test_the_fuzz_targets_hold_on_seeded_inputs(target):
    seeded = random.Random(7)
    for _ in range(600):
        target.check(seeded.randbytes(120))
