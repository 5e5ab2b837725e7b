import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck import SessionClosedError
from coatcheck.disclosure import disclose
from coatcheck.text.decoded import View
from tests.support.analyzers import AWKWARD_NAME, MAIL, Words, engine_of, fixed_names_engine

SESSION = fixed_names_engine().session("fixed")
PERSON, ADDRESS = SESSION.tokenize([AWKWARD_NAME, MAIL])
FRAGMENTS = [
    PERSON,
    ADDRESS,
    PERSON[:9],
    ADDRESS.lower(),
    ADDRESS.replace("_", "\\_"),
    *'P_e\\"[{ İ',
    '{"a": "',
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3)).map("".join), st.lists(st.integers(0, 200)))
def test_the_cuts_never_change_the_result(text, cuts):
    restorer, cuts = SESSION.restorer(), sorted(cuts)
    pieces = [restorer.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert "".join(pieces) + restorer.finish() == SESSION.restorer().feed(text, last=True)


def test_only_what_could_start_one_of_this_sessions_tokens_is_held_back():
    for text, shown in [
        ("Hi PERS", "Hi "),
        ("Hi, secret!", "Hi, secret!"),
        (ADDRESS, ""),
        (f"{ADDRESS}.", f"{MAIL}."),
    ]:
        assert SESSION.restorer().feed(text) == shown


def test_values_are_escaped_in_json_and_not_in_prose():
    def restored(text):
        return SESSION.restorer().feed(text, last=True)

    assert json.loads(restored(f' [{{"a\\"": "{PERSON}"}}]')) == [{'a"': AWKWARD_NAME}]
    assert json.loads(restored(f'<think>[a]</think>{{"a": "{PERSON}"}}')[18:]) == {"a": AWKWARD_NAME}
    assert restored(f'[see] "{PERSON}"') == f'[see] "{AWKWARD_NAME}"'
    assert restored(f'```json\n{{"a": 1}}\n``` {PERSON}').endswith(AWKWARD_NAME)


def test_a_secret_is_never_decoded_nor_escaped_twice():
    text = 'Use {"password": "a%40b\\"c-9"} here'
    with engine_of(Words({'a@b"c-9': "SECRET"})).session() as session:
        tokenized = session.tokenize_json(text)
        assert session.restorer().feed(tokenized, last=True) == text
        assert session.restorer().feed(tokenized.split('"')[3], last=True) == 'a%40b"c-9'


AWKWARD = ['ab"c\\d9!x', "Ab3\\/zz!9", "line\nbreak", "José"]
documents = st.recursive(
    st.none() | st.integers() | st.lists(st.sampled_from([*AWKWARD, " ", "x"]), max_size=3).map(" ".join),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.just("k"), inner)
        | st.lists(inner, min_size=1, max_size=2).map(json.dumps)
    ),
    max_leaves=6,
)
ENGINE = engine_of(Words(dict.fromkeys([View(value).text for value in AWKWARD], "SECRET")))


@given(st.lists(documents, max_size=3), st.booleans())
def test_the_three_ways_to_restore_agree(tree, ascii_only):
    text = json.dumps(tree, ensure_ascii=ascii_only)
    with ENGINE.session() as session:
        tokenized = session.tokenize_json(text)
        restorer = session.restorer()
        streamed = "".join(map(restorer.feed, tokenized)) + restorer.finish()
        assert session.restore(tokenized) == streamed == disclose(tokenized, session.originals())
        assert "\\u00e9" in text or streamed == text
        assert session.restore(session.tokenize(text)) == text


def test_both_ways_to_tokenize_give_a_value_one_token():
    text = json.dumps({"password": AWKWARD[0]})
    with ENGINE.session() as session:
        assert (
            session.tokenize(text)
            == session.tokenize_json(text)
            == f'{{"password": "{session.tokenize(AWKWARD[0])}"}}'
        )


def test_an_encoded_value_is_decoded_in_prose_however_it_is_restored():
    with fixed_names_engine().session() as session:
        token = session.tokenize("?to=ilse%40fernpost.example")[4:]
        assert session.restore(f"Mail {token}") == "Mail ilse@fernpost.example"
        assert session.restorer().feed(f"Mail {token}", last=True) == "Mail ilse@fernpost.example"


def test_a_restorer_ends_with_its_session():
    with fixed_names_engine().session() as session:
        token, restorer = session.tokenize(MAIL), session.restorer()
    with pytest.raises(SessionClosedError):
        restorer.feed(token)
