import re

import pytest

from tests.documents.samples import FILES, drawn, pdf, sample
from tests.documents.staff import HEADER, STAFF


def rows(text, width):
    return [cells for line in text.split("\n") if len(cells := line.split("\t")) == width]


def test_two_columns_read_in_order_and_lines_are_joined(read):
    text = read(sample("columns.pdf"))
    order = re.findall("Harbour news|The winter|First|Second|Third|Fourth|Fifth|Sixth|Write to", text)
    assert ",".join(order) == "Harbour news,The winter,First,Second,Third,Fourth,Fifth,Sixth,Write to"
    for whole in (
        "Marisol Okonkwo-Hale",
        "DE89 3704 0044 0532 0130 00",
        "+44 7700 900417",
        "was clear again",
    ):
        assert whole in text


def test_a_table_keeps_its_columns_and_gets_its_header_on_every_page(read):
    pages = re.split(r"\[Page \d\]", read(sample("staff.pdf")))[1:]
    tables = [rows(page, len(HEADER)) for page in pages]
    assert len(pages) > 2 and all(table[0] == HEADER for table in tables)
    assert [row for table in tables for row in table[1:]] == STAFF


def test_a_sheet_whose_numbers_touch_the_next_cell_stays_a_table(read):
    assert rows(read(sample("book.pdf")), 5) == [
        ["Account number", "Name", "Date of birth", "Card", "Discount"],
        ["00731045", "Marisol Okonkwo-Hale", "07/03/84", "378282246310005", "12.5%"],
        ["55120983", "Idris Pellworth", "23/11/71", "", "7.0%"],
    ]


def test_comments_links_and_pictures_are_given_and_a_footnote_stays_apart(read):
    text = read(sample("contract.pdf"))
    assert re.search(r"\[Comment by Idris Pellworth.*\] Ask comment@", text)
    for expected in ("[Link] link@fernpost.example", "[Picture, not read]", "Okonkwo-Hale.^1"):
        assert expected in text


LEFT = ["the river rose all through the night and", "the ferry stayed in port until it fell again"] * 3
RIGHT = ["meanwhile the school opened its hall to", "all those who had lost their heating there"] * 3


def test_columns_that_are_drawn_line_by_line_read_in_order(read):
    lines = [(x, 100 + 12 * n, side[n]) for n in range(6) for x, side in ((50, LEFT), (320, RIGHT))]
    assert read(pdf(drawn(*lines))).split()[2:] == " ".join(LEFT + RIGHT).split()


def test_a_narrow_column_keeps_its_values_whole(read):
    paragraphs = read(sample("narrow.pdf")).split("\n")
    source = (FILES.parent / "sources/narrow.fodt").read_text()
    expected = re.findall(r'"Body">(.*)</text:p>', source)
    assert len(expected) == 4 and [line for line in paragraphs[1:] if line] == expected


def test_a_number_that_just_fills_a_line_stays_apart_from_the_next_word(read):
    lines = [
        "please pay all of the rest",
        "of the sum by the end of",
        "the week, and send it to",
        "DE8937040044053201",
        "within the agreed time",
    ]
    text = read(pdf(drawn(*((50, 100 + 12 * n, line) for n, line in enumerate(lines)))))
    assert text.split("\n")[1] == " ".join(lines)


def test_values_that_are_drawn_after_all_labels_stand_beside_them(read):
    form = [["Name:", "Noor Sato"], ["Account number:", "48213377"], ["Date of birth:", "7 March 1984"]]
    pieces = [(50 + 150 * side, 100 + 12 * n, row[side]) for side in (0, 1) for n, row in enumerate(form)]
    assert rows(read(pdf(drawn(*pieces))), 2) == form


def test_a_table_on_a_turned_page_reads_like_any_other(read):
    table = [["Name", "Account number"], ["Noor Sato", "48213377"], ["Yuki Sato", "55120983"]]
    cells = [(50 + 150 * x, 500 + 20 * y, cell) for y, row in enumerate(table) for x, cell in enumerate(row)]
    assert rows(read(pdf(f"0 1 -1 0 595 0 cm\n{drawn(*cells)}", page_entries="/Rotate 90")), 2) == table


