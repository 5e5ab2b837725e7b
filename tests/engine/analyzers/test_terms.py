import random
import unicodedata
from functools import partial

import pytest

from coatcheck import ConfigurationError, Passage
from coatcheck.analyzers.terms import Terms
from coatcheck.text.decoded import View
from tests.support.analyzers import engine_of


def found(terms, text):
    with engine_of(Terms("CUSTOMER", terms)).session() as session:
        return [text[span.start : span.end] for span in session.analyze(text)]


@pytest.mark.parametrize(
    ("term", "spelling"),
    [
        ("Café André", "CAFÉ ANDRÉ"),
        ("Café André", unicodedata.normalize("NFD", "café andré")),
        (unicodedata.normalize("NFD", "Café André"), "Café André"),
        ("Großhandel Weiß", "GROSSHANDEL WEISS"),
        ("Işık İnşaat", "IŞIK İNŞAAT"),
        ("IŞIK İNŞAAT", "ışık inşaat"),
        ("Άγιος Νικόλαος", "ΑΓΙΟΣ ΝΙΚΟΛΑΟΣ"),
        ("Северный Ветер", "северный ветер"),
        ("شركة النور", "شركة النور"),
        ("भारत निर्माण", "भारत निर्माण"),
        ("O'Brien & Sons", "O’BRIEN&SONS"),
        ("Nordlicht Media", "nordlicht_media"),
        ("Nordlicht Media", "Nordlicht \n Media"),
        ("Nordlicht Media", "Nordlicht%20Media"),
        ("Ｎｏｒｄｌｉｃｈｔ", "nordlicht"),
        ('"Fernpost, Inc."', "Fernpost, Inc"),
        ("C++ Works", "c++ works"),
    ],
)
def test_a_term_is_found_in_any_case_and_script(term, spelling):
    assert found(["Other", term], f"Straße 😀 for {spelling} today") == [spelling]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("東京商事", "明日は東京商事へ行く"),
        ("한빛상사", "한빛상사에서 왔다"),
        ("สยามทอง", "ไปสยามทองวันนี้"),
        ("Acme", "请给Acme打电话"),
    ],
)
def test_where_no_spaces_are_used_a_term_needs_none(term, text):
    assert found([term], text) == [term]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("André", "Andrés and Leandré"),
        ("Andr", "André"),
        ("राम", "रामायण"),
        ("Notable", "not able"),
        ("C++", "plain C"),
        ("Nordlicht Media", "Nordlicht, Media and Nordlicht"),
    ],
)
def test_a_part_of_a_word_or_of_a_term_is_not_found(term, text):
    assert found([term], text) == []


def test_terms_may_overlap_and_none_spans_two_passages():
    terms = Terms("CUSTOMER", ["Fern", "Fern Post Group", "", "---"])
    passages = [Passage("fern post group"), Passage("--- fern post"), Passage("group"), Passage("")]
    assert [[(e.start, e.end) for e in one] for one in terms.analyze(passages)] == [
        [(0, 4), (0, 15)],
        [(4, 8)],
        [],
        [],
    ]


@pytest.mark.parametrize(("lines", "cause"), [(["", " "], "no term"), (["a", "b," * 200], "line 2 ")])
def test_what_is_no_list_of_terms_is_refused(lines, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Terms("CUSTOMER", lines)


def test_every_term_of_a_long_list_is_found():
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdéж7", k=chance.randint(1, 9))) for _ in range(3000)]
    terms = [" ".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(12_000)]
    results = Terms("CUSTOMER", terms).analyze([Passage(term.upper()) for term in terms])
    assert all((0, len(term)) in [e[:2] for e in one] for term, one in zip(terms, results, strict=True))


def test_every_letter_is_found_in_each_of_its_cases_and_forms():
    words = [f"{letter}x{letter}" for letter in map(chr, range(0x2000)) if letter.lower() != letter.upper()]
    words = [word for word in words if word.isalpha() and View(word).text == word]
    terms = Terms("CUSTOMER", words)
    for spell in (str.lower, str.upper, str.title, partial(unicodedata.normalize, "NFD")):
        results = terms.analyze([Passage(spell(word)) for word in words])
        assert [word for word, one in zip(words, results, strict=True) if not one] == []
