"""Short prompts through the default engine, with the tagger, the patterns and the public figures together."""

import json

import pytest

from coatcheck import Engine
from coatcheck.detection.hits import Hit
from coatcheck.detection.modules import without_modules


@pytest.fixture(scope="module")
def engine():
    return Engine()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("ship to Rosalind Achterberg", "Rosalind Achterberg"),
        ("hi its haruto mori here, my parcel is late", "haruto mori"),
        ("Call Ju-won tomorrow.", "Ju-won"),
        ("Send it to Mei-ling Ts'ao today.", "Mei-ling Ts'ao"),
        ("Visit us at Marlow Road.", "Marlow Road"),
        ("-rw-r--r-- 48211 payslip_Henrietta_Vasquez_2026.pdf", "Henrietta_Vasquez"),
        ("See Annual_Report_2026.pdf and CV-Tobias-Renner.docx", "Tobias-Renner"),
        ('{"name": [{"use": "official", "family": "Honeycutt"}]}', "Honeycutt"),
        ("Socrates called about his refund.", "Socrates"),
        ("Patient: Stalin, ward 4", "Stalin"),
        ("C:\\Users\\tamsin.orlov\\report.xlsx", "tamsin.orlov"),
    ],
)
def test_a_name_is_masked_whole(engine, text, value):
    assert [text[span.start : span.end] for span in engine.session().analyze(text)] == [value]


@pytest.mark.parametrize(
    "text",
    [
        "Doc about the new pricing",
        "Why does Hamlet delay?",
        "Se inicia Paclitaxel y se coloca sonda de Foley.",
        "- Unit Price: ______",
        "Domani ci sarà il sole?",
        "Explain the business model of Palantir.",
        "| Lot Number | B27C91D40 |",
        "The Borrower grants to Lender a mortgage on the land.",
        "Из числа 72 вычли 15 и получили 57.",
        'const colors = {\n  blue: "#5B8DEF",\n  green: "#27C281",\n};',
        "Edit applied successfully.",
        "Output token budget for this wait call. Defaults to 10000 tokens.",
        '"os": [\n  "darwin"\n],',
    ],
)
def test_ordinary_words_stay(engine, text):
    assert engine.session().redact(text) == text


@pytest.mark.parametrize("before", ["IBAN ", "Pay to IBAN ", "Iban ", "Bitte an IBAN: "])
def test_a_label_that_is_also_a_name_stays_before_its_value(default_engine, before):
    with default_engine.session() as session:
        assert session.redact(f"{before}DE89 3704 0044 0532 0130 00") == f"{before}[IBAN_CODE]"


PYTHON = '"""HTTP Client for asyncio."""\n\nimport asyncio\n\nlock = asyncio.Lock()\n'
PACKAGE = {"scripts": {"clean": "rimraf ./dist ./coverage"}, "devDependencies": {"rimraf": "^6.0.1"}}


@pytest.mark.parametrize(
    "code",
    [
        PYTHON,
        json.dumps({"output": PYTHON}),
        "".join(f"{number:6}\t{line}" for number, line in enumerate(PYTHON.splitlines(True), 1)),
        json.dumps(PACKAGE),
        '"cookie-password": "^1.2.1",',
        "pass => $self->{+PASS},",
    ],
)
def test_code_stays(engine, code):
    assert engine.session().analyze(code) == []


@pytest.mark.parametrize(
    ("text", "provider"),
    [
        ("import marisol\nand then write to her", "tagger"),
        (f"{PYTHON}# ask marisol", "tagger"),
        ("import marisol\nmarisol.run()", "rules"),
    ],
    ids=["an order in a chat", "beside another module", "found by a rule"],
)
def test_only_a_guess_at_an_imported_module_is_dropped(text, provider):
    start = text.index("marisol")
    hits = [Hit(start, start + len("marisol"), "PERSON", providers=(provider,))]
    assert without_modules(text, hits, {"rules"}) == hits


@pytest.mark.parametrize(
    "code",
    [
        "import marisol as m\nm.run()",
        "from marisol.core import run",
        'import { run } from "marisol/core";',
        "const run = require('marisol');",
        '{"marisol": "^2.1.0"}',
        json.dumps({"output": "import marisol\n\nmarisol.run()"}),
    ],
)
def test_an_imported_module_is_no_person(code):
    start = code.index("marisol")
    assert (
        without_modules(code, [Hit(start, start + len("marisol"), "PERSON", providers=("tagger",))], set())
        == []
    )


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("db.internal:5432:shop:app:Vv93kkLm2\n*:*:*:postgres:hunter-22x\n", ["Vv93kkLm2", "hunter-22x"]),
        ("redis-cli -h cache -a m4ngoTree77 ping", ["m4ngoTree77"]),
        ("userPassword: {SSHA}Qm9vayBrZWVwZXIgc2FsdDEy", ["{SSHA}Qm9vayBrZWVwZXIgc2FsdDEy"]),
        (
            '{"dob": {"0": "1984-03-07", "1": "1985-03-07"}, "paid": {"0": "2026-01-05"}}',
            ["1984-03-07", "1985-03-07"],
        ),
        ('{"account_number": {"2025": 1250000}, "ports": "127.0.0.1:5432:5432"}', []),
    ],
)
def test_a_tools_own_format_gives_a_value_away(engine, text, values):
    assert [text[span.start : span.end] for span in engine.session().analyze(text)] == values
