"""The frequent words of forty languages, from wordfreq, less those that may be names."""

import re
from collections import Counter

import wordfreq

_OUR_CODES = {"sh": "hr", "nb": "no", "fil": "tl"}
_WORDS = 30_000
# The lists have no capitals, but a name is spelled alike in many languages.
_MOST_LANGUAGES = 2
_SPELLINGS = {
    "zh": re.compile("[一-鿿]{2}|[一-鿿]{4}"),
    "ja": re.compile("[一-鿿]{2}"),
    # Three syllables that open with a common surname are a name.
    "ko": re.compile("(?![김이박최정강조윤장임한오서신권황안송유홍]..$)[가-힣]{2,4}"),
}
_LETTERS = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963\u0981-\u0dff]){4,}")
_PREFIXED = ("he", "ar")


def frequent_words(names: set[str]) -> dict[str, list[str]]:
    """`names` are in lower case. English is left out, since its list has too many of the world's names."""
    lists = {code: wordfreq.top_n_list(code, _WORDS) for code in sorted(wordfreq.available_languages())}
    languages = Counter(word for words in lists.values() for word in words)
    del lists["en"]
    return {
        _OUR_CODES.get(code, code): [
            re.sub("σ$", "ς", word)
            for word in words
            if _SPELLINGS.get(code, _LETTERS).fullmatch(word)
            and languages[word] <= _MOST_LANGUAGES
            and not _may_be_name(word, code, names)
        ]
        for code, words in lists.items()
    }


def _may_be_name(word: str, code: str, names: set[str]) -> bool:
    """Also with a prefix or a case ending."""
    stems = (
        {word, word[1:]} if code in _PREFIXED else {word, *(word[:-n] for n in (1, 2) if len(word) > n + 3)}
    )
    return not names.isdisjoint(stems)
