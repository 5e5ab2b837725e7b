import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.analyzers.tagger import Tagger
from coatcheck.analyzers.tagger.model import WEIGHTS
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Passage


@pytest.fixture(scope="module")
def tagger():
    return Tagger()


def found(tagger, text, label="PERSON", **context):
    [evidence] = tagger.analyze([Passage(text, **context)])
    return [text[item.start : item.end] for item in evidence if item.label == label]


NAMES = [
    ("Write a long welcome note for Tobias Quennell.", ["Tobias Quennell"]),
    ("Is Ngozi Feldhaus's order late?", ["Ngozi Feldhaus"]),
    ("Please ask Dr. Halloran to call back.", ["Halloran"]),
    ("Present: Ilse Varga, Corvin Adeyemi and Bao Nyquist", ["Ilse Varga", "Corvin Adeyemi", "Bao Nyquist"]),
    ("It was signed by Mary-Kate J. O'Sullivan, our auditor.", ["Mary-Kate J. O'Sullivan"]),
    ("hey its priyanka lindqvist, where is my parcel", ["priyanka lindqvist"]),
    ("PATIENT: LEOCADIA FINCH\r\nWARD: 4", ["LEOCADIA FINCH"]),
    ("😀😀 Thanks,\n\nJosé Valderrama", ["José Valderrama"]),
    ("id,name,plan\n7,Lotte Arrieta,Basic", ["Lotte Arrieta"]),
    ("Mr Parkinson has Parkinson's disease.", ["Parkinson"]),
    ("Okafor's disease is getting worse.", ["Okafor"]),
    ("Die Rechnung hat Jürgen Achterberg gestern bezahlt.", ["Jürgen Achterberg"]),
    ("La factura la pagó ayer Inés Barrenechea Ruiz.", ["Inés Barrenechea Ruiz"]),
    ("La facture a été réglée par Maëlle Desrosiers hier.", ["Maëlle Desrosiers"]),
    ("A fatura foi paga ontem por Conceição Figueiredo.", ["Conceição Figueiredo"]),
    ("La fattura è stata pagata da Gianluca Brambilla.", ["Gianluca Brambilla"]),
    ("De factuur is door Femke van der Linden betaald.", ["Femke van der Linden"]),
    ("这张发票是陈晓峰昨天支付的。", ["陈晓峰"]),
    ("請求書は中島健一さんが支払いました。", ["中島健一"]),
    ("청구서는 박지훈이 어제 결제했습니다.", ["박지훈"]),
    ("Счёт вчера оплатила Людмила Воронцова.", ["Людмила Воронцова"]),
    ("Fakturę opłacił wczoraj Przemysław Gajewski.", ["Przemysław Gajewski"]),
    ("Faturayı dün Gülşen Karabulut ödedi.", ["Gülşen Karabulut"]),
    ("دفع منير الشامي الفاتورة أمس.", ["منير الشامي"]),
    ("कल बिल का भुगतान सुनीता त्रिपाठी ने किया।", ["सुनीता त्रिपाठी"]),
    ("A számlát tegnap Halász Gergely fizette ki.", ["Halász Gergely"]),
    ("deliver to Philippa Oosterhuis", ["Philippa Oosterhuis"]),
    ("can you ask xiaolan zhou about it", ["xiaolan zhou"]),
    ("Cleopatra called about her refund.", ["Cleopatra"]),
]


@pytest.mark.parametrize(("text", "names"), NAMES)
def test_a_name_is_one_span_without_title_or_possessive(tagger, text, names):
    assert found(tagger, text) == names


@pytest.mark.parametrize(
    "order", ["Greet", "Ring", "Fire", "Liebe", "Reassure", "Summon", "Applaud", "Consult"]
)
@pytest.mark.parametrize("name", ["Anna", "Tobias Quennell", "Marisol Okonkwo-Hale"])
def test_the_word_that_opens_a_prompt_is_no_part_of_the_name(tagger, order, name):
    text = f"{order} {name}"
    assert found(tagger, text) + found(tagger, text, "STREET_ADDRESS") == [name]


@pytest.mark.parametrize(
    "address",
    [
        "4417 Larkspur Avenue, Apt 12, Dayton, OH 45402",
        "Flat 3, 28 Fenwick Road, Leeds LS6 2QT",
        "Lindenallee 14, 50968 Köln",
        "12 rue des Tanneurs, 67000 Strasbourg",
        "90 Wren Street\nHobart TAS 7000",
    ],
)
def test_an_address_is_one_span(tagger, address):
    assert found(tagger, f"The sofa should go to {address}. Ring twice.", "STREET_ADDRESS") == [address]


def test_a_name_in_hebrew_is_found_though_a_word_near_it_may_be_taken_for_one(tagger):
    assert "דפנה לוינסון" in found(tagger, "את החשבונית שילמה אתמול דפנה לוינסון.")


