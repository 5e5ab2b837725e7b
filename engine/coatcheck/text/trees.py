"""Copies JSON-like trees, changing their strings, keys and numbers."""

import math
from collections.abc import Callable
from typing import Any

from coatcheck.errors import InvalidInputError
from coatcheck.spans import Passage
from coatcheck.text.json_context import Keys
from coatcheck.text.json_leaves import too_deep

Change = Callable[[Passage, object], Any]
"""Given a leaf's text and the leaf itself, returns what stands in its place."""


def map_tree(tree: object, change: Change, nesting: int) -> Any:
    ancestors: set[int] = set()
    keys = Keys()

    def copy(node: object) -> Any:
        if node is None or isinstance(node, bool):
            keys.value()
            return node
        if isinstance(node, str):
            return change(Passage(node, keys.value(node)), node)
        if isinstance(node, int | float):
            if not (node.bit_length() < 14_000 if isinstance(node, int) else math.isfinite(node)):
                raise InvalidInputError("A tree cannot hold NaN, infinity or numbers of over 4,000 digits.")
            return change(Passage(str(node), keys.value()), node)
        if not isinstance(node, dict | list | tuple):
            raise InvalidInputError(f"A tree cannot hold a {type(node).__name__}: only what JSON can.")
        if id(node) in ancestors:
            raise InvalidInputError("The tree holds itself.")
        if len(ancestors) >= nesting:
            raise too_deep()
        ancestors.add(id(node))
        keys.enter(is_object=isinstance(node, dict))
        result: Any
        if isinstance(node, dict):
            result = {}
            for name, value in node.items():
                if not isinstance(name, str):
                    raise InvalidInputError(f"A tree's keys must be strings, not {type(name).__name__}.")
                changed = str(change(Passage(name, keys.key(name), True), name))
                if keys.lacks_name:
                    keys.look_ahead(node.items())
                # Redaction can make two keys alike, and neither value may be lost.
                result[f"{changed} {len(result) + 1}" if changed in result else changed] = copy(value)
        else:
            result = [copy(item) for item in node]
        keys.leave()
        ancestors.remove(id(node))
        return tuple(result) if isinstance(node, tuple) else result

    return copy(tree)
