"""Parts, spellings, forgiving and made-up words, through the library."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from coatcheck import NOTE, DoesNotFitError, admit_tokens
from coatcheck.schemas.admitting import without_tokens
from coatcheck.tokens.shape import may_hold_tokens
from tests.support.analyzers import KEY, MAIL, NAME, Words, engine_of

IBAN, SECRET = "DE89370400440532013000", "hunter2-Zq9"
SPELLINGS = [NAME.upper(), NAME.lower(), "Okonkwo-Hale, Marisol", "Marisol  Okonkwo-Hale"]
PEOPLE = [NAME, *SPELLINGS, "Chidi Okonkwo-Hale", "Okonkwo-Hale", "OKONKWO-HALE", "Marisol", "Ana McRae Ruiz"]
PHONES = ["+44 20 7946 0958", "(020) 7946-0958", "0044 (0)20 7946 0958", "+44 21 7946 0958"]
VALUES = dict.fromkeys(PEOPLE, "PERSON") | {
    MAIL: "EMAIL_ADDRESS",
    IBAN: "IBAN_CODE",
    "DE89 3704 0044 0532 0130 00": "IBAN_CODE",
    SECRET: "SECRET",
    "14 Larch Row, Leeds LS6 2QT": "STREET_ADDRESS",
    "03/04/1985": "DATE_OF_BIRTH",
    **dict.fromkeys(PHONES, "PHONE_NUMBER"),
}
ENGINE = engine_of(Words(VALUES), key=KEY)
SPOKEN = engine_of(Words(VALUES), key=KEY, names="pronounceable")


@pytest.fixture
def session():
    with ENGINE.session("fixed", relate=True) as opened:
        yield opened


def test_parts_restore_and_one_that_cannot_be_told_gives_the_whole(session):
    person, mail, home = session.tokenize([NAME, MAIL, "14 Larch Row, Leeds LS6 2QT"])
    assert session.restore(f"{person}_FIRST|{person}_last_name|{person}_FIRSTs|{person}_YEAR") == (
        f"Marisol|Okonkwo-Hale|Marisols|{NAME}"
    )
    assert (
        session.restore(f"{mail}_DOMAIN {home}_CITY {person}_report")
        == f"fernpost.example Leeds {NAME}_report"
    )
    assert session.restore(f"{person}_FIRST", types=["EMAIL_ADDRESS"]) == f"{person}_FIRST"


def test_spellings_share_a_suffix_and_each_restores_exactly(session):
    whole, *others = session.tokenize([NAME, *SPELLINGS])
    assert all(re.fullmatch(rf"{whole}_[A-Z]\d", other) for other in others)
    assert session.restore(others) == SPELLINGS
    plain, spaced = session.tokenize([IBAN, "DE89 3704 0044 0532 0130 00"])
    assert spaced.startswith(f"{plain}_")
    phone, *others = session.tokenize(PHONES)
    assert [other.startswith(phone) for other in others] == [True, True, False]


def test_a_surname_is_its_persons_part_while_only_one_person_fits(session):
    surname, whole = session.tokenize(f"Ms Okonkwo-Hale is {NAME}")[3:].split(" is ")
    assert surname == f"{whole}_LAST" and session.tokenize("Marisol") == f"{whole}_FIRST"
    assert session.tokenize("OKONKWO-HALE").startswith(f"{whole}_LAST_")
    session.tokenize("Chidi Okonkwo-Hale")
    assert re.fullmatch(r"PERSON_[a-z0-9]{8}", session.tokenize("Okonkwo-Hale"))


def test_sessions_of_one_scope_give_a_value_one_token_whatever_they_saw_before():
    with ENGINE.session("index") as first, ENGINE.session("index") as second:
        assert first.tokenize([NAME, NAME.upper()])[1] == second.tokenize(NAME.upper())


@pytest.mark.parametrize(
    "head",
    [
        *("", "email_address_", "EMAIL\\_ADDRESS\\_", "EMAIL%5FADDRESS%5F", "Email Address ", "EMAILADDRESS"),
        *("email_", "ADRESSE_E_MAIL_", "DIRECCIÓN_", "ПОЧТА_", "メールアドレス_", "PERSON_"),
    ],
)
def test_the_type_is_forgiven(session, head):
    suffix = session.tokenize(MAIL)[-8:]
    assert session.restore(f"To: {head}{suffix}.") == f"To: {MAIL}."
    assert session.restore(f"To: {head}{suffix[:-1]}.") == f"To: {head}{suffix[:-1]}."


def test_the_words_before_a_bare_suffix_stay(session):
    suffix = session.tokenize(NAME)[-8:]
    for before in ("report_", "the salesperson ", "请联系", "OK "):
        assert session.restore(before + suffix) == before + NAME


def test_a_sigil_is_forgiven_around_a_secret_alone(session):
    secret, person = session.tokenize([SECRET, NAME])
    assert session.restore(f"a=${secret} b=${{{secret}}} c=${person}") == f"a={SECRET} b={SECRET} c=${NAME}"


def test_a_field_gets_the_part_that_it_names_unless_the_value_was_one(session):
    person = session.tokenize(NAME)
    written = json.dumps({"first_name": person, "last_name": person, "name": person})
    assert json.loads(session.restore(written)) == {
        "first_name": "Marisol",
        "last_name": "Okonkwo-Hale",
        "name": NAME,
    }
    assert session.restore(f'{{"fname": "{person}", "l_name": "{person}", "fullname": "{person}"}}') == (
        f'{{"fname": "Marisol", "l_name": "Okonkwo-Hale", "fullname": "{NAME}"}}'
    )
    for source in (
        {"surname": "Ana McRae Ruiz"},
        "id,last_name\n7,Ana McRae Ruiz\n",
        "Last name: Ana McRae Ruiz",
    ):
        with ENGINE.session() as other:
            [token] = re.findall(r"PERSON_\w{8}", json.dumps(other.tokenize(source)))
            assert other.restore(f'{{"last_name": "{token}"}}') == '{"last_name": "Ana McRae Ruiz"}'


AROUND = [
    *' _$\\"s2{}\n',
    "${",
    "_first",
    "_LAST",
    "_Q7",
    "_name",
    "%5F",
    "PERSON",
    "ID_",
    '{"last_name": "',
    '"}',
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*VALUES, *AROUND, *AROUND]), max_size=8).map("".join), st.booleans())
@example(f"{NAME}_first.pdf ${SECRET} ${{{SECRET}}} {NAME.upper()}2", False)
def test_a_round_trip_is_exact_whatever_stands_around_a_value(text, spoken):
    with (SPOKEN if spoken else ENGINE).session("fixed", relate=True) as session:
        tokenized = session.tokenize(text)
        restorer = session.restorer()
        assert not any(value in tokenized for value in VALUES)
        assert (
            session.restore(tokenized) == "".join(map(restorer.feed, tokenized)) + restorer.finish() == text
        )


@settings(max_examples=300)
@given(st.data(), st.booleans())
def test_the_cuts_never_change_what_is_forgiven(data, spoken):
    with (SPOKEN if spoken else ENGINE).session("fixed", relate=True) as session:
        tokens = session.tokenize([NAME, NAME.upper(), MAIL, SECRET, "14 Larch Row, Leeds LS6 2QT"])
        heads = [
            "Person ",
            "personne_",
            "ИМЯ_",
            "人物_",
            "EMAIL&#95;ADDRESS&#95;",
            "address_",
            "_STREET",
            "\\_",
        ]
        pieces = [*tokens, *(token[-8:] for token in tokens), tokens[0].lower(), *heads, *AROUND]
        text = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=7)))
        restorer = session.restorer()
        assert "".join(map(restorer.feed, text)) + restorer.finish() == session.restore(text)


def test_each_word_of_a_name_becomes_a_made_up_word_in_its_own_case():
    with SPOKEN.session() as session:
        name, upper, surname, mail = session.tokenize([NAME, NAME.upper(), "Okonkwo-Hale", MAIL])
        first, last = name.split()
        assert re.fullmatch(r"[A-Z][a-z]{7}", first) and surname == last and upper == name.upper()
        assert mail.startswith("EMAIL_ADDRESS_")
        assert (
            session.restore(f"{last}, {first}'s, {first.lower()}@x") == "Okonkwo-Hale, Marisol's, marisol@x"
        )


DATED = {"properties": {"born": {"type": "string", "format": "date"}}}


def test_a_date_takes_its_order_from_the_text_or_does_not_fit():
    with ENGINE.session() as session, pytest.raises(DoesNotFitError, match="`born`"):
        session.restore({"born": session.tokenize("03/04/1985")}, schema=DATED)
    with ENGINE.session() as session:
        token = session.tokenize("DD/MM/YYYY: 03/04/1985").split()[1]
        assert session.restore({"born": token}, schema=DATED) == {"born": "1985-04-03"}


@pytest.mark.parametrize(
    ("description", "value", "expected"),
    [
        ("In E.164 format", PHONES[0], "+442079460958"),
        ("In E.164 format", PHONES[1], PHONES[1]),
        ("As YYYY-MM-DD", "03/04/1985", "03/04/1985"),
        ("Digits\n\n{maxLength: 11, pattern: ^\\d{3,11}$}", PHONES[1], "02079460958"),
    ],
)
def test_a_description_is_followed_where_the_value_allows_it(session, description, value, expected):
    schema = {"properties": {"x": {"type": "string", "description": description}}}
    assert session.restore(session.tokenize({"x": value}), schema=schema) == {"x": expected}


DATES = ["March 7th, 1979", "1979-03-07", "7 Mar 1979", "07.03.1979", "the 7th", "03/07/1979", "7 May 1979"]
BIRTHS = engine_of(Words(dict.fromkeys([*DATES, "7 mars 1979", "19790307"], "DATE_OF_BIRTH")))


def test_spellings_of_a_birth_date_share_a_suffix_where_the_day_is_certain():
    with BIRTHS.session() as session:
        first, *others = session.tokenize(DATES)
        assert [other.startswith(first) for other in others] == [True, True, True, False, False, False]
        assert session.restore([first, *others]) == DATES


@pytest.mark.parametrize(
    ("value", "field", "expected"),
    [
        (DATES[0], {"type": "string", "description": "As MM/DD/YYYY", "pattern": "^[0-9/]+$"}, "03/07/1979"),
        ("7 mars 1979", {"type": "string", "description": "dd-mm-yyyy"}, "07-03-1979"),
        (DATES[1], {"type": "integer", "description": "YYYYMMDD"}, 19790307),
        ("19790307", {"type": "integer"}, 19790307),
        (DATES[1], {"type": ["integer", "string"]}, DATES[1]),
    ],
)
def test_a_date_follows_the_template_in_a_description(value, field, expected):
    with BIRTHS.session() as session:
        restored = session.restore(session.tokenize({"x": value}), schema={"properties": {"x": field}})
    assert restored == {"x": expected}


@pytest.mark.parametrize("value", DATES[:4])
@pytest.mark.parametrize("kind", ["integer", "number"])
def test_a_date_is_no_age(value, kind):
    with BIRTHS.session() as session, pytest.raises(DoesNotFitError, match="`age`"):
        session.restore(session.tokenize({"age": value}), schema={"properties": {"age": {"type": kind}}})


def test_a_schema_is_loosened_only_where_it_forbids_a_token_and_that_can_be_undone():
    free = {
        "properties": {
            "a": {"type": "string"},
            "b": {"type": "integer", "enum": [1]},
            "format": {"type": "null"},
        }
    }
    assert admit_tokens(free) is free
    strict = {
        "$defs": {"n": {"type": "integer", "title": "N"}},
        "properties": {
            "a": {"anyOf": [{"type": "number"}, {"type": "null"}]},
            "b": {"items": {"maxLength": 5}},
        },
    }
    before = json.dumps(strict)
    loosened = admit_tokens(strict)
    assert json.dumps(loosened).count("pattern") == 3 and loosened["$defs"]["n"]["title"] == "N"
    assert json.dumps(strict) == before and without_tokens(loosened) == strict


def test_the_notes_examples_are_no_tokens():
    assert "_FIRST" in NOTE and not may_hold_tokens(NOTE)
