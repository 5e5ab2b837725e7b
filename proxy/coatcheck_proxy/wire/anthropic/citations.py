"""A citation's offsets point into a document of the request: for the client into its own, not the tokenized one."""

from collections.abc import Sequence
from typing import Any

from coatcheck.text.edits import OffsetMap
from coatcheck.text.undoing import way_back
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.anthropic.attachments import as_attached
from coatcheck_proxy.wire.anthropic.blocks import CITATION
from coatcheck_proxy.wire.parts import Text
from coatcheck_proxy.wire.rules import fields
from coatcheck_proxy.wire.walker import RequestWalker

_OFFSETS = ("start_char_index", "end_char_index")
_FIELDS = fields(CITATION)


def _cited(citation: object, documents: Sequence[Text | None]) -> Text | None:
    if not (isinstance(citation, dict) and all(type(citation.get(key)) is int for key in _OFFSETS)):
        return None
    index = citation.get("document_index")
    return documents[index] if isinstance(index, int) and 0 <= index < len(documents) else None


def read_citation(walker: RequestWalker, holder: Any, key: Any) -> None:
    """One that comes back as history. Its offsets move when its document is tokenized."""
    _FIELDS(walker, holder, key)
    if document := _cited(holder[key], walker.parts.documents):
        assert isinstance(document.anchors, list)
        document.anchors.extend((holder[key], offset) for offset in _OFFSETS)


class Citations:
    """Those of one reply."""

    def __init__(self, documents: Sequence[Text | None]) -> None:
        self._documents = documents
        self._ways_back: dict[Text, OffsetMap] = {}

    def point_back(self, holder: Json) -> None:
        """`holder` is a message, a block or a delta."""
        for block in _listed(holder.get("content")):
            self.point_back(block)
        for citation in (holder.get("citation"), *_listed(holder.get("citations"))):
            if citation and (document := _cited(citation, self._documents)):
                if document not in self._ways_back:
                    self._ways_back[document] = way_back(document.edits)
                for key in _OFFSETS:
                    citation[key] = self._ways_back[document].moved(citation[key])
                source, _ = document.slots[0]
                as_attached(citation, source)


def _listed(items: object) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
