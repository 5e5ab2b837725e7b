"""A web page as its reader sees it, with the addresses of links and the values of form fields."""

import re

from lxml import etree

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.job import Unreadable

_BLOCKS = set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form header hr legend main nav ol p section summary table td th title tr ul".split()
)
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_UNREAD = {
    **dict.fromkeys(["img", "svg", "canvas"], "Picture"),
    **dict.fromkeys(["audio", "video"], "Recording"),
    **dict.fromkeys(["iframe", "frame", "object", "embed"], "Embedded object"),
}
_SPACE = re.compile(r"[ \t\n\f\r]+")
# Marks the edge of a block. However many meet, they make one line break.
_EDGE = "\0"
_EDGES = re.compile(r" *\0[\0 ]*")
# The parser drops what follows these, where mail servers put their footers.
_THE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_WIDEST_SPAN = 100


def read_html(source: str) -> str:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(_THE_END.sub("", source).encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise Unreadable("is HTML that is nested too deeply, or broken")
    if root is None:
        return ""
    scripts = [marks.not_read("Scripts")] if root.find(".//script") is not None else []
    return writing.lines([_flat(root), *scripts])


def _flat(element: etree._Element) -> str:
    return _EDGES.sub("\n", _inside(element)).strip(" \n")


def _inside(element: etree._Element) -> str:
    pieces = [_SPACE.sub(" ", element.text or "")]
    for child in element:
        pieces += (_whole(child), _SPACE.sub(" ", child.tail or ""))
    return "".join(pieces)


def _whole(element: etree._Element) -> str:
    tag = element.tag
    if tag in ("script", "style"):
        return ""
    if tag in _UNREAD:
        return f" {marks.not_read(_UNREAD[tag], element.get('alt') or element.get('title') or '')} "
    if tag in ("input", "select"):
        return f" {_field(element)} "
    if tag == "a":
        return writing.link(_inside(element), element.get("href", ""))
    if tag == "br":
        return _EDGE
    block = _block(element)
    return _inside(element) if block is None else f"{_EDGE}{block}{_EDGE}"


def _block(element: etree._Element) -> str | None:
    tag = element.tag
    if tag in ("pre", "textarea"):
        for line_break in element.iter("br"):
            line_break.text = "\n"
        return "".join(element.itertext())
    if tag in _HEADINGS:
        return f"\n{_HEADINGS[tag]} {_flat(element)}"
    if tag == "ol":
        for number, item in enumerate(element.findall("li"), _number(element, "start")):
            item.set("value", item.get("value", str(number)))
    if tag == "li":
        return f"{element.get('value')}. {_flat(element)}" if element.get("value") else f"- {_flat(element)}"
    if tag == "dt":
        return _flat(element).removesuffix(":") + ":"
    # A table with tables inside it only lays out the page.
    if tag == "table" and element.find(".//table") is None and element.find(".//tr") is not None:
        return _table(element)
    return _inside(element) if tag in _BLOCKS else None


def _field(element: etree._Element) -> str:
    if element.tag == "select":
        chosen = element.findall(".//option[@selected]") or element.findall(".//option")[:1]
        return ", ".join(map(_flat, chosen))
    if element.get("type") in ("checkbox", "radio"):
        return "☐" if element.get("checked") is None else "☒"
    name, value = element.get("name") or element.get("id"), element.get("value", "")
    # The label that the page prints may stand anywhere, so the field's own name goes with the value.
    return f"{value}{_EDGE}{name}: {value}{_EDGE}" if name and value else str(value)


def _table(table: etree._Element) -> str:
    rows: list[list[str]] = []
    taken: dict[int, int] = {}  # for each column, the last row that a cell from above covers
    for number, row in enumerate(table.findall(".//tr")):
        cells: list[str] = []
        for cell in row.findall(".//*"):
            if cell.tag not in ("td", "th"):
                continue
            while taken.get(len(cells), -1) >= number:
                cells.append("")
            for text in [_flat(cell), *[""] * (_span(cell, "colspan") - 1)]:
                taken[len(cells)] = number + _span(cell, "rowspan") - 1
                cells.append(text)
            cell.clear(keep_tail=True)
        rows.append(cells)
    # What is left is the caption, and text that stood outside the cells.
    lines = [row[0] if len(row) == 1 else writing.row(row) for row in rows]
    return "\n".join([_flat(table), *lines, ""])


def _span(cell: etree._Element, name: str) -> int:
    return max(1, min(_number(cell, name), _WIDEST_SPAN))


def _number(element: etree._Element, name: str) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() else 1
