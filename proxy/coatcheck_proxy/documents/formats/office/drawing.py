"""Shapes, as all three kinds of Office file draw them: text boxes, tables, charts, diagrams and pictures."""

from collections.abc import Iterator
from itertools import groupby

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.office.package import Element, Part, attribute, tag

_UNREAD = {"oleObj": "Embedded object", "contentPart": "Handwriting"}
_VALUES = ("cat", "xVal", "val", "yVal", "bubbleSize")


def shapes(element: Element, part: Part) -> Iterator[str]:
    name = tag(element)
    if name == "p":
        yield _paragraph(element, part)
    elif name == "tbl":
        rows = element.findall("{*}tr")
        yield writing.table([" ".join(shapes(cell, part)) for cell in row.findall("{*}tc")] for row in rows)
    elif name == "pic":
        yield marks.not_read("Picture", attribute(element.find(".//{*}cNvPr"), "descr"))
    elif name == "chart":
        yield _chart(part.part(attribute(element, "id")))
    elif name == "relIds":
        diagram = part.part(attribute(element, "dm"))
        yield writing.section("Diagram", "\n".join(filter(None, shapes(diagram.root, diagram))))
    elif name in _UNREAD:
        yield marks.not_read(_UNREAD[name])
    elif name == "blip":
        yield marks.not_read("Picture")  # it fills a shape or a background
    elif name == "hlinkClick" and (address := part.address(element)):
        yield address
    elif name != "Fallback":  # which says the same again, for older programs
        for child in element:
            yield from shapes(child, part)


def _paragraph(paragraph: Element, part: Part) -> str:
    def address_of(run: Element) -> str:
        link = run.find(".//{*}hlinkClick")
        return "" if link is None else part.address(link)

    pieces = []
    for address, runs in groupby(paragraph, address_of):
        leaves = (leaf for run in runs for leaf in run.iter("{*}t", "{*}br"))
        text = "".join("\n" if tag(leaf) == "br" else leaf.text or "" for leaf in leaves)
        pieces.append(writing.link(text, address))
    return "".join(pieces)


def _chart(chart: Part) -> str:
    """Its titles, and the numbers that it shows."""
    lines = [marks.not_read("Chart's picture")]
    lines += [_paragraph(paragraph, chart) for paragraph in chart.root.findall(".//{*}title//{*}p")]
    for series in chart.root.iter("{*}ser"):
        title = " ".join(value.text or "" for value in series.findall("{*}tx//{*}v"))
        columns = [points for name in _VALUES if (points := _points(series, name))]
        indexes = sorted({index for points in columns for index in points})
        rows = [[points.get(index, "") for points in columns] for index in indexes]
        lines.append(writing.table([[""] * (len(columns) - 1) + [title], *rows]))
    return "\n".join(filter(None, lines))


def _points(series: Element, name: str) -> dict[int, str]:
    return {int(one.get("idx")): one.findtext("{*}v", "") for one in series.findall(f"{{*}}{name}//{{*}}pt")}
