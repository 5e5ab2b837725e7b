import logging
import socket

import httpx
import pytest
import respx
import spacy

from coatcheck.analyzers.presidio.local import LocalPresidio
from coatcheck.analyzers.presidio.remote import RemotePresidio
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.provider import Provider
from coatcheck.errors import AnalyzerError, ConfigurationError
from coatcheck.spans import Passage
from tests.support.presidio_server import PresidioServer, small_model

NAME = "Ilse Varga"
SSN = "536-90-4399"
MOCKED = "http://127.0.0.1:9"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("spacy")
    small_model(NAME).to_disk(path)
    return str(path)


@pytest.fixture(scope="module")
def server():
    with PresidioServer(small_model(NAME)) as running:
        yield running


@pytest.fixture(params=["local", "remote"])
def presidio(request, folder, server):
    made = []

    def make(**options):
        local = request.param == "local"
        made.append(LocalPresidio(folder, **options) if local else RemotePresidio(server.url, **options))
        return made[-1]

    yield make
    for analyzer in made:
        analyzer.close()


def found(analyzer, text, key="", least=0.4):
    (evidence,) = analyzer.analyze([Passage(text, key)])
    return {
        (text[start:end], label) for start, end, label, score in evidence if score >= least and label != "URL"
    }


def test_labels_become_built_in_types_at_code_point_offsets(presidio):
    analyzer = presidio()
    assert found(analyzer, f"🙂 Zoë asked {NAME} (i.varga@example.com) for {SSN}.") == {
        (NAME, "PERSON"),
        ("i.varga@example.com", "EMAIL_ADDRESS"),
        (SSN, "NATIONAL_ID"),
    }
    assert {"PERSON", "NATIONAL_ID", "CREDIT_CARD"} <= analyzer.types
    assert not {"US_SSN", "MAC_ADDRESS", "STREET_ADDRESS"} & analyzer.types


def test_the_operators_own_types_and_aliases_come_first(presidio):
    assert found(presidio(entity_types=["US_SSN"]), SSN) == {(SSN, "US_SSN")}
    analysis = Analysis([Provider("presidio", presidio(aliased=["US_SSN"]), aliases={"US_SSN": "SSN"})])
    assert "SSN" in analysis.types
    assert [span.type for span in analysis.run([Passage(SSN)], {"SSN"}, "", None)[0][0]] == ["SSN"]


def test_a_key_is_context_but_no_part_of_a_result(presidio):
    analyzer = presidio()
    assert found(analyzer, NAME, key="ownerName") == {(NAME, "PERSON")}
    assert found(analyzer, "nothing", key="4111111111111111") == set()
    assert analyzer.analyze([Passage(""), Passage(" - ", "name")]) == [[], []]


def test_long_text_is_read_to_its_end_and_across_window_boundaries(presidio):
    text = "word " * 999 + f"{NAME} " + "word " * 3000 + NAME
    (evidence,) = presidio().analyze([Passage(text, "note")])
    assert [item[:2] for item in evidence] == [(4995, 5005), (len(text) - 10, len(text))]


def test_in_process_it_connects_to_nothing_and_logs_no_text(folder, monkeypatch, caplog):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
    caplog.set_level(logging.DEBUG)
    assert found(LocalPresidio(folder), "Mail ilse@fernpost.example about react@18.2") == {
        ("ilse@fernpost.example", "EMAIL_ADDRESS")
    }
    with pytest.raises(ConfigurationError, match="spacy download"):
        LocalPresidio("xx_not_installed")
    assert not attempts and "fernpost" not in caplog.text


def test_in_process_it_takes_another_language_and_refuses_a_mismatch(tmp_path):
    small_model(NAME, language="de", label="PER").to_disk(tmp_path)
    assert found(LocalPresidio(str(tmp_path), language="de"), f"Frau {NAME} kommt") == {(NAME, "PERSON")}
    with pytest.raises(ConfigurationError, match="language"):
        LocalPresidio(str(tmp_path))


