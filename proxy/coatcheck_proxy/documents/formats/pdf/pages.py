"""A PDF, page by page."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfiumError, PdfPage

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.pdf.annotations import read_annotations
from coatcheck_proxy.documents.formats.pdf.flow import Flow
from coatcheck_proxy.documents.formats.pdf.pieces import pieces_of
from coatcheck_proxy.documents.formats.pdf.words import Words
from coatcheck_proxy.documents.formats.reading import Reading
from coatcheck_proxy.documents.job import File, Unreadable

# A rule, or a box with round corners, has fewer.
_SEGMENTS_OF_A_DRAWING = 20
_GARBLED = re.compile(r"{0}(?:[\s\ufffd]*{0})+".format(re.escape(marks.GARBLED)))


def read_pdf(data: bytes, reading: Reading) -> str:
    with closing(_open(data)) as document:
        reading.count_pages(len(document))
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            raise Unreadable("is an XFA form, which only Adobe's programs show; print it to a PDF")
        document.init_forms()
        flow, length = Flow(), 0
        fonts_with_spaces: set[bytes] = set()
        for index in range(len(document)):
            flow.add_text("\n" + marks.page(index + 1))
            try:
                with closing(document[index]) as page:
                    length += _read_page(page, index + 1, flow, fonts_with_spaces)
            except PdfiumError:
                flow.add_text(marks.not_read("Broken page"))
            reading.check_length(length)
        text = _GARBLED.sub(marks.GARBLED, writing.lines(flow.texts()))
        return "\n".join([text, *_attached(document, reading)])


def _open(data: bytes) -> PdfDocument:
    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable("is locked with a password") from None
        raise


def _read_page(page: PdfPage, number: int, flow: Flow, fonts_with_spaces: set[bytes]) -> int:
    """Returns how many characters it has."""
    pieces = list(pieces_of(Words(page.get_textpage()).read(fonts_with_spaces)))
    notes = [*read_annotations(page, pieces), *_pictures(page)]
    flow.add_page(number, pieces)
    flow.add_text("\n".join(notes if pieces else [marks.NO_TEXT, *notes]))
    return sum(len(piece.text) for piece in pieces)


def _pictures(page: PdfPage) -> Iterator[str]:
    pictures, has_drawing = 0, False
    drawn = [pdfium.FPDFPage_GetObject(page, index) for index in range(pdfium.FPDFPage_CountObjects(page))]
    while drawn:
        one = drawn.pop()
        kind = pdfium.FPDFPageObj_GetType(one)
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            pictures += 1
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            has_drawing |= pdfium.FPDFPath_CountSegments(one) >= _SEGMENTS_OF_A_DRAWING
        elif kind == pdfium.FPDF_PAGEOBJ_FORM:
            drawn += [
                pdfium.FPDFFormObj_GetObject(one, i) for i in range(pdfium.FPDFFormObj_CountObjects(one))
            ]
    if pictures:
        yield marks.not_read("Picture" if pictures == 1 else f"{pictures} pictures")
    if has_drawing:
        yield marks.not_read("Drawing")


def _attached(document: PdfDocument, reading: Reading) -> Iterator[str]:
    for index in range(document.count_attachments()):
        attachment = document.get_attachment(index)
        try:
            data = bytes(attachment.get_data())
        except PdfiumError:
            data = b""
        reading.count_unpacked(len(data))
        yield "\n" + reading.attached(File(data, attachment.get_name()))
