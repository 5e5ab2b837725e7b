import copy
import json
import re
import string
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import coatcheck
from coatcheck import Evidence, InvalidInputError, LimitError, Limits, Passage, SessionClosedError, Span
from coatcheck.testing import Probe
from coatcheck.tokens.ledger import Ledger
from tests.support.analyzers import (
    AWKWARD_NAME,
    CARD,
    KEY,
    MAIL,
    NAME,
    Answers,
    Words,
    engine_of,
    fixed_names_engine,
)

ENGINE = fixed_names_engine()
TRICKY = [
    NAME,
    AWKWARD_NAME,
    MAIL,
    CARD,
    "%40",
    "&amp;",
    "\\u00e9",
    "\u200b",
    "e\u0301",
    "\ud83d",
    "PERSON_",
    "_",
    "\\",
    '"',
]
texts = st.lists(st.text(st.characters(), max_size=8) | st.sampled_from(TRICKY), max_size=12).map("".join)
trees = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(4012888888881881) | st.floats(-1e9, 1e9) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


@pytest.fixture
def session():
    with ENGINE.session() as session:
        yield session


@given(texts | trees.map(json.dumps))
def test_tokenize_then_restore_is_the_identity_on_any_text(text):
    with ENGINE.session() as session:
        tokenized = session.tokenize(text)
        assert session.restore(tokenized) == text
        assert NAME not in tokenized


@given(st.data(), st.text(st.characters(), min_size=1))
def test_any_spans_of_any_text_come_back_exactly(data, text):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = data.draw(st.lists(st.tuples(ends, st.sampled_from(["PERSON", "A", "A_A"])), max_size=6))
    with ENGINE.session() as session:
        assert session.restore(session.tokenize(text, [(*ends, type_) for ends, type_ in spans])) == text


@given(trees)
def test_trees_come_back_exactly_and_are_never_changed(tree):
    before = copy.deepcopy(tree)
    with ENGINE.session() as session:
        tokenized = session.tokenize([tree])
        assert session.restore(tokenized) == [tree] == [before]
        assert NAME not in json.dumps(tokenized)


@given(trees)
def test_json_stays_valid_when_tokenized(tree):
    with ENGINE.session() as session:
        tokenized = session.tokenize_json(json.dumps({"inner": json.dumps([tree])}))
    assert len(json.loads(json.loads(tokenized)["inner"])) == 1
    assert NAME not in tokenized


def test_a_token_is_its_type_and_eight_letters_and_digits(session):
    assert re.fullmatch(r"PERSON_[a-z0-9]{8}", session.tokenize(NAME))


def test_tokens_stay_the_same_from_release_to_release():
    """They end up in users' embedding indexes."""
    with ENGINE.session("caller", caller="key:app") as session:
        assert session.tokenize(MAIL) == "EMAIL_ADDRESS_emlatv2f"


def test_colliding_hashes_and_digit_suffixes_are_passed_over(monkeypatch):
    def number(suffix):
        return sum(
            (string.ascii_lowercase + string.digits).index(c) * 36**n for n, c in enumerate(suffix[::-1])
        )

    numbers = map(number, ["12345678", "aaaaaaaa", "aaaaaaaa", "bbbbbbbb"])
    monkeypatch.setattr(Ledger, "_numbers", lambda *_: numbers)
    with ENGINE.session() as session:
        assert session.tokenize(f"{NAME} {MAIL}") == "PERSON_aaaaaaaa EMAIL_ADDRESS_bbbbbbbb"


def test_a_token_restores_in_no_other_session_and_is_not_tokenized_again():
    with ENGINE.session("same") as first, ENGINE.session("same") as second:
        token = first.tokenize(NAME)
        assert second.restore(token) == token
    greedy = engine_of(Answers(lambda text: [Evidence(0, len(text), "PERSON")]))
    with greedy.session() as session:
        assert session.tokenize(token) == token
        assert token in session.tokenize(f"ID{token}2026")
        assert re.fullmatch(rf"PERSON_\w{{8}}, {token}", session.tokenize(f"Ann, {token}"))


@pytest.mark.parametrize("password", ["SUPER_SECRET_passw0rd", "SECRET_passw0rd123"])
def test_a_value_that_only_resembles_a_token_is_protected_whole(password):
    with engine_of(Words({password: "SECRET"})).session() as session:
        assert session.redact(f"use {password}") == "use [SECRET]"


def test_some_types_can_be_restored_and_redaction_is_final(session):
    tokenized = session.tokenize({"who": NAME, "to": [MAIL]})
    assert session.restore(tokenized, ["EMAIL_ADDRESS"]) == {"who": tokenized["who"], "to": [MAIL]}
    assert session.redact({MAIL: 1, "a@b.example": NAME}) == {
        "[EMAIL_ADDRESS]": 1,
        "[EMAIL_ADDRESS] 2": "[PERSON]",
    }


