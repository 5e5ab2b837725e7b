from datetime import date

import pytest

from coatcheck.values.addresses import address_parts
from coatcheck.values.dates import DAY_FIRST, MONTH_FIRST, date_of, order_in
from coatcheck.values.parts import part_named, part_of


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("Marisol Okonkwo-Hale", "Marisol", "Okonkwo-Hale"),
        ("Okonkwo, Marisol", "Marisol", "Okonkwo"),
        ("marisol okonkwo", "marisol", "okonkwo"),
        ("ilse_varga", "ilse", "varga"),
        ("Femke van der Berg", "Femke", "van der Berg"),
        ("Dara J. O'Connell", "Dara", "O'Connell"),
        ("Lucía García Márquez", "Lucía", "García Márquez"),
        ("DUPONT Marie", "Marie", "DUPONT"),
        ("Сидоров Иван Петрович", "Иван", "Сидоров"),
        ("Wang Xiaoming", "Xiaoming", "Wang"),
        ("김민준", "민준", "김"),
        ("J. Pellworth", None, "Pellworth"),
        ("Kim Smith", None, None),
        ("Chen Wei", None, None),
        ("Nguyen Van An", None, None),
        ("Okonkwo", None, None),
    ],
)
def test_a_name_is_cut_only_where_its_order_is_sure(name, first, last):
    assert (part_of(name, "PERSON", "FIRST"), part_of(name, "PERSON", "LAST")) == (first, last)


@pytest.mark.parametrize(
    ("address", "street", "postcode", "city"),
    [
        ("14 Larch Row, Leeds LS6 2QT", "14 Larch Row", "LS6 2QT", "Leeds"),
        ("Flat 2, 14 Larch Row, Leeds, LS6 2QT", "Flat 2, 14 Larch Row", "LS6 2QT", "Leeds"),
        ("14 Larch Row, Otley, West Yorkshire LS21 1AB", None, "LS21 1AB", None),
        (
            "12045 Elm St, Apt 1204, San Antonio, TX 78205-1234",
            "12045 Elm St, Apt 1204",
            "78205-1234",
            "San Antonio",
        ),
        ("9 Elm St\nSalem OR 97301\nUSA", "9 Elm St", "97301", "Salem"),
        ("Lindenstraße 12, 60311 Frankfurt am Main", "Lindenstraße 12", "60311", "Frankfurt am Main"),
        ("Lindenstraße 12 10115 Berlin", "Lindenstraße 12", "10115", "Berlin"),
        ("Kerkstraat 5, 1017 GC Amsterdam", "Kerkstraat 5", "1017 GC", "Amsterdam"),
        ("Via Roma 3, 20121 Milano MI", "Via Roma 3", "20121", "Milano"),
        ("88 Bay St, Toronto, ON M5J 2T3", "88 Bay St", "M5J 2T3", "Toronto"),
        ("3 Rue Haute, Lyon", "3 Rue Haute", None, "Lyon"),
        ("12045 Elm Street", None, None, None),
    ],
)
def test_an_address_is_cut_around_its_postcode(address, street, postcode, city):
    parts = address_parts(address)
    assert (parts.get("STREET"), parts.get("POSTCODE"), parts.get("CITY")) == (street, postcode, city)


@pytest.mark.parametrize(
    ("value", "type_", "part", "expected"),
    [
        ("03/04/1985", "DATE_OF_BIRTH", "YEAR", "1985"),
        ("19850403", "DATE_OF_BIRTH", "YEAR", "1985"),
        ("03/04/85", "DATE_OF_BIRTH", "YEAR", None),
        ("ilse@fernpost.example", "EMAIL_ADDRESS", "DOMAIN", "fernpost.example"),
        ("DE89 3704 0044 0532 0130 00", "IBAN_CODE", "LAST4", "3000"),
        ("+44 7700 900417", "PHONE_NUMBER", "LAST4", "0417"),
        ("020 7946 0958 ext. 1234", "PHONE_NUMBER", "LAST4", None),
        ("hunter2hunter2", "SECRET", "LAST4", None),
    ],
)
def test_other_parts(value, type_, part, expected):
    assert part_of(value, type_, part) == expected


@pytest.mark.parametrize(
    ("value", "order", "expected"),
    [
        ("03/04/1985", "", None),
        ("03/04/1985", DAY_FIRST, date(1985, 4, 3)),
        ("03/04/1985", MONTH_FIRST, date(1985, 3, 4)),
        ("23/04/1985", MONTH_FIRST, date(1985, 4, 23)),
        ("4/23/1985", "", date(1985, 4, 23)),
        ("04/04/1985", "", date(1985, 4, 4)),
        ("3.4.1985", "", date(1985, 4, 3)),
        ("23/04/85", "", None),
        ("31/02/1985", "", None),
        ("April 3rd, 1985", "", date(1985, 4, 3)),
        ("3. März 1985", "", date(1985, 3, 3)),
        ("April 1985", "", None),
    ],
)
def test_a_date_is_never_guessed(value, order, expected):
    assert date_of(value, order) == expected


def test_a_text_settles_the_order_only_if_all_its_signs_agree():
    assert order_in("Born (MM/DD/YYYY): 03/04/1985") == MONTH_FIRST
    assert order_in("Born 03/04/1985, joined 25/12/2019") == DAY_FIRST
    assert order_in("Born 03/04/1985, joined 25/12/2019, left 12/25/2021") == ""


@pytest.mark.parametrize(
    ("field", "part"),
    [
        ("last_name", "LAST"),
        ("customerFirstName", "FIRST"),
        ("Nachname", "LAST"),
        ("first_and_last_name", ""),
        ("name_surname", ""),
        ("arrived_first", ""),
        ("name", ""),
    ],
)
def test_a_field_asks_for_a_part_only_by_naming_it_alone(field, part):
    assert part_named(field, "PERSON") == part
