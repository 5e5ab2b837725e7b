import logging
import subprocess
import sys
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.analyzers.patterns import Patterns
from coatcheck.entities import BUILT_IN_TYPES
from coatcheck.spans import Passage

EVERYTHING = Patterns(BUILT_IN_TYPES)
PIECES = [
    *"\n\r\t ,;:|=\"'`()[]<>@+-./_\\İß年٣²",
    *["password", "phone", "dob", "account", "token", "call", "born", "iban", " is ", "密码", "user", "::"],
    *["0", "12", "555", "0173", "1985-03-14", "4012888888881881", "DE89", "AB", "x9Kq2", "a.example", "://"],
    *["insert into t (dob) values (", "sk-", "PRIVATE KEY-----", "[at]", "Bearer "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.builds(Passage, texts, texts | st.sampled_from(PIECES), st.booleans()), max_size=3))
def test_evidence_is_in_range_disjoint_and_independent_of_other_passages(passages):
    for passage, found in zip(passages, EVERYTHING.analyze(passages), strict=True):
        assert [found] == EVERYTHING.analyze([passage])
        assert all(0 <= e.start < e.end <= len(passage.text) and e.label in EVERYTHING.types for e in found)
        assert all(a.end <= b.start for a, b in pairwise(found))


def test_a_long_text_gives_what_its_lines_give(finds):
    finds("İ Mail ⟦ana@kelp.example⟧ or ⟦202-555-0173⟧. Date of birth: ⟦3 May 1980⟧. ⟦AB123456C⟧.\n" * 1500)


def test_only_wanted_types_are_reported(finds):
    finds("⟦ana@kelp.example⟧ 202-555-0173 password=hunter2", patterns=Patterns(["EMAIL_ADDRESS", "PERSON"]))


def test_nothing_is_logged(finds, caplog):
    with caplog.at_level(logging.DEBUG):
        finds("⟦DE89370400440532013000⟧ ⟦4012888888881881⟧ ⟦12345678Z⟧ DE00370400440532013000")
    assert not caplog.records


def test_checksums_are_imported_when_needed_and_presidio_never():
    script = """
import sys
from coatcheck.analyzers.patterns import Patterns
from coatcheck.spans import Passage
patterns = Patterns()
assert "stdnum" not in sys.modules
assert patterns.analyze([Passage("4012888888881881")])[0]
assert not {"spacy", "presidio_analyzer", "tldextract"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