def test_spacys_vocabulary_levels_off(folder, monkeypatch):
    models, load = [], spacy.load
    monkeypatch.setattr(spacy, "load", lambda name: models.append(load(name)) or models[-1])
    analyzer = LocalPresidio(folder, max_new_strings=1000)
    most = len(models[0].vocab.strings) + 1000
    for order in range(10):
        words = " ".join(f"w{order}x{n}" for n in range(200))
        assert found(analyzer, f"Order {words} for {NAME}") == {(NAME, "PERSON")}
        assert len(models[-1].vocab.strings) <= most


def test_many_short_passages_take_few_round_trips(server):
    analyzer = RemotePresidio(server.url, headers={"x-key": "made-up"})
    passages = [Passage(NAME if n == 211 else f"item {n % 250}", "name") for n in range(1000)]
    server.requests.clear()
    results = analyzer.analyze(passages)
    analyzer.close()
    assert [n for n, evidence in enumerate(results) if evidence] == [211]
    assert [request.headers["x-key"] for request in server.requests] == ["made-up"] * 3


def test_readiness_tries_a_real_analysis(server):
    ready, misconfigured = RemotePresidio(server.url), RemotePresidio(server.url, language="de")
    analysis = Analysis([Provider("a", ready), Provider("b", misconfigured)])
    assert analysis.check() == (False, {"a": None, "b": "analyzer_unavailable"})
    analysis.close()


def result(**wrong):
    return httpx.Response(
        200, json=[[{"start": 0, "end": 4, "entity_type": "PERSON", "score": 0.9, **wrong}]]
    )


@pytest.mark.parametrize(
    ("fault", "code", "attempts"),
    [
        (httpx.ConnectError(NAME), "unavailable", 2),
        (httpx.ReadTimeout(NAME), "timeout", 2),
        (httpx.Response(500, text=NAME), "unavailable", 2),
        (httpx.Response(400, text=NAME), "failed", 1),
        *(
            (httpx.Response(200, text=junk), "invalid_response", 1)
            for junk in (NAME, "", "null", "[]", "[{}]", '[""]', "[[], []]", "[[1]]", '{"": 1}')
        ),
        (httpx.Response(200, text="[[]]" + " " * 8 * 1024 * 1024), "invalid_response", 1),
        *(
            (result(**wrong), "invalid_response", 1)
            for wrong in ({"end": 11}, {"start": -1}, {"start": "0"}, {"score": 2}, {"entity_type": NAME})
        ),
    ],
)
def test_a_fault_is_a_failure_of_its_category_and_never_a_clean_result(fault, code, attempts, monkeypatch):
    router = respx.Router()
    route = router.post(f"{MOCKED}/analyze").mock(side_effect=[fault, fault])
    transport = httpx.MockTransport(router.async_handler)
    monkeypatch.setattr("coatcheck._support.http.AiohttpTransport", lambda **_: transport)
    with pytest.raises(AnalyzerError) as caught:
        RemotePresidio(MOCKED).analyze([Passage(NAME)])
    error = caught.value
    assert (error.code, error.attempts, route.call_count) == (f"analyzer_{code}", attempts, attempts)
    assert NAME not in str(error) and "127.0.0.1" not in str(error)


@pytest.mark.models
def test_a_trained_model_finds_the_same_in_process_and_behind_http():
    nlp = pytest.importorskip("en_core_web_sm").load()
    text = "Yesterday Margaret Thompson paid with 4111 1111 1111 1111."
    with PresidioServer(nlp) as trained:
        for analyzer in (LocalPresidio("en_core_web_sm"), RemotePresidio(trained.url)):
            assert {("Margaret Thompson", "PERSON"), ("4111 1111 1111 1111", "CREDIT_CARD")} <= found(
                analyzer, text
            )
            # The same digits count only under a key that says what they are.
            assert ("912803456", "NATIONAL_ID") in found(analyzer, "912803456", key="passport_number")
            assert ("912803456", "NATIONAL_ID") not in found(analyzer, "912803456", key="count")
            analyzer.close()
