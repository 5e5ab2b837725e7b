"""Text, CSV, HTML and e-mail, and how a file's kind is told."""

from email.message import EmailMessage

import pytest

from coatcheck_proxy.documents.job import Unreadable
from tests.documents.samples import PNG, archive, sample

CSV = "Name;Stadt;Betrag\nJürgen Müller;Köln;5 €\nJosé Núñez;Cádiz;7 €\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("media_type", ["", "application/vnd.ms-excel", "text/csv;charset=utf-8"])
def test_a_csv_file_reads_the_same_however_it_was_saved(read, encoding, media_type):
    assert read(CSV.replace("\n", "\r\n").encode(encoding), "list.csv", media_type) == CSV


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Иван Петров", "windows-1251"),
        ("山田太郎", "iso-2022-jp"),
        ("`2→`, `2 \\| `, [on myöhässä|päättyi]", "utf-8"),
    ],
)
def test_a_declared_encoding_is_used(read, text, charset):
    assert read(text.encode(charset), media_type=f"text/plain;charset={charset}") == text


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        ("Иван Петров", "cp1251"),
        ("Νίκος Παπάς", "cp1253"),
        ("山田 太郎", "cp932"),
        ("王小明", "gbk"),
        ("김민준", "cp949"),
        ("שרה כהן", "cp1255"),
    ],
)
@pytest.mark.parametrize("western_rows", [0, 200])
def test_another_script_without_a_charset_is_refused_rather_than_garbled(read, name, code_page, western_rows):
    with pytest.raises(Unreadable, match="save text as UTF-8"):
        read(("name,team\n" + "Noor Sato,Legal\n" * western_rows + f"{name},Sales\n").encode(code_page))


@pytest.mark.parametrize("name", ["columns.pdf", "contract.docx", "book.xlsx", "talk.pptx"])
def test_a_wrong_name_or_media_type_changes_nothing(read, name):
    assert read(sample(name), "page.html", "text/plain") == read(sample(name), name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (sample("locked.pdf"), "locked with a password"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        (sample("scan.pdf"), "no readable text"),
        (sample("scan.docx"), "no readable text"),
        (b" \n", "no readable text"),
        (sample("columns.pdf")[:2000], "broken"),
        (sample("contract.docx")[:2000], "broken"),
        (archive({"notes.txt": "Hello"}), "an archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office format"),
        (rb"{\rtf1 J\'fcrgen}", "RTF"),
        (PNG, "an image"),
        (bytes(range(256)), "nor text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(Unreadable, match=cause):
        read(data)


def test_many_accents_do_not_make_windows_text_unreadable(read):
    text = "référé, créée, élève « à » 5 €"
    assert read(text.encode("cp1252")) == text


def test_a_page_reads_as_a_browser_shows_it(read):
    page = """<!DOCTYPE html><title>Staff</title><style>p {}</style><script>x = 1</script>
    <p>Ask <b>No</b>or&nbsp;Sato,
       or <a href="mailto:yuki@fernpost.example">Yuki</a>.<img alt="Logo" src="data:image/png;base64,AAAA">
    <table><caption>March</caption><tr><th>Team<th>Name<th>Account number
    <tr><td rowspan=2>Legal<td>Noor<td>48213377<tr><td>Yuki<td><b>5512</b>0983</table>
    <ol><li>One<li>Two</ol><pre>a\n  b</pre></body></html><p>After the end"""
    assert [line for line in read(page.encode()).split("\n") if line] == [
        "Staff",
        "Ask Noor\xa0Sato, or Yuki (yuki@fernpost.example). [Picture, not read: Logo]",
        "March",
        "Team\tName\tAccount number",
        "Legal\tNoor\t48213377",
        "\tYuki\t55120983",
        *("1. One", "2. Two", "a", "  b", "After the end", "[Scripts, not read]"),
    ]


def test_text_below_hundreds_of_open_tags_is_not_lost(read):
    assert read(b"<html>" + b"<font>" * 600 + b"deep") == "deep"
    with pytest.raises(Unreadable, match="nested too deeply"):
        read(b"<html>shallow" + b"<div>" * 5000 + b"deep")


def mail(subject, body):
    message = EmailMessage()
    message["From"], message["To"] = "Jürgen Müller <jm@fernpost.example>", "noor@fernpost.example"
    message["Subject"] = subject
    message.set_content(body, charset="cp1252", cte="base64")
    return message


def test_a_mail_is_read_with_all_that_is_attached(read):
    message = mail("Grüße", "See the better version.")
    message.add_alternative("<p>Dear <b>Noor</b></p>", subtype="html")
    for name, data in [
        ("book.xlsx", sample("book.xlsx")),
        ("noor_sato.png", PNG),
        ("x.pdf", sample("locked.pdf")),
    ]:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Earlier", "Schöne Grüße"))
    text = read(bytes(message), media_type="text/plain")
    assert text.startswith(
        "From: Jürgen Müller <jm@fernpost.example>\nTo: noor@fernpost.example\nSubject: Grüße"
    )
    for expected in [
        "\nDear Noor\n",
        f"[Attached file: book.xlsx]\n{read(sample('book.xlsx'))}\n[End of the attached file]",
        "[Attached file, not read: Noor Sato.png. It is an image",
        "x.pdf. It is locked with a password]",
        "Subject: Earlier\n\nSchöne Grüße",
    ]:
        assert expected in text


def test_text_that_only_begins_like_a_mail_stays_as_it_is(read):
    text = "From: Noor\nRoom: 12\n\nHello\n"
    assert read(text.encode(), "note.txt") == text