def test_places_and_organizations_have_their_own_types(tagger):
    text = "Siemens has opened an office in Lisbon."
    assert (found(tagger, text, "ORGANIZATION"), found(tagger, text, "LOCATION")) == (["Siemens"], ["Lisbon"])


@pytest.mark.parametrize(
    "text",
    [
        "Can one individual hold two library cards?",
        "Explain Dijkstra's algorithm, then convert 70 Fahrenheit to Celsius.",
        "Our Jenkins job deploys the Django app and restarts Kafka.",
        "Echo this: bao.nyquist@reed.example",
        "Echo that back: 12 crates",
        "Started Farxiga and Tamsulosin. Tinel sign negative.",
        "The Pledgor shall indemnify the Custodian.",
        'interface Options {\n  /** Determines the depth. */\n  strict?: boolean;\n  os: "darwin";\n}',
        "متى سيتم دفع التعويض؟",
        "Когда откроется новая станция метро?",
        "ร้านเปิดกี่โมง",
        "Hvenær opnar sundlaugin á morgun?",
        "ነገ ዝናብ ይዘንባል?",
        "class OrderBook(BaseModel):\n    def total(self) -> Decimal:\n        return sum(self.items)",
        "Hi PERSON_k3x9w2mb, we shipped it to STREET_ADDRESS_a81mz0qe.",
        "A crate holds 24 bottles, and 150 crates cost $3,600.",
        'assert rotate("ablen", "lenab")',
    ],
)
def test_ordinary_prompts_hold_nothing_personal(tagger, text):
    assert found(tagger, text) + found(tagger, text, "STREET_ADDRESS") == []


def test_a_json_string_is_read_with_its_key(tagger):
    assert found(tagger, "okafor", key="last_name") == ["okafor"]
    assert found(tagger, "Brown", key="surname") == ["Brown"]
    assert found(tagger, "Brown", key="color") == []
    assert found(tagger, "get_weather", key="name") == []
    assert found(tagger, "paid", key="Ilse Varga") == []
    assert found(tagger, "Alice", is_key=True) == ["Alice"]
    assert found(tagger, "45402", "STREET_ADDRESS", key="zip_code") == ["45402"]
    assert found(tagger, "45402", "STREET_ADDRESS", key="total") == []


def test_a_name_is_found_whole_wherever_the_windows_fall(tagger):
    for before in range(0, 260, 3):
        text = "so " * before + "we wrote to Tobias Quennell about it " + "so " * (260 - before)
        assert found(tagger, text) == ["Tobias Quennell"]


@pytest.mark.parametrize("filler", ["The parcel left on time. ", "7", "x", "雨", " ", "😀"])
def test_nothing_before_a_name_hides_it(tagger, filler):
    text = filler * (33_000 // len(filler)) + "\nPlease write to Tobias Quennell."
    assert found(tagger, text)[-1:] == ["Tobias Quennell"]


def test_a_result_is_the_same_to_the_last_bit_in_any_company(tagger):
    texts = [text for text, _ in NAMES]
    passages = [Passage(text) for text in [*texts, "", " ", "ABCD", "雨" * 70, " ".join(texts)]]
    passages += [Passage(word, key="name") for text in texts for word in text.split()]
    random.Random(0).shuffle(passages)
    alone = [tagger.analyze([passage])[0] for passage in passages]
    assert sum(map(len, alone)) > 50
    assert Tagger(threads=1).analyze(passages[::-1]) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.analyze, [passages] * 4)) == [alone] * 4


@given(st.lists(st.text() | st.sampled_from(["Ilse Varga", " ", "\n", "▁", "␂", "12 Elm St", "İ", "ß"])))
def test_spans_lie_in_order_inside_any_text(tagger, parts):
    text = "".join(parts)
    for evidence in tagger.analyze([Passage(text), Passage(text, key=text)]):
        done = 0
        for start, end, label, score in evidence:
            assert done <= start < end <= len(text) and label in tagger.types and 0 < score <= 1
            done = end


def test_an_execution_provider_that_is_not_there_stops_start_up():
    with pytest.raises(ConfigurationError, match=r"Choose from .*CPUExecutionProvider"):
        Tagger(execution_provider="AbacusExecutionProvider")


def test_importing_loads_no_heavy_library_and_building_switches_telemetry_off():
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
import coatcheck.analyzers.onnx, coatcheck.analyzers.tagger, coatcheck.inspection.onnx
assert not {"numpy", "onnxruntime", "tokenizers"} & set(sys.modules)
coatcheck.analyzers.tagger.Tagger()
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and "huggingface_hub" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_weights_stay_under_sixty_megabytes():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 60_000_000
