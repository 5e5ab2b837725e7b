import pytest

from coatcheck.analyzers.patterns.checksums import VALIDATORS
from coatcheck.analyzers.rules import Rule, Rules
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Evidence, Passage


def found(rule, text):
    return [text[e.start : e.end] for e in Rules([rule]).analyze([Passage(text)])[0]]


def test_offsets_are_code_points():
    rules = Rules([Rule("CUSTOMER_ID", r"\bCUST-\d{6}\b", 0.6)])
    assert rules.types == {"CUSTOMER_ID"}
    assert rules.analyze([Passage("😀é CUST-123456"), Passage("")]) == [
        [Evidence(3, 14, "CUSTOMER_ID", 0.6)],
        [],
    ]


def test_a_capture_group_picks_the_value_and_may_be_absent():
    assert found(Rule("BADGE", r"badge(?: (\d+))?", capture_group=1), "badge 12, badge, badge 7") == [
        "12",
        "7",
    ]


@pytest.mark.parametrize(
    ("validator", "right"),
    [
        ("luhn", "7992-7398-713"),
        ("iban", "de89 3704 0044 0532 0130 00"),
        ("aba_routing", "021000021"),
        ("au_medicare", "2123 45670 1"),
        ("br_cpf", "529.982.247-25"),
        ("cn_id", "11010519491231002X"),
        ("de_tax_id", "86095742719"),
        ("fr_nir", "184127645108946"),
        ("in_aadhaar", "2341 2341 2346"),
        ("pl_pesel", "44051401359"),
        ("se_personnummer", "811218-9876"),
        ("th_id", "1101700230708"),
        ("tr_id", "10000000146"),
        ("uk_nhs", "943 476 5919"),
        ("us_npi", "1234567893"),
        ("za_id", "8001015009087"),
    ],
)
def test_a_validator_keeps_only_right_checksums(validator, right):
    mistyped = right[:4] + right[4:].translate(str.maketrans("0123456789", "1234567890"))[:2] + right[6:]
    assert found(Rule("ID", r"[^;]+", validator=validator), f"{mistyped};{right}") == [right]


@pytest.mark.parametrize("validator", VALIDATORS)
def test_a_validator_rejects_text_of_any_other_form(validator):
    assert found(Rule("ID", r"[^;]+", validator=validator), "abc;-;٣٣²;1;" + "9" * 5000) == []


def test_a_pattern_that_would_backtrack_for_ever_just_does_not_match():
    assert found(Rule("ID", r"(a+)+b"), "a" * 50_000) == []


@pytest.mark.parametrize(
    ("rule", "mend"),
    [
        (Rule("customer id", "x"), "upper-case words"),
        (Rule("ID", "x", score=1.5), "between 0 and 1"),
        (Rule("ID", "(x)", capture_group=2), "capture_group between 0 and 1"),
        (Rule("ID", "x", validator="lunh"), "choose from luhn, iban"),
        (Rule("ID", "(?<=Vask)x"), "no look-around"),
        (Rule("ID", "(Vask"), "missing )"),
        (Rule("ID", "x*"), "empty text"),
        (Rule("ID", "\bx"), "single quotes"),
    ],
)
def test_a_wrong_rule_is_named_with_its_mend_and_without_its_pattern(rule, mend, capfd):
    with pytest.raises(ConfigurationError, match="Rule 2 ") as error:
        Rules([Rule("GOOD", "x"), rule])
    assert mend in error.value.message
    assert "Vask" not in error.value.message + capfd.readouterr().err


@pytest.mark.parametrize(
    ("pattern", "text", "values"),
    [
        (r"(?i)\bcafé andré\b", "Im CAFÉ ANDRÉ, nicht im café andrés", ["CAFÉ ANDRÉ"]),
        (r"\b(?:René|Renée|Émile)\b", "Renée, Émile René", ["Renée", "Émile", "René"]),
        (r"\bné\b \bà\b\s+\pL+$", "né à Orléans", ["né à Orléans"]),
        (r"\b[А-Я]{2}-\d{4}\b", "ДОГ-1234 и ДГ-5678", ["ДГ-5678"]),
        (r"\b\Qé.é\E\b", "éxé é.é", ["é.é"]),
        (r"\b(?P<name>[]\p{Greek}]+)\b", "ο Νίκος", ["ο", "Νίκος"]),
        (r"\b(?:東京|商事)\b", "は東京商事へ", ["東京", "商事"]),
        (r"\bCUST-\d{6}\b", "客户CUST-123456和 בCUST-654321", ["CUST-123456", "CUST-654321"]),
        (r"\bCUST-\d{6}\b", "é CUST-1234567 x_CUST-123456", []),
        (r"\bÉtude", "Études, réÉtude", ["Étude"]),
    ],
)
def test_a_word_boundary_holds_in_any_script(pattern, text, values):
    assert found(Rule("CUSTOMER", pattern), text) == values


def test_a_capture_group_is_right_beside_such_a_boundary():
    rule = Rule("BADGE", r"\bÉquipe(?: (\d+))?\b", capture_group=1)
    assert found(rule, "Équipe 12, Équipe, l'Équipe 7") == ["12", "7"]