def test_a_key_gives_its_value_away(session):
    tree = {"dob": "1984-03-07", "created": "1984-03-08", "password": ["hunter2!x"]}
    assert session.redact(tree) == {
        "dob": "[DATE_OF_BIRTH]",
        "created": "1984-03-08",
        "password": ["[SECRET]"],
    }
    assert [(passage.key, spans[0].type) for passage, spans in session.analyze_tree(tree)] == [
        ("dob", "DATE_OF_BIRTH"),
        ("password", "SECRET"),
    ]


def test_a_vague_key_takes_its_meaning_from_the_one_around_it(session):
    tree = {"passport": {"number": "X4417093"}, "order": {"number": "X4417094"}}
    redacted = {"passport": {"number": "[NATIONAL_ID]"}, "order": {"number": "X4417094"}}
    with ENGINE.session() as other:
        assert json.loads(other.redact(json.dumps(tree))) == session.redact(tree) == redacted


@pytest.mark.parametrize(
    ("tree", "type_"),
    [
        (
            {"env": [{"name": "MODE", "value": "s3cretPw8"}, {"name": "DB_PASSWORD", "value": "s3cretPw9"}]},
            "SECRET",
        ),
        ({"label": "Date of birth", "type": "date", "value": "1987-03-14"}, "DATE_OF_BIRTH"),
        ([{"value": "s3cretPw8", "name": "MODE"}, {"value": "s3cretPw9", "name": "DB_PASSWORD"}], "SECRET"),
        ({"Value": 's3cr"etPw9', "Type": "SecureString", "Version": 3, "Name": "/prod/password"}, "SECRET"),
        ({"password": {"type": "string", "value": "s3cretPw9"}}, "SECRET"),
        ({"passport": {"value": "X4417093", "type": "string"}}, "NATIONAL_ID"),
        ({"password": {"S": "s3cretPw9"}}, "SECRET"),
        ({"columns": ["day", "note", "dob"], "rows": [["1987-03-13", None, "1987-03-14"]]}, "DATE_OF_BIRTH"),
        ({"values": [["id", "account number"], [88231906, 88231907]]}, "ACCOUNT_NUMBER"),
        (["     1\tid,dob\n     2\t7,1987-03-14\n"], "DATE_OF_BIRTH"),
    ],
)
def test_a_label_beside_or_above_a_value_gives_it_away(tree, type_):
    for form in (tree, json.dumps(tree)):
        with ENGINE.session() as session:
            assert re.findall(r"\[([A-Z_]+)\]", json.dumps(session.redact(form))) == [type_]


@pytest.mark.parametrize(
    ("value", "type_", "elsewhere", "expected"),
    [
        (
            "Ilse Varga",
            "PERSON",
            "ILSE-VARGA.PDF /ilse_varga?q=Ilse+Varga",
            "[PERSON].PDF /[PERSON]?q=[PERSON]",
        ),
        ("Mark Quennell", "PERSON", "Mark the Quennell deal, quennell", "Mark the [PERSON] deal, quennell"),
        ("First Name", "PERSON", '{"first_name": 1}', '{"first_name": 1}'),
        ("8823 1907", "ACCOUNT_NUMBER", "88231907 8823-1907", "[ACCOUNT_NUMBER] [ACCOUNT_NUMBER]"),
        ("Tulip-Gate7", "SECRET", "Tulip-Gate7 tulip gate7", "[SECRET] tulip gate7"),
        ("test", "SECRET", "src/test/", "src/test/"),
        ("100", "CREDIT_CARD", "$100", "$100"),
    ],
)
def test_other_spellings_of_a_value_are_found_but_not_ordinary_words(value, type_, elsewhere, expected):
    with engine_of(Words({})).session() as session:
        session.tokenize(value, [(0, len(value), type_)])
        assert session.redact(elsewhere) == expected


def cycle():
    tree = []
    tree.append({"again": tree})
    return tree


@pytest.mark.parametrize("tree", [cycle(), {1: "a"}, {"a": {1, 2}}, [b"bytes"], [float("nan")]])
@pytest.mark.parametrize("method", ["tokenize", "redact", "restore", "analyze_tree"])
def test_what_json_cannot_hold_is_refused(session, tree, method):
    with pytest.raises(InvalidInputError):
        getattr(session, method)(tree)


@pytest.mark.parametrize(
    "span", [(0, 9, "A"), (2, 2, "A"), (-1, 2, "A"), (0, 1, "lower"), (0, 1, "A", 2.0), (0, 1)]
)
def test_own_spans_are_checked(session, span):
    with pytest.raises(InvalidInputError):
        session.tokenize("abc", [span])


@pytest.mark.parametrize(
    "value", ["x" * 101, [[[["a"]]]], "[[[[1]]]]", json.dumps([["[[1]]"]]), "Ann Ann Ann"]
)
def test_limits_refuse(value):
    engine = engine_of(Words({"Ann": "PERSON"}), limits=Limits(characters=100, nesting=3, spans=2))
    with engine.session() as session, pytest.raises(LimitError):
        session.tokenize(value)


