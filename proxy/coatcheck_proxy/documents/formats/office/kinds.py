"""Tells the three kinds of Office file apart, by their main part."""

from coatcheck_proxy.documents.formats.office.docx import read_docx
from coatcheck_proxy.documents.formats.office.package import Package, Part, tag
from coatcheck_proxy.documents.formats.office.pptx import read_pptx
from coatcheck_proxy.documents.formats.office.xlsx import read_xlsx
from coatcheck_proxy.documents.formats.reading import Reading
from coatcheck_proxy.documents.job import Unreadable

_READERS = {"document": read_docx, "workbook": read_xlsx, "presentation": read_pptx}


def read_office(data: bytes, reading: Reading) -> str:
    for main in Part(Package(data, reading), "").parts("officeDocument"):
        if main.path.endswith(".xml") and (read := _READERS.get(tag(main.root))):
            return read(main)
    raise Unreadable("is an archive, but not a DOCX, XLSX or PPTX file")
