import re
from itertools import pairwise

from coatcheck.onnx.sections import SECTION, by_sections, windows
from coatcheck.spans import Evidence


def test_every_position_is_believed_exactly_once_and_away_from_cut_edges():
    for length in range(1, 700):
        cut = windows(length, 127, 16)
        assert [at for window in cut for at in range(window.first, window.last)] == list(range(length))
        assert all(0 <= start <= first < last <= end <= start + 127 for start, end, first, last in cut)
        assert all(a.end - a.last >= 8 and b.first - b.start >= 8 for a, b in pairwise(cut))


def test_a_span_on_a_seam_is_reported_once_and_no_section_is_too_long():
    def find(texts):
        assert sum(map(len, texts)) <= 2 * SECTION
        return [[Evidence(*match.span(), "X") for match in re.finditer("x+", text)] for text in texts]

    for text in ("xxxxxxx " * SECTION, "x" * 3 * SECTION):
        expected = [Evidence(*match.span(), "X") for match in re.finditer("x+", text)]
        assert by_sections(["", text, "x"], find) == [[], expected, [Evidence(0, 1, "X")]]


def test_sections_that_disagree_on_a_type_both_have_their_say():
    def find(texts):
        return [[Evidence(text.index("x"), text.index("x") + 2, text[0].upper())] for text in texts]

    [found] = by_sections(["a" + "b" * 19_998 + "xx" + "b" * 19_999], find)
    assert found == [Evidence(19_999, 20_001, "A"), Evidence(19_999, 20_001, "B")]
