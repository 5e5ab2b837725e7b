"""Puts originals into a tool's arguments, which stay valid JSON whatever the values hold."""

from collections.abc import Mapping

from coatcheck.schemas.places import FieldFinder
from coatcheck.text.edits import apply_edits
from coatcheck.text.json_leaves import DEFAULT_NESTING, escape, leaves
from coatcheck.tokens.restorer import Restorable, Restored, Restorer
from coatcheck.tokens.shape import SUFFIX_LENGTH, Original


def disclose(
    arguments: str,
    originals: Mapping[str, Original],
    schema: object = None,
    *,
    is_json: bool = True,
    nesting: int = DEFAULT_NESTING,
) -> str:
    """Restores the given originals, by suffix, and changes nothing else. Custom tools take any text."""
    edits = restore_document(arguments, Restorable(originals), schema, is_json=is_json, nesting=nesting)
    return applied(arguments, edits)


def applied(text: str, edits: list[Restored]) -> str:
    """Raises if one of the values does not fit its field."""
    for restored in edits:
        restored.require_fit()
    return apply_edits(text, [restored.edit for restored in edits])


def restore_document(
    text: str, restorable: Restorable, schema: object = None, *, is_json: bool, nesting: int
) -> list[Restored]:
    """The edits to a text that is at hand whole. If it is JSON, each of its strings is restored by itself.

    A value that does not fit its field is only marked, since it may be one that is withheld anyway.
    """
    if not restorable.by_suffix:
        return []
    edits: list[Restored] = []
    fields, read = FieldFinder(schema), 0
    for leaf in leaves(text, "", nesting):
        if len(leaf.text) < SUFFIX_LENGTH:
            continue
        restorer = Restorer(restorable, least_depth=int(is_json and not leaf.depth))
        restorer.feed(leaf.text, last=True)
        for inner in restorer.edits:
            start, end = leaf.source_offset(inner.start), leaf.source_offset(inner.end)
            spelled = escape(inner.text, leaf.depth)
            restored = inner._replace(start=start, end=end, text=spelled, depth=leaf.depth + inner.depth)
            if leaf.depth == 1 and inner.end - inner.start == len(leaf.text):
                fields.add(text[read:start])
                read = start
                if field := fields.field():
                    restored = restorable.in_field(restored, field)
            edits.append(restored)
    return edits
