"""Originals as the vault stores them. A field that a later release adds at the end is passed over."""

from collections.abc import Iterable, Sequence
from typing import Any

from coatcheck.tokens.shape import Original

_FIELDS = ("token", "value", "number", "leads", "escapes", "traits")


def rows_of(originals: Iterable[Original]) -> list[list[Any]]:
    return [[o.token, o.value, o.number, o.leads, *_later_fields(o)] for o in originals]


def _later_fields(original: Original) -> list[Any]:
    if original.traits:
        return [original.escapes, original.traits]
    return [original.escapes] if original.escapes else []


def originals_of(rows: Iterable[Sequence[Any]]) -> list[Original]:
    return [Original(**dict(zip(_FIELDS, row, strict=False))) for row in rows]
