"""Files for tests: those that LibreOffice made, and small ones that are built here."""

import base64
import io
import zipfile
from pathlib import Path

FILES = Path(__file__).parent / "files"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def sample(name):
    return (FILES / name).read_bytes()


def encoded(data):
    return base64.b64encode(data).decode()


def data_url(data, media_type="application/octet-stream"):
    return f"data:{media_type};base64,{encoded(data)}"


def pdf(*pages, font="Helvetica", page_entries="", catalog=""):
    """Each page is its drawing commands, as `drawn` spells them."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>",
    ]
    for commands in pages:
        content = f"/Contents {len(objects) + 2} 0 R/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{content}{page_entries}>>")
        objects.append(f"<</Length {len(commands)}>>stream\n{commands}\nendstream")
    file, offsets = io.BytesIO(), []
    file.write(b"%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        offsets.append(f"{file.tell():010} 00000 n \n")
        file.write(f"{number} 0 obj\n{body}\nendobj\n".encode("cp1252"))
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    file.write(f"{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{file.tell()}\n%%EOF".encode())
    return file.getvalue()


def drawn(*pieces):
    """Each piece is a text, with its distance from the left and from the top of the page."""
    escapes = str.maketrans({"(": r"\(", ")": r"\)", "\\": r"\\"})
    return "\n".join(
        f"BT /F 10 Tf {x} {842 - y} Td ({text.translate(escapes)}) Tj ET" for x, y, text in pieces
    )


def archive(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def relations(**targets):
    listed = (f'<Relationship Id="{k}" Type="{RELATIONS}/{k}" Target="{to}"/>' for k, to in targets.items())
    return f"<Relationships>{''.join(listed)}</Relationships>"


def docx(body, prologue=""):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'{prologue}<document xmlns="{namespace}"><body>{body}</body></document>'
    return archive({"_rels/.rels": relations(officeDocument="main.xml"), "main.xml": document})


def xlsx(rows):
    sheets = (
        f'<workbook xmlns:r="{RELATIONS}"><sheets><sheet name="One" r:id="worksheet"/></sheets></workbook>'
    )
    return archive(
        {
            "_rels/.rels": relations(officeDocument="book.xml"),
            "book.xml": sheets,
            "_rels/book.xml.rels": relations(worksheet="/sheet.xml"),
            "sheet.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def zip_bomb(megabytes=256):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr("_rels/.rels", relations(officeDocument="main.xml"))
        with packed.open("main.xml", "w") as content:
            for _ in range(megabytes):
                content.write(b" " * 2**20)
    return file.getvalue()
