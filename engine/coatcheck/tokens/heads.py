"""What a model writes before a suffix: the type as it was, or escaped, shortened, translated or not at all."""

import re
from collections.abc import Iterable
from functools import lru_cache

REACH = 300
"""No head is longer, even with the longest type and all its underscores escaped."""

UNDERSCORE = r"(?:\\{0,4}_|%5[Ff]|&#95;|&#x5[Ff];|\\u005[Ff])"
# Capitals, and the letters of scripts that have spaces but no case: Hebrew, Arabic, those of India, and Hangul.
_CAPITAL = "A-ZÀ-ÖØ-ÞĀ-ɏΆ-ΫЀ-Яᴀ-ỿ\u05d0-\u05ea\u0621-\u06d3\u0900-\u0dff\uac00-\ud7a3"
# Without spaces, nothing shows where a translated type starts, and a guess would swallow the sentence.
_UNSPACED = """人物 人名 人员 人員 个人 個人 姓名 氏名 电子邮件地址 電子郵件地址 邮箱地址 邮箱
    メールアドレス 电话号码 電話號碼 電話番号 街道地址 地址 住所 出生日期 生年月日 信用卡 账号
    口座番号 密钥 บุคคล"""
_TRANSLATED = re.compile(rf"(?:(?:[{_CAPITAL}]{{1,24}}\\?_){{1,5}}|(?:{'|'.join(_UNSPACED.split())})\\?_)\Z")


def head_start(text: str, floor: int, suffix_at: int, type_: str) -> int:
    """Where the token starts whose suffix is at this offset."""
    if text.endswith(f"{type_}_", floor, suffix_at):
        return suffix_at - len(type_) - 1
    floor = max(floor, suffix_at - REACH)
    whole, shortened = _own_heads(type_)
    found = [head.search(text, floor, suffix_at) for head in (whole, shortened, _TRANSLATED)]
    if found[0]:
        return found[0].start()
    return min((head.start() for head in found if head), default=suffix_at)


@lru_cache(maxsize=1024)
def _own_heads(type_: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """All of the type's words, and some of them. With spaces it needs a capital, or it could be the sentence's."""
    words = type_.split("_")
    joined = f"(?i:{f'{UNDERSCORE}?'.join(words)}){UNDERSCORE}?"
    spaced = f"(?={type_[0]})(?i:{f'(?:{UNDERSCORE}|[ -])'.join(words)})[ -]"
    some = rf"(?:(?i:{'|'.join(words)})[a-z]{{0,3}}\\?_){{1,{len(words)}}}"
    return re.compile(rf"(?:{joined}|{spaced})\Z", re.ASCII), re.compile(rf"{some}\Z", re.ASCII)


@lru_cache(maxsize=1024)
def unfinished_head(types: frozenset[str]) -> re.Pattern[str]:
    """Finds, at the end of a text, all that more text could make part of a head. It may find more than that."""
    words = sorted({word for type_ in types for word in type_.split("_")})
    escaped = r"(?:[\\_%&#; -]|5f|95|x5?|u0{0,2}5?|[59f])"
    own = rf"(?ai:(?:(?:{'|'.join(words)})[a-z]{{0,3}}{escaped}{{0,6}})*(?:{_beginnings(words)})?)"
    translated = rf"[{_CAPITAL}][{_CAPITAL}_\\]*+|(?:{_beginnings(_UNSPACED.split())})\\?_?"
    sigil = r"\\?(?:\$\{?)?" if "SECRET" in types else ""
    return re.compile(rf"{sigil}(?:{translated}|{own})\Z")


def _beginnings(words: Iterable[str]) -> str:
    """`PII` gives `P(?:I(?:I)?)?`."""
    return "|".join("(?:".join(word) + ")?" * (len(word) - 1) for word in words)
