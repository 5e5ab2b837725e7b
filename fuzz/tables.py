"""However a table is saved, every value under a label is replaced, and nothing in any other column."""

import csv
import io

from fuzz.choices import Choices
from fuzz.layout import PREFIXES, prefixed, replaced

_LABELS = [
    "account",
    "Account No.",
    "Acct #",
    "ACCOUNT_NUMBER",
    "Policy number (old)",
    "BSN__c",
    "Kontonummer:",
]
_NAMES = ["name", "Total (EUR)", "notes", "Status?", "e-mail / other", "Rate %", "first\nvisit", "a,b"]
_CELLS = [
    "",
    "x",
    "1234567",
    "Lind, Bo",
    'said "no"',
    "two\nlines",
    "three\n\nlines",
    "a;b",
    " padded ",
    "5'10\"",
]
_TITLES = ["", "", "Customers\n", "Export of 2027-01-02\n\n", "Accounts, by region\n", "sep=;\n"]


def check(data: bytes) -> None:
    choices = Choices(data)
    header = [choices.one_of(_NAMES) for _ in range(choices.one_of([0, 1, 2, 4, 12]))]
    header *= 10 if len(header) == 12 and "first\nvisit" not in header else 1
    column = choices.below(len(header) + 1)
    header.insert(column, choices.one_of(_LABELS))
    trailing = [""] * choices.below(3)
    rows, values = [header + trailing], []
    for number in range(1 + choices.below(8)):
        row = [choices.one_of(_CELLS) for _ in header]
        values.append(str(88231907 + 1013 * number))
        row[column] = values[-1] + choices.one_of(["", "", ".0"])
        if choices.below(4) == 3:
            rows.append([])
        rows.append(row[: column + 1] if choices.below(4) == 3 else row + trailing)

    saved = io.StringIO()
    ending, quoting = choices.one_of(["\n", "\r\n"]), choices.one_of([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(saved, delimiter=choices.one_of(",;\t|"), lineterminator=ending, quoting=quoting).writerows(
        rows
    )
    text = choices.one_of(_TITLES) + saved.getvalue()
    if choices.below(2):
        text = prefixed(text, choices.one_of(list(PREFIXES)))
    assert replaced(text) == values, repr(text)
