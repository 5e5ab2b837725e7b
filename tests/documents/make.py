"""Makes `files/` from `sources/` with LibreOffice: `python -m tests.documents.make`.

Each source is the inside of a flat OpenDocument file. `{staff}` stands for the rows of `staff.py`.
"""

import base64
import subprocess
import tempfile
from pathlib import Path

from tests.documents.samples import FILES, PNG
from tests.documents.staff import HEADER, STAFF

LOCKED = (
    'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},'
    '"DocumentOpenPassword":{"type":"string","value":"sesame"}}'
)
WITH_COMMENTS = 'pdf:writer_pdf_Export:{"ExportNotes":{"type":"boolean","value":"true"}}'
TARGETS = {
    "columns.fodt": ["pdf"],
    "narrow.fodt": ["pdf"],
    "staff.fodt": ["pdf", "docx"],
    "contract.fodt": ["docx", WITH_COMMENTS],
    "scan.fodt": ["pdf", "docx"],
    "locked.fodt": [LOCKED],
    "book.fods": ["xlsx", "pdf"],
    "talk.fodp": ["pptx"],
}
KINDS = {".fodt": "text", ".fods": "spreadsheet", ".fodp": "presentation"}
OASIS = {
    **{name: name for name in ("office", "style", "text", "table", "presentation")},
    **{"draw": "drawing", "number": "datastyle", "fo": "xsl-fo-compatible", "svg": "svg-compatible"},
}
NAMESPACES = {
    **{prefix: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for prefix, name in OASIS.items()},
    "of": "urn:oasis:names:tc:opendocument:xmlns:of:1.2",
    "xlink": "http://www.w3.org/1999/xlink",
    "dc": "http://purl.org/dc/elements/1.1/",
    "officeooo": "http://openoffice.org/2009/office",
}


def table_row(cells):
    def cell(text):
        side = "Right" if text.isdigit() else "Standard"
        paragraph = f'<text:p text:style-name="{side}">{text}</text:p>'
        return f'<table:table-cell table:style-name="Cell">{paragraph}</table:table-cell>'

    return f"<table:table-row>{''.join(map(cell, cells))}</table:table-row>"


def flat_document(source):
    inside = source.read_text().replace("{staff}", "\n".join(map(table_row, [HEADER, *STAFF])))
    inside = inside.replace("{png}", base64.b64encode(PNG).decode())
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    kind = f"application/vnd.oasis.opendocument.{KINDS[source.suffix]}"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<office:document {declared} office:version="1.3" '
        f'office:mimetype="{kind}">{inside}</office:document>'
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, targets in TARGETS.items():
            flat = Path(folder, name)
            flat.write_text(flat_document(Path(__file__).parent / "sources" / name))
            for target in targets:
                profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
                command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", FILES, flat]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
