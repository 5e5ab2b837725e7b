"""A presentation: each slide with its speaker's notes and comments."""

from collections.abc import Iterator

from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.office.drawing import shapes
from coatcheck_proxy.documents.formats.office.package import Part, attribute


def read_pptx(presentation: Part) -> str:
    listed = presentation.root.findall("{*}sldIdLst/{*}sldId")
    presentation.package.reading.count_pages(len(listed))
    lists = presentation.parts("commentAuthors") + presentation.parts("authors")
    authors = {author.get("id"): author.get("name", "") for part in lists for author in part.root}
    blocks: list[str] = []
    templates: dict[str, Part] = {}
    for number, entry in enumerate(listed, 1):
        slide = presentation.part(attribute(entry, "id"))
        hidden = ", hidden" if slide.root.get("show") in ("0", "false") else ""
        blocks += [f"\n[Slide {number}{hidden}]", *filter(None, shapes(slide.root, slide))]
        blocks += [*_notes(slide), *_comments(slide, authors)]
        for layout in slide.parts("slideLayout"):
            templates |= {part.path: part for part in [layout, *layout.parts("slideMaster")]}
    fixed = dict.fromkeys(text for part in templates.values() for text in _fixed_text(part) if text)
    return writing.lines([*blocks, writing.section("On the slides' background", "\n".join(fixed))])


def _notes(slide: Part) -> Iterator[str]:
    for notes in slide.parts("notesSlide"):
        written = [
            shape for shape in notes.root.iter("{*}sp") if shape.find(".//{*}ph[@type='sldNum']") is None
        ]
        yield writing.section("Speaker's notes", "\n".join(t for one in written for t in shapes(one, notes)))


def _comments(slide: Part, authors: dict[str, str]) -> Iterator[str]:
    for part in slide.parts("comments"):
        for comment in part.root.iter("{*}cm", "{*}reply"):
            bodies = (text for body in comment.findall("{*}txBody") for text in shapes(body, part))
            text = comment.findtext("{*}text") or "\n".join(bodies)
            yield writing.section(f"Comment by {authors.get(comment.get('authorId'), 'somebody')}", text)


def _fixed_text(template: Part) -> Iterator[str]:
    """A placeholder's text, such as "Click to add a title", is not shown on any slide."""
    for shape in template.root.iter("{*}sp"):
        if shape.find(".//{*}ph") is None:
            yield from shapes(shape, template)
