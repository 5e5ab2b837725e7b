from decimal import Decimal

import pytest

from coatcheck_proxy.documents.formats.office.numbers import spelling_of
from tests.documents.samples import docx, sample, xlsx
from tests.documents.staff import HEADER, STAFF


@pytest.mark.parametrize(
    "expected",
    [
        "[Header]\nDrafted by header@fernpost.example",
        "[Footer]\nQuestions to footer@fernpost.example",
        "The tenant is Marisol Okonkwo-Hale. [Footnote 2]",
        "[Footnote 2]\nHer address for notices is footnote@fernpost.example",
        "1. Keys [Comment 0]\n2. Repairs\n(a) Small ones are the tenant's.\n(b) For",
        "[Comment 0 by Idris Pellworth]\nAsk comment@fernpost.example",
        "write to the agent (link@fernpost.example).",
        "\nIn an emergency: box@fernpost.example\n",
        "[Picture, not read: A signature]",
        "1899 each month.\n[Before tracked changes by Idris Pellworth, this read:]\n"
        "Rent is charged to the card 4012 8888 8888 1881 each month.\n",
    ],
)
def test_every_part_of_a_word_document_is_given_once(read, expected):
    assert read(sample("contract.docx")).count(expected) == 1


def test_a_word_table_keeps_its_columns(read):
    assert "\n".join(map("\t".join, [HEADER, *STAFF])) in read(sample("staff.docx"))


def test_merged_cells_keep_later_ones_in_their_columns(read):
    def cell(text, span=1):
        return f'<tc><tcPr><gridSpan val="{span}"/></tcPr><p><r><t>{text}</t></r></p></tc>'

    table = f"<tbl><tr>{cell('a')}{cell('b')}{cell('c')}</tr><tr>{cell('d', 2)}{cell('e')}</tr></tbl>"
    assert read(docx(table)) == "a\tb\tc\nd\t\te"


def test_an_entity_does_not_read_a_file_of_the_machine(read, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("juniper")
    prologue = f'<!DOCTYPE document [<!ENTITY secret SYSTEM "{secret.as_uri()}">]>'
    assert read(docx("<p><r><t>Hello&secret;</t></r></p>", prologue)) == "Hello"


@pytest.mark.parametrize(
    "expected",
    [
        "Account number\tName\tDate of birth\tCard\tDiscount\n"
        "00731045\tMarisol Okonkwo-Hale\t1984-03-07\t378282246310005\t12.5%\n"
        "55120983\tIdris Pellworth\t1971-11-23\t\t7%\n",
        "B5 links to link@fernpost.example",
        "B4, comment by Idris Pellworth: Prefers comment@fernpost.example",
        "[Sheet: Orders]\nItem\tPrice\tWith tax\nRope\t10.1\t12.12\n",
        "C2: =B2*1.2",
        "Checked by box@fernpost.example",
        "[Sheet: Old, hidden]\nLogin\tPassword\nhidden@fernpost.example\ttulipmoon",
        "Kept by footer@fernpost.example",
    ],
)
def test_every_part_of_a_workbook_is_given(read, expected):
    assert expected in read(sample("book.xlsx"))


def test_a_sheet_that_a_program_wrote_has_no_positions_or_results(read):
    rows = '<row><c t="inlineStr"><is><t>Sum</t></is></c><c><f>1+2</f></c></row>'
    last = '<row r="1048576"><c r="XFD1048576" t="b"><v>1</v></c></row>'
    assert read(xlsx(rows + last)) == "[Sheet: One]\nSum\t=1+2\t\n\n\t\tTRUE"


@pytest.mark.parametrize(
    ("code", "stored", "shown"),
    [
        ("General", "4.012888888881881E+15", "4012888888881881"),
        ("0.00E+00", "4915112345678", "4915112345678"),
        ("#,##0.00", "0.30000000000000004", "0.3"),
        ("000\\-00\\-0000", "36904399", "036-90-4399"),
        ('"+"0', "4915112345678", "+4915112345678"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "2025550143", "(202) 555-0143"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "5550143", "555-0143"),
        ("#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "-12.5", "-12.5 €"),
        ('0" days"', "3", "3 days"),
        ("[$-409]d\\ mmmm\\ yyyy", "30748", "1984-03-07"),
        ("dd/mm/yyyy hh:mm", "30748.5", "1984-03-07 12:00:00"),
        ("[h]:mm", "1.5", "36:00:00"),
        ("yyyy-mm-dd", "4915112345678", "4915112345678"),
    ],
)
def test_a_number_reads_as_the_sheet_means_it(code, stored, shown):
    assert spelling_of(code, from_1904=False)(Decimal(stored)) == shown


def test_dates_may_count_from_1904():
    assert spelling_of("d/m/yy", from_1904=True)(Decimal(29286)) == "1984-03-07"


def test_slides_come_with_their_notes_and_comments(read):
    assert read(sample("talk.pptx")).replace("\n\n", "\n").split("\n") == [
        "[Slide 1]",
        "Welcome, Marisol Okonkwo-Hale",
        "Write to us (link@fernpost.example)",
        "In a group: box@fernpost.example",
        "[Picture, not read: The new office]",
        "[Speaker's notes]",
        "Thank notes@fernpost.example first.",
        "[Comment by Idris Pellworth]",
        "Ask comment@fernpost.example",
        "[Slide 2, hidden]",
        "Name\tAccount number",
        "Idris Pellworth\t55120983",
    ]
