import html
import json
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.text.decoded import View


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("to=ana%40kelp.example&n=Jos%C3%A9%20Vidal", "to=ana@kelp.example&n=José Vidal"),
        ("ana%2540kelp.example", "ana@kelp.example"),
        ("%61%6E%61%40kelp.example", "ana@kelp.example"),
        ("Ren&eacute;e O&#39;Hara &lt;r&#x40;elm.example&gt;", "Renée O'Hara <r@elm.example>"),
        ("r&amp;#64;elm.example", "r@elm.example"),
        (r"Owner:\nJos\u00e9\t\"x\" \ud83d\ude00", 'Owner:\nJosé\t"x" 😀'),
        (r"{\\\"a\\\": \\\"x\\nJos\\u00e9\\\"}", '{"a": "x\nJosé"}'),
        (r"Q:\nTom", "Q:\nTom"),
        (r"C:\\Users\\nancy\nTom", "C:\\\\Users\\\\nancy\nTom"),
        ("电话：１３８－００１３，ａ＠ｂ．ｃｎ。", "电话：138-0013，a@b.cn。"),
        ("202\u2011555\u00a00173", "202-555 0173"),
        ("a\u200bn\u00ada\ufeff", "ana"),
        (unicodedata.normalize("NFD", "Nguyễn 김민준 ガ"), "Nguyễn 김민준 ガ"),
        ("Jose%CC%81", "José"),
        ("a\ud800b \\udc00", "a\ufffdb \ufffd"),
    ],
)
def test_ordinary_encodings_are_seen_through(source, text):
    view = View(source)
    assert view.text == text
    assert view.source_range(0, len(text)) == (0, len(source.rstrip("\ufeff")))


@pytest.mark.parametrize(
    "source",
    [
        "",
        "plain text",
        "50% off at AT&T; R&D; &nosuch;",
        "déjà vu，你好。",
        r"C:\Users\nancy\My Files\tom\report.txt",
        r"see \\files\team\nancy",
        "LIKE '%4111 1111%' OR LIKE '%202-555-0173%'",
        "%02d %FF %C3",
    ],
)
def test_text_without_encodings_is_returned_itself(source):
    assert View(source).text is source


def test_a_range_covers_whole_escapes_and_no_invisible_neighbours():
    source = "\u200bJos%C3%A9\u200b&amp;\u200bAn\u200ba"
    view = View(source)
    assert view.text == "José&Ana"
    spelled = [source[slice(*view.source_range(*r))] for r in [(0, 4), (3, 4), (4, 5), (5, 8)]]
    assert spelled == ["Jos%C3%A9", "%C3%A9", "&amp;", "An\u200ba"]


@pytest.mark.parametrize("encode", [quote, html.escape, lambda s: json.dumps(s)[1:-1]])
@settings(derandomize=True, max_examples=60)
@given(parts=st.lists(st.text('xyé李😀 @"<\n', min_size=1), min_size=3, max_size=3))
def test_any_range_maps_to_its_own_spelling(encode, parts):
    source = "".join(map(encode, parts))
    view = View(source)
    assert view.text == "".join(parts)
    start, end = view.source_range(len(parts[0]), len(parts[0] + parts[1]))
    assert source[start:end] == encode(parts[1])


def test_a_long_text_is_decoded_like_a_short_one():
    assert View("Jos%C3%A9 e\u0301 &amp; " * 9000).text == "José é & " * 9000
