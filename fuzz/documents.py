"""JSON in a string: tokenizing and disclosing keep it valid, change nothing else, and undo each other."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from coatcheck import Passage, Session
from coatcheck.disclosure import disclose
from coatcheck.tokens.shape import Original, whole_of
from fuzz import planted
from fuzz.choices import Choices

_ENGINE = planted.engine()
_WORDS = [*planted.VALUES, *planted.VALUES, *planted.AWKWARD, "PERSON_zzzzzzzz", "PERSON_", "EMAIL_"]
_CARD = "4012888888881881"
_SCALARS = ["0", "true", "null", "12.50", "-1E+400", "9" * 30, _CARD, f"-{_CARD}.50"]
_OPENS_LIKE_JSON = re.compile(r'\s*[{\["].*_[a-z0-9]{8}', re.DOTALL)
_NESTED = object()
_SPACES = ["", "", " ", "\r\n\t"]
_NUMERIC = {"type": ["number", "string"], "additionalProperties": {"$ref": "#"}, "items": {"$ref": "#"}}


class _Number(str):
    """As it was spelled."""


def _string(choices: Choices, text: str) -> str:
    style = choices.below(4)
    if style == 3:
        units = text.encode("utf-16-be", "surrogatepass").hex().upper()
        return '"' + re.sub("(....)", r"\\u\1", units) + '"'
    spelled = json.dumps(text, ensure_ascii=style > 0)
    return spelled.replace("/", "\\/") if style == 2 else spelled


def _document(choices: Choices, room: int, kinds: str = "sson[{j") -> str:
    kind, space = choices.one_of(kinds if room else "sn"), choices.one_of(_SPACES)
    if kind == "n":
        return choices.one_of(_SCALARS)
    if kind == "j":
        return _string(choices, _document(choices, room - 1, "[{s"))
    if kind not in "[{":
        return _string(choices, choices.text(_WORDS, 5))
    items = [_document(choices, room - 1) for _ in range(choices.below(4))]
    if kind == "{":
        items = [f"{_string(choices, choices.text(_WORDS, 2))}{space}:{item}" for item in items]
    return f"{space}{kind}{space}{f',{space}'.join(items)}{']' if kind == '[' else '}'}{space}"


def _parse(text: str) -> Any:
    """An object becomes a tuple of pairs, so that order and repeated keys count."""
    return json.loads(text, object_pairs_hook=tuple, parse_int=_Number, parse_float=_Number)


def _atoms(node: Any) -> Iterator[object]:
    """Structure and decoded values, through JSON inside strings."""
    if isinstance(node, list | tuple):
        yield type(node), len(node)
        for item in node:
            if isinstance(node, tuple):
                yield item[0]
            yield from _atoms(item[1] if isinstance(node, tuple) else item)
    elif type(node) is str and _is_document(node):
        yield _NESTED
        yield from _atoms(_parse(node))
    else:
        yield node


def _is_document(text: str) -> bool:
    try:
        return isinstance(parsed := _parse(text), list | tuple) or type(parsed) is str
    except ValueError:
        return False


def _holds_value(text: str) -> bool:
    """Digits may complete an escape or a token, and are then no part of a card number."""
    text = re.sub(r"(?:PERSON|ADDRESS|CARD)_[a-z0-9]{8}", " ", text)
    return any(value in text for value in planted.VALUES if value != _CARD or "\\" not in text)


def _put_back(atom: object, originals: Mapping[str, Original]) -> object:
    if isinstance(atom, str):
        # One token can begin with another.
        for original in sorted(originals.values(), key=lambda original: -len(original.token)):
            atom = atom.replace(original.token, original.value)
    return atom


def check(data: bytes) -> None:
    choices = Choices(data)
    broken = choices.below(4) == 3
    text = _document(choices, 4, "[{{s")
    if broken:
        text = choices.one_of(_WORDS).join(choices.cut(text))[choices.below(2) :]
    tokenizer = _ENGINE.tokenizer("fuzz")
    with Session(tokenizer) as session:
        [result] = tokenizer.tokenize(tokenizer.look_up([Passage(text)]), "model")
        originals = session.originals()
        again = session.tokenize_json(result.text)
        assert session.restore(session.tokenize(text)) == text, "the library gave back another text"

    position, expected = 0, ""
    for hit, token in zip(result.hits, result.tokens, strict=True):
        assert position <= hit.start < hit.end
        expected += re.escape(text[position : hit.start]) + (rf'\\*"{token}\\*"' if hit.is_number else token)
        position = hit.end
    assert re.fullmatch(expected + re.escape(text[position:]), result.text), "something else changed"

    # A bare quote or line break inside what looks like a string of JSON comes back escaped.
    is_plain = all(json.dumps(o.value, ensure_ascii=False)[1:-1] == o.value for o in originals.values())
    if not _is_document(text):
        assert not _holds_value(result.text), "a value was left"
        if is_plain and not _is_document(result.text):
            assert disclose(result.text, originals, is_json=False) == text, "no round trip"
        return
    before, tokenized = list(_atoms(_parse(text))), list(_atoms(_parse(result.text)))
    if tokenized.count(_NESTED) > before.count(_NESTED):
        return  # a string became JSON, since what broke it was part of a value
    assert not any(_holds_value(atom) for atom in tokenized if isinstance(atom, str)), "a value was left"
    assert all(again.count(token) >= result.tokens.count(token) for token in result.tokens), (
        "a token was tokenized again"
    )
    assert [_put_back(atom, originals) for atom in tokenized] == before, "the meaning changed"

    # A part has the permission of its whole.
    permits = {whole_of(original.token): choices.below(4) < 3 for original in originals.values()}
    permitted = {suffix: one for suffix, one in originals.items() if permits[whole_of(one.token)]}
    disclosed = disclose(result.text, permitted, choices.one_of([None, _NUMERIC]))
    atoms = list(_atoms(_parse(disclosed)))
    if is_plain or not any(_OPENS_LIKE_JSON.match(atom) for atom in tokenized if isinstance(atom, str)):
        assert atoms == [_put_back(atom, permitted) for atom in tokenized], "disclosure"
    assert permitted or disclosed == result.text
