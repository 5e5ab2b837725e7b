"""Names that stand alone in cells, with the default engine."""

import json
import re
from itertools import cycle

import pytest

from coatcheck import Engine

FIRST = [
    "Anna",
    "Delphine",
    "Tom",
    "Perpetua",
    "Omar",
    "Soren",
    "Priya",
    "Quill",
    "Maria",
    "Lorcan",
    "John",
    "Maelys",
]
LAST = [
    "Smith",
    "Honeycutt",
    "Keller",
    "Ironside",
    "Patel",
    "Lightfoot",
    "Jones",
    "Quarrie",
    "Chen",
    "Salt",
    "Ruiz",
    "Oakes",
]
CITIES, STATES = ["Leeds", "Austin", "Lyon"], ["Open", "Pending"]
HEADER = ["id", "first_name", "last_name", "city", "status"]
ROWS = [[str(n), *cells] for n, cells in enumerate(zip(FIRST, LAST, cycle(CITIES), cycle(STATES)), 100)]


def lines(spell, rows=(HEADER, *ROWS)):
    return "\n".join(map(spell, rows))


def padded(border):
    return lambda row: border.join(cell.ljust(12) for cell in row)


def quoted(row):
    return ", ".join(f"'{cell}'" for cell in row)


TABLES = {
    "csv": lines(",".join),
    "tsv after a title": "Members\t\t2027\n" + lines("\t".join),
    "quoted, with CRLF": lines(lambda row: ";".join(f'"{cell}"' for cell in row) + "\r"),
    "markdown": lines(lambda row: f"| {' | '.join(row)} |", [HEADER, ["---"] * 5, *ROWS]),
    "bold": lines(lambda row: f"| **{'** | **'.join(row)}** |", [HEADER, ["---"] * 5, *ROWS]),
    "stray spaces": lines(" ,".join),
    "psql": lines(padded(" | ")).replace("\n", "\n" + "-----+" * 4 + "-----\n", 1),
    "aligned": lines(padded("  ")),
    "html": lines(lambda row: f"<tr><td>{'</td><td>'.join(row)}</td></tr>"),
    "tuples": repr(list(map(tuple, [HEADER, *ROWS]))),
    "sql": lines(lambda row: f"INSERT INTO users ({', '.join(HEADER)}) VALUES ({quoted(row)});", ROWS),
    "numbered lines": lines(lambda pair: f"{pair[0]:6}\t{','.join(pair[1])}", enumerate([HEADER, *ROWS], 1)),
}


@pytest.fixture(scope="module")
def redact():
    engine = Engine()
    return lambda text: engine.session().redact(text)


def left(words, text):
    return [word for word in words if re.search(rf"\b{word}\b", text)]


@pytest.mark.parametrize("form", TABLES)
def test_the_names_go_and_all_else_stays(redact, form):
    assert redact(TABLES[form]) == re.sub(rf"\b(?:{'|'.join(FIRST + LAST)})\b", "[PERSON]", TABLES[form])


@pytest.mark.parametrize(
    "text",
    [
        lines(",".join, ROWS),
        lines(lambda row: f"INSERT INTO users VALUES ({quoted(row)});", ROWS),
        "Name\n" + "\n".join(LAST),
        json.dumps([{"id": n, "name": name} for n, name in enumerate(FIRST)]),
    ],
)
def test_the_other_names_in_a_column_do_for_a_header(redact, text):
    assert left(FIRST + LAST, redact(text)) == []


def test_in_a_short_table_the_header_is_enough(redact):
    assert redact("Name;Ort\nUte Lang;Ulm\n") == "Name;Ort\n[PERSON];Ulm\n"
    assert redact("First,Last,Sum\nQuill,Oakes,4\n") == "First,Last,Sum\n[PERSON],[PERSON],4\n"
    assert redact("first_name,last_name\nBrisa,Honeycutt\n") == "first_name,last_name\n[PERSON],[PERSON]\n"


def test_what_stands_for_nobody_stays_in_a_column_of_names(redact):
    cells = [*FIRST, "Unassigned", "n/a", "Unassigned", "Total"]
    text = redact("ticket,assignee\n" + lines(lambda pair: f"{pair[0]},{pair[1]}", enumerate(cells, 500)))
    assert left(cells, text) == cells[len(FIRST) :]


def test_a_name_in_the_wrong_column_still_goes(redact):
    rows = [
        *ROWS,
        ["112", "Eve", "Baker", "Marisol Okonkwo", "Open"],
        ["113", "Ms", "Ruiz", "Henrietta", "Lyon", "Open"],
    ]
    assert left(["Marisol", "Okonkwo", "Henrietta"], redact(lines(",".join, [HEADER, *rows]))) == []


@pytest.mark.parametrize(
    "text",
    [
        "enum Field {\n  FirstName,\n  LastName,\n  Email,\n  Country,\n}",
        "SELECT first_name, last_name,\n       Region, Quota\nFROM Staff",
        'fields = (\n    ("first_name", "last_name"),\n    ("email", "groups"),\n)',
        "def greet(first_name, last_name):\n    return Pair(String, Option)\n",
        "name,price\nKettle,12\nDesk lamp,30\nStapler,4\n",
    ],
)
def test_code_and_products_below_such_a_header_stay(redact, text):
    assert redact(text) == text


def test_headers_may_stand_on_the_left(redact):
    rows = [["Surname", "Honeycutt", "Proudfoot", "Smith"], ["First name", "Delphine", "Soren", "Anna"]]
    assert redact(lines("\t".join, rows)) == lines(lambda row: row[0] + "\t[PERSON]" * 3, rows)


@pytest.mark.parametrize("line", ["04/01/2027, 10:02 - {}: on my way", "[4.1.27, 9:03:11 PM] {}: on my way"])
def test_the_senders_in_a_chat_are_a_column(redact, line):
    senders, others = ["Lorcan", "Maelys"], ["Agent", "Support"]
    assert left(senders + others, redact(lines(line.format, senders + others))) == others
