"""What lies on top of a page: form fields, comments and links."""

import ctypes
from collections.abc import Callable, Iterator

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats.pdf.pieces import Piece

_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_UNREAD = {
    pdfium.FPDF_ANNOT_INK: "Handwriting",
    pdfium.FPDF_ANNOT_STAMP: "Stamp",
    pdfium.FPDF_ANNOT_FILEATTACHMENT: "Attached file",
    pdfium.FPDF_ANNOT_SOUND: "Recording",
}


def read_annotations(page: PdfPage, pieces: list[Piece]) -> list[str]:
    """Also puts each field's value among the `pieces`, beside the label on its left or above it."""
    lines: list[str] = []
    printed = list(pieces)
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                name, value = _field(page, annotation)
                if value:
                    lines.append(f"[Form field] {name}: {value}")
                    pieces += _beside_its_label(annotation, value, printed)
            elif kind != pdfium.FPDF_ANNOT_POPUP:  # which repeats the comment that it belongs to
                lines += _remarks(page, annotation, kind)
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
    return list(dict.fromkeys(lines))


def _field(page: PdfPage, annotation: object) -> tuple[str, str]:
    form = page.formenv
    if not form:
        return _entry(annotation, b"TU") or _entry(annotation, b"T"), _entry(annotation, b"V")
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(pdfium.FPDFAnnot_GetFormFieldName, form, annotation)
    if pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in _BOXES:
        return name, "☒" if pdfium.FPDFAnnot_IsChecked(form, annotation) else "☐"
    return name, _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _beside_its_label(annotation: object, value: str, printed: list[Piece]) -> list[Piece]:
    box = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, box)
    field = Piece(value, box.left, box.right, -box.top, -box.bottom, 0)
    labels = [piece for piece in printed if piece.left < field.left and piece.is_level_with(field)]
    if not labels:
        _join_label_above(field, printed)
        return []
    label = max(labels, key=lambda piece: piece.left)
    # After the label, and before the next piece that the page draws.
    order = label.order + 0.5
    return [Piece(" ".join(value.split()), field.left, field.right, label.top, label.bottom, order)]


def _join_label_above(field: Piece, printed: list[Piece]) -> None:
    above = [
        one for one in printed if one.shares_a_column(field) and abs(field.top - one.bottom) < one.height
    ]
    for label in above[:1]:
        label.text = f"{label.text.removesuffix(':')}: {' '.join(field.text.split())}"


def _remarks(page: PdfPage, annotation: object, kind: int) -> Iterator[str]:
    if kind == pdfium.FPDF_ANNOT_LINK:
        action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(annotation))
        buffer = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(page.pdf, action, None, 0))
        pdfium.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer))
        if buffer.value:
            yield f"[Link] {buffer.value.decode(errors='replace').removeprefix('mailto:')}"
    elif text := _entry(annotation, b"Contents"):
        yield f"[Comment by {_entry(annotation, b'T') or 'somebody'}] {text}"
    if kind in _UNREAD:
        yield marks.not_read(_UNREAD[kind])


def _entry(annotation: object, key: bytes) -> str:
    return _string(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _string(get: Callable[..., int], *arguments: object) -> str:
    """PDFium says first how long it is, and then fills a buffer with UTF-16."""
    buffer = ctypes.create_string_buffer(get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0").replace("\r\n", "\n").replace("\r", "\n")
