"""A Word document, with its headers, footers, notes, comments, text boxes and tracked changes."""

import re
from collections.abc import Iterator

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.office.drawing import shapes
from coatcheck_proxy.documents.formats.office.numbering import Numbering
from coatcheck_proxy.documents.formats.office.package import Element, Part, attribute, tag, value_of
from coatcheck_proxy.documents.job import File

_ADDED, _REMOVED = ("ins", "moveTo"), ("del", "moveFrom")
_CHANGES = [f"{{*}}{name}" for name in _ADDED + _REMOVED]
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnote": "Footnote", "endnote": "Endnote", "comment": "Comment"}
# Settings hold no text, and a fallback says the same again for older programs.
_SKIPPED = {"pPr", "rPr", "sdtPr", "sectPr", "Fallback"}
_HEADING = re.compile(r"Heading([1-6])")
_LINK_FIELD = re.compile(r'HYPERLINK\s+"([^"]+)"')
_TICK_BOXES = {"F0FE": "☒", "F0FD": "☒", "F078": "☒", "F0A8": "☐", "F06F": "☐", "F0FC": "✓", "F0FB": "✗"}
_WIDEST_SPAN = 64


def read_docx(document: Part) -> str:
    numbering = Numbering(document)

    def margins(kind: str) -> list[str]:
        texts = (_Story(part, numbering).text(part.root) for part in document.parts(kind))
        return [writing.section(kind.title(), text) for text in dict.fromkeys(texts)]

    blocks = [*margins("header"), "", _Story(document, numbering).text(document.root), *margins("footer")]
    for kind, title in _NOTES.items():
        for part in document.parts(kind + "s"):
            for note in part.root:
                author = f" by {name}" if (name := attribute(note, "author")) else ""
                text = _Story(part, numbering).text(note).strip()
                blocks.append(writing.section(f"{title} {attribute(note, 'id')}{author}", text))
    return writing.lines(blocks)


class _Story:
    """The text of one part, as it reads with all tracked changes accepted or, with `before`, rejected."""

    def __init__(self, part: Part, numbering: Numbering, *, before: bool = False) -> None:
        self._part = part
        self._numbering = numbering
        self._before = before
        self._left_out = _ADDED if before else _REMOVED

    def text(self, holder: Element) -> str:
        return writing.lines(self._blocks(holder, with_changes=True))

    def _blocks(self, holder: Element, *, with_changes: bool = False) -> Iterator[str]:
        for block in _nearest(holder, ("p", "tbl", "altChunk")):
            text = self._block(block)
            yield text
            if with_changes:
                yield from self._earlier_version(block)

    def _block(self, block: Element) -> str:
        if tag(block) == "altChunk":
            inner = self._part.part(attribute(block, "id"))
            return inner.package.reading.attached(File(inner.package.read(inner.path), inner.path))
        return self._paragraph(block) if tag(block) == "p" else self._table(block)

    def _earlier_version(self, block: Element) -> Iterator[str]:
        """The block is given whole again, since marks within a value would hide it from the analyzers."""
        authors = sorted({attribute(change, "author") for change in block.iter(*_CHANGES)})
        if authors:
            earlier = _Story(self._part, self._numbering, before=True)._block(block)
            by = f"by {', '.join(authors)}"
            if earlier.strip():
                yield f"[Before tracked changes {by}, this read:]\n{earlier}\n[End of the earlier version]"
            else:
                yield f"[Added as a tracked change {by}]"

    def _paragraph(self, paragraph: Element) -> str:
        floating: list[str] = []
        text = self._inline(paragraph, floating)
        is_removed = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        if not self._before and not is_removed:
            text = self._numbering.next_label(paragraph) + text
        if heading := _HEADING.fullmatch(value_of(paragraph, "{*}pPr/{*}pStyle")):
            text = f"\n{'#' * int(heading[1])} {text}"
        codes = "".join(code.text or "" for code in paragraph.iter("{*}instrText"))
        for address in _LINK_FIELD.findall(codes):
            text = writing.link(text, address)
        return "\n".join([text, *filter(None, floating)])

    def _inline(self, element: Element, floating: list[str]) -> str:
        """Text boxes and pictures go into `floating`, so that they do not cut a sentence in two."""
        name = tag(element)
        if name in ("t", "delText"):
            return element.text or ""
        if name in _SKIPPED or name in self._left_out:
            return ""
        if name in ("drawing", "pict", "object"):
            floating += self._drawing(element)
            return ""
        if name.removesuffix("Reference") in _NOTES:
            return f" [{_NOTES[name.removesuffix('Reference')]} {attribute(element, 'id')}]"
        if name == "ffData":
            return _choice(element)
        if name == "sym":
            return _TICK_BOXES.get(attribute(element, "char").upper(), "\ufffd")
        text = _CHARACTERS.get(name) or "".join([self._inline(child, floating) for child in element])
        if name == "hyperlink":
            return writing.link(text, self._part.address(element))
        if name == "fldSimple" and (field := _LINK_FIELD.search(attribute(element, "instr"))):
            return writing.link(text, field[1])
        return text

    def _drawing(self, element: Element) -> Iterator[str]:
        if tag(element) == "object":
            yield marks.not_read("Embedded object")
        for inner in _nearest(element, ("txbxContent", "pic", "chart", "relIds", "imagedata", "textpath")):
            if tag(inner) == "txbxContent":
                yield writing.lines(self._blocks(inner))
            elif tag(inner) == "textpath":
                yield attribute(inner, "string")  # a watermark
            elif tag(inner) in ("pic", "imagedata"):
                yield marks.not_read("Picture", attribute(element.find(".//{*}docPr"), "descr"))
            else:
                yield from shapes(inner, self._part)

    def _table(self, table: Element) -> str:
        rows = []
        for row in _nearest(table, ("tr",)):
            cells = [""] * _span(row, "{*}trPr/{*}gridBefore")
            for cell in _nearest(row, ("tc",)):
                cells += ["\n".join(self._blocks(cell)), *[""] * (_span(cell, "{*}tcPr/{*}gridSpan") - 1)]
            # A row of one cell, or with a table inside it, only lays out the page.
            is_layout = len(cells) == 1 or row.find(".//{*}tbl") is not None
            rows.append("\n".join(cells) if is_layout else writing.row(cells))
        return "\n".join(["", *filter(None, rows), ""])


def _nearest(holder: Element, names: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements with these names, through wrappers such as content controls."""
    for child in holder:
        if tag(child) in names:
            yield child
        elif tag(child) not in _SKIPPED:
            yield from _nearest(child, names)


def _span(element: Element, path: str) -> int:
    return min(int(value_of(element, path) or 0), _WIDEST_SPAN)


def _choice(field: Element) -> str:
    """A tick box or a list to choose from. A text field's value stands in the paragraph itself."""
    if (box := field.find("{*}checkBox")) is not None:
        state = [*box.findall("{*}checked"), *box.findall("{*}default")]
        return "☒" if state and attribute(state[0], "val") not in ("0", "false") else "☐"
    entries = field.findall("{*}ddList/{*}listEntry")
    chosen = int(value_of(field, "{*}ddList/{*}result") or 0)
    return attribute(entries[chosen], "val") if chosen < len(entries) else ""