def test_a_table_that_spaces_line_up_keeps_its_columns(read):
    lines = [
        "Name         Team   Account number",
        "Noor Sato           48213377",
        "Yuki Sato    Legal  55120983",
    ]
    text = read(pdf(drawn(*[(50, 100 + 12 * n, line) for n, line in enumerate(lines)]), font="Courier"))
    assert rows(text, 3)[1:] == [["Noor Sato", "", "48213377"], ["Yuki Sato", "Legal", "55120983"]]


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("Beatrix Vanden-", "berghe today", "Vandenberghe"),
        ("Marisol Okonkwo-", "Hale today", "Okonkwo-Hale"),
        ("the address anne-", "marie@fernpost.example", "anne-marie@fernpost.example"),
        ("the number 536-", "90-4399 today", "536-90-4399"),
    ],
)
def test_a_value_that_a_hyphen_breaks_is_whole(read, end, start, whole):
    assert whole in read(pdf(drawn((50, 100, f"Please send all of it to {end}"), (50, 112, start))))


def test_a_form_field_is_given_by_its_name_and_beside_its_label(read):
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(Text1)/V(48213377)/Rect[150 738 300 752]>>"
    text = read(pdf(drawn((50, 100, "Account number:")), page_entries=f"/Annots[{field}]"))
    assert "Account number:\t48213377" in text and "[Form field] Text1: 48213377" in text


def test_a_form_field_takes_the_label_above_it(read):
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(Text1)/V(48213377)/Rect[50 724 300 738]>>"
    text = read(pdf(drawn((50, 100, "Account number")), page_entries=f"/Annots[{field}]"))
    assert "Account number: 48213377" in text


def test_cells_that_nearly_touch_or_wrap_upwards_or_stand_alone_keep_their_columns(read):
    cells = [(50, 100, "Date of"), (50, 112, "birth"), (120, 112, "Phone"), (188, 112, "Account no.")]
    cells += [(50, 130, "25/4/19"), (50, 142, "91"), (120, 142, "020 7946 0982"), (188, 142, "669981214")]
    assert rows(read(pdf(drawn(*cells, (188, 160, "967403671")))), 3) == [
        ["Date of birth", "Phone", "Account no."],
        ["25/4/1991", "020 7946 0982", "669981214"],
        ["", "", "967403671"],
    ]


def test_a_pages_header_does_not_take_over_the_table_below_it(read):
    def page(*table):
        cells = [
            (50 + 150 * x, 60 + 20 * y, cell) for y, row in enumerate(table) for x, cell in enumerate(row)
        ]
        return drawn(*[cell for cell in cells if cell[2]], (30, 40, "Printed today"), (280, 40, "Staff"))

    header, one, two = ["Name", "Team", "Account"], ["Noor", "Legal", "48213377"], ["Yuki", "", "55120983"]
    second = read(pdf(page(header, one, one), page(two, two))).partition("[Page 2]")[2]
    assert "\n".join(map("\t".join, [header, two, two])) in second


def test_a_table_of_words_alone_gets_its_header_again(read):
    def page(*table):
        return drawn(
            *[(50 + 150 * x, 60 + 20 * y, c) for y, row in enumerate(table) for x, c in enumerate(row)]
        )

    header, row = ["Team", "Password"], ["Legal", "tulipmoon"]
    text = read(pdf(page(header, row), page(row), page(header, row)))
    assert rows(text, 2) == [header, row] * 3


def test_narrow_columns_of_prose_are_not_taken_for_a_table(read):
    columns = [[f"word {letter}{number}" for number in range(20)] for letter in "abc"]
    lines = [(50 + 150 * x, 60 + 16 * y, line) for x, one in enumerate(columns) for y, line in enumerate(one)]
    assert read(pdf(drawn(*lines))).split()[2:] == " ".join(line for *_, line in lines).split()


def test_two_words_that_fill_a_justified_line_stay_in_their_sentence(read):
    lines = [(50, 100, "please send this to"), (50, 112, "Noor "), (140, 112, "Sato"), (50, 124, "today")]
    assert "Noor Sato" in read(pdf(drawn(*lines), font="Courier"))


def test_a_page_without_text_says_so_in_its_place(read):
    text = read(pdf(drawn((50, 100, "One")), "", drawn((50, 100, "Three"))))
    assert re.fullmatch(r"\[Page 1\]\sOne\s+\[Page 2\]\s\[No readable text.*\]\s+\[Page 3\]\sThree", text)
