import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.disclosure import disclose
from coatcheck.tokens.shape import Original
from tests.support.analyzers import Words, engine_of

TOKEN = "ACCOUNT_NUMBER_k3x9w2mb"


def held(value, number=False):
    return {"k3x9w2mb": Original(TOKEN, value, number)}


@given(st.text(st.characters()))
def test_arguments_stay_valid_whatever_the_value_holds(value):
    arguments = json.dumps({"a": f"<{TOKEN}>", TOKEN: 1, "nested": json.dumps({"b": TOKEN})})
    disclosed = json.loads(disclose(arguments, held(value)), object_pairs_hook=list)
    assert disclosed[:2] == [("a", f"<{value}>"), (value, 1)]
    assert json.loads(disclosed[2][1]) == {"b": value}


@pytest.mark.parametrize("text", ["a%40ba%40b", '["\\"a%40b"]', '["\\na%40b"]', '["a%40b"]'])
def test_encoded_values_go_back_as_they_came_into_the_same_place(text):
    with engine_of(Words({"a@b": "EMAIL_ADDRESS"})).session() as session:
        assert disclose(session.tokenize_json(text), session.originals(), is_json=False) == text


def test_everything_else_keeps_its_spelling():
    arguments = '{ "z":12.50, "a" : "\\u00e9 %s", "n": 123456789012345678901234567890}'
    assert disclose(arguments % TOKEN, held("x")) == arguments % "x"


def test_a_value_cannot_mend_broken_json_into_other_arguments():
    with pytest.raises(json.JSONDecodeError):
        json.loads(disclose(f'{{"to": "{TOKEN}', held('a", "admin": true}')))


@pytest.mark.parametrize(
    ("schema", "value", "number", "expected"),
    [
        ({"type": "integer"}, "12345678", True, 12345678),
        ({"type": "integer"}, "12345678", False, 12345678),
        ({"type": "string"}, "12345678", True, "12345678"),
        ({}, "12345678", True, "12345678"),
        ({"type": ["string", "number"]}, "12.5", True, 12.5),
        ({"type": ["string", "number"]}, "12.5", False, "12.5"),
        ({"anyOf": [{"$ref": "#/$defs/id"}, {"type": "null"}]}, "7", True, 7),
        ({"$ref": "#/$defs/loop"}, "7", True, "7"),
    ],
)
def test_a_number_goes_back_as_one_where_the_schema_asks(schema, value, number, expected):
    parameters = {
        "$defs": {"id": {"type": "integer"}, "loop": {"$ref": "#/$defs/loop"}},
        "properties": {"rows": {"items": {"properties": {"id": schema}}}, "id": {"type": "string"}},
    }
    arguments = json.dumps({"rows": [{"id": TOKEN}], "id": TOKEN})
    disclosed = disclose(arguments, held(value, number), parameters)
    assert json.loads(disclosed) == {"rows": [{"id": expected}], "id": value}