def only_after_mr(text):
    return [Evidence(*match.span(1), "PERSON") for match in re.finditer(r"Mr (\w+)", text)]


@pytest.mark.parametrize(
    ("found", "elsewhere", "expected"),
    [
        ("Mr Vask", "Vask, Vaskin, aVask, Vask_cv.pdf", "[PERSON], Vaskin, aVask, [PERSON]_cv.pdf"),
        ("Mr J", "J is a letter", "J is a letter"),
        ("Mr 李明", "请李明来", "请[PERSON]来"),
        ("Mr José", "Jos%C3%A9 Jose\u0301", "[PERSON] [PERSON]"),
        ("Mr José", '{"a": "x\\nJos\\u00e9"}', '{"a": "x\\n[PERSON]"}'),
        ("Mr 1234", "1234, 1234.50, 0.1234", "[PERSON], 1234.50, 0.1234"),
        ("Mr string", '{"type": "string"}', '{"type": "string"}'),
        ("Mr lark", '{"syntax": "lark", "by": "lark"}', '{"syntax": "[PERSON]", "by": "[PERSON]"}'),
    ],
)
def test_a_value_found_anywhere_is_replaced_everywhere(found, elsewhere, expected):
    with engine_of(Answers(only_after_mr)).session() as session:
        assert session.redact([elsewhere, found]) == [expected, "Mr [PERSON]"]


def test_what_is_replaced_in_a_cached_text_follows_each_requests_own_values():
    engine, text = engine_of(Answers(only_after_mr)), '{"a": "Vask\\nLund"}'
    for found, expected in [
        ("Vask", "[PERSON]\nLund"),
        ("Lund", "Vask\n[PERSON]"),
        ("Berg", "Vask\nLund"),
    ] * 2:
        with engine.session() as session:
            assert json.loads(session.redact([text, f"Mr {found}"])[0]) == {"a": expected}


def test_a_value_keeps_its_first_type():
    engine = engine_of(
        Answers(lambda text: [Evidence(2, 6, "CREDIT_CARD" if "a" in text else "PHONE_NUMBER")])
    )
    with engine.session() as session:
        first, second = session.tokenize(["a 1234", "b 1234"])
    assert first[2:] == second[2:]
    assert first.startswith("a CREDIT_CARD_")


def test_allowed_values_pass_in_any_case_but_not_within_others():
    engine = engine_of(Words({"Ann": "PERSON", "Lee": "PERSON"}), allow=["ann lee"])
    with engine.session() as session:
        assert session.redact("Ann Lee and Joann Lee") == "Ann Lee and Joann [PERSON]"


def test_the_cache_is_per_caller_and_changes_no_result():
    words = Words({"Ann": "PERSON"})
    engine = engine_of(words)
    results = []
    for caller in ("a", "a", "b"):
        with engine.session(caller=caller) as session:
            results.append(session.analyze("To Ann"))
    assert results == [[Span(3, 6, "PERSON", 0.9, ("p0",))]] * 3
    assert len(words.seen) == 2


def test_an_edited_text_pays_only_for_the_changed_paragraph():
    words = Words({"Ann": "PERSON"}, by_paragraph=True)
    paragraphs = [f"{n} Ann {'x' * 200}" for n in range(3)]
    with engine_of(words).session() as session:
        session.analyze("\n\n".join(paragraphs))
        edited = "\n\n".join([paragraphs[0], "Regards,", paragraphs[1], paragraphs[2]])
        assert [edited[span.start : span.end] for span in session.analyze(edited)] == ["Ann"] * 3
    assert words.seen[3:] == [Passage(f"Regards,\n\n{paragraphs[1]}")]


def test_one_session_serves_many_threads(session):
    mails = [f"user{n % 50}@mail.example" for n in range(400)]
    with ThreadPoolExecutor(8) as pool:
        tokens = list(pool.map(session.tokenize, mails))
        assert list(pool.map(session.restore, tokens)) == mails
    assert len(set(tokens)) == 50


def test_a_closed_session_does_nothing():
    probe = Probe()
    with pytest.raises(ZeroDivisionError), ENGINE.session(observer=probe.observe) as session:
        token = session.tokenize(NAME)
        _ = 1 / 0
    probe.assert_no_open_sessions()
    for method in (session.tokenize, session.restore, session.redact, session.analyze):
        with pytest.raises(SessionClosedError):
            method(token)


def test_no_repr_shows_a_value(session):
    tokenizer = ENGINE.tokenizer()
    scan = tokenizer.look_up([Passage(NAME)])
    shown = [session, ENGINE, scan, scan.passages, tokenizer.tokenize(scan, "model"), tokenizer.originals()]
    assert "Marisol" not in repr(shown)
    assert KEY not in repr(shown)


def test_every_exported_name_exists():
    assert all(hasattr(coatcheck, name) for name in coatcheck.__all__)
