"""Where attachments sit in a Messages request, the blocks that take their place, and their citations."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.attachments import Attachment, newest_user_message, string_at
from coatcheck_proxy.wire.parts import Slot


class PagedSource(dict[str, Any]):
    """The text that stands in for a PDF. The provider cites its characters, and the client expects pages."""

    def __init__(self, text: str) -> None:
        super().__init__(type="text", media_type="text/plain", data=text)
        self.starts: list[int] = []
        """Where each page begins."""
        position = 0
        while (position := text.find(f"[Page {len(self.starts) + 1}]\n", position)) >= 0:
            self.starts.append(position)


def in_messages(body: Json, media: Sequence[Slot]) -> Iterator[Attachment]:
    found = {id(holder[key]) for holder, key in media}
    messages = body["messages"]
    newest = newest_user_message([_role(message) for message in messages])
    citations, documents = _page_citations(messages), 0
    for index, message in enumerate(messages):
        for holder, position in _places(message.get("content")):
            if id(holder[position]) in found:
                attachment = _attachment(holder, position, citations.get(documents, []))
                attachment.is_new, attachment.parts_after = index == newest, len(holder) - position - 1
                yield attachment
            documents += holder[position].get("type") == "document"


def as_attached(citation: Json, source: Json) -> None:
    """Turns a reply's citation of characters into one of pages, if its source stands in for a PDF."""
    if isinstance(source, PagedSource) and source.starts and citation.get("type") == "char_location":
        start, end = citation.pop("start_char_index"), citation.pop("end_char_index")
        first, last = bisect_right(source.starts, start), bisect_right(source.starts, max(start, end - 1))
        citation.update(type="page_location", start_page_number=first, end_page_number=last + 1)


def _role(message: Json) -> str:
    """Claude Code puts a file that a tool read beside that tool's result."""
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    if message["role"] in ("system", "assistant"):
        return str(message["role"])
    return "tool" if any(string_at(block, "type") == "tool_result" for block in blocks) else "user"


def _places(blocks: object) -> Iterator[tuple[list[Any], int]]:
    """Every block, also those inside a tool's result or a document."""
    if not isinstance(blocks, list):
        return
    for position, block in enumerate(blocks):
        if isinstance(block, dict):
            yield blocks, position
            source = block.get("source")
            yield from _places((source if isinstance(source, dict) else block).get("content"))


def _page_citations(messages: list[Json]) -> dict[int, list[Json]]:
    """Those in earlier replies, by the index of their document."""
    found: dict[int, list[Json]] = {}
    for holder, position in (place for message in messages for place in _places(message.get("content"))):
        citations = holder[position].get("citations")
        if not isinstance(citations, list):
            continue
        for one in citations:
            if string_at(one, "type") == "page_location" and isinstance(one.get("document_index"), int):
                found.setdefault(one["document_index"], []).append(one)
    return found


def _attachment(holder: list[Any], position: int, citations: list[Json]) -> Attachment:
    block = holder[position]
    source = block.get("source")
    if block.get("type") == "document":
        return Attachment(
            partial(_put_source, block, citations),
            is_file=True,
            name=string_at(block, "title"),
            rename=partial(block.__setitem__, "title"),
            media_type=string_at(source, "media_type"),
            data=string_at(source, "data") or None,
        )
    is_file = block.get("type") == "container_upload"
    data = None if is_file else string_at(source, "data")
    return Attachment(partial(_put_text, holder, position), is_file=is_file, data=data)


def _put_text(holder: list[Any], position: int, text: str) -> None:
    marker = {name: value for name, value in holder[position].items() if name == "cache_control"}
    holder[position] = {"type": "text", "text": text, **marker}


def _put_source(document: Json, citations: list[Json], text: str) -> None:
    """It stays a document, so that its title, its citations and the index of later documents hold."""
    document["source"] = source = PagedSource(text)
    for citation in citations:
        _as_sent(citation, source)


def _as_sent(citation: Json, source: PagedSource) -> None:
    """The reverse of `as_attached`, for a reply that comes back as history."""
    text, first = source["data"], citation.pop("start_page_number", 1)
    citation.pop("end_page_number", None)
    starts = dict(enumerate(source.starts, 1))
    page = starts.get(first, 0) if isinstance(first, int) else 0
    cited = string_at(citation, "cited_text")
    start = max(page, text.find(cited, page))
    end = min(len(text), start + max(1, len(cited)))
    citation.update(type="char_location", start_char_index=start, end_char_index=end)
