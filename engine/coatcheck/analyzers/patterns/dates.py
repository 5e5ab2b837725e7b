"""Dates and times, as ten languages write them."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns.scores import SHAPED
from coatcheck.spans import Evidence
from coatcheck.text.decoded import find_all

_MONTHS = """
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec januar jänner februar märz mär mai juni juli oktober okt
    dezember dez enero febrero marzo abril mayo junio julio agosto septiembre setiembre octubre noviembre
    diciembre ene abr ago dic janvier février fevrier mars avril juin juillet août aout septembre octobre
    novembre décembre decembre janv févr avr juil déc janeiro fevereiro março marco maio junho julho setembro
    outubro novembro dezembro fev set out gennaio febbraio aprile maggio giugno luglio settembre ottobre
    dicembre januari februari maart mei augustus mrt
"""
_MONTH = rf"(?:{'|'.join(sorted(_MONTHS.split(), key=len, reverse=True))})(?![a-z])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th|er|[º°.])?"
_YEAR = r"(?:1[89]|20)\d\d"

NUMERIC_DATE = (
    rf"(?:{_YEAR}(?:-{_MONTH_NUMBER}-|/{_MONTH_NUMBER}/|\. ?{_MONTH_NUMBER}\. ?){_DAY}"
    rf"|{_DAY}(?:-{_DAY}-|/{_DAY}/|\. ?{_DAY}\. ?)(?:{_YEAR}|\d\d(?![-./]\d)))(?!\d)"
)
_DATE = (
    rf"{NUMERIC_DATE}"
    rf"|(?:\d\d)?\d\d ?[年년] ?{_MONTH_NUMBER} ?[月월] ?{_DAY} ?[日일号]?"
    rf"|{_MONTH_NUMBER} ?[月월] ?{_DAY} ?[日일号]"
    rf"|{_ORDINAL}(?: (?:day )?of | de |[ /-])?{_MONTH}(?:\.?,?(?: del? | of |[ /-])?{_YEAR}|[/-]\d\d)?"
    rf"|{_MONTH}\.?[ /-](?:the )?{_ORDINAL}(?:(?:, ?|[ /-]){_YEAR})?(?<!\.)"
)
BIRTH_DATE = re.compile(
    rf"(?:{_DATE}|{_MONTH} {_YEAR}|{_YEAR}, ?{_MONTH_NUMBER}, ?{_DAY}"
    rf"|{_YEAR} ?[01]\d ?[0-3]\d|[0-3]\d ?[0-3]\d ?{_YEAR}|\d\d[01]\d[0-3]\d"
    rf"|(?:昭和|平成|令和)\d\d?年{_MONTH_NUMBER}月{_DAY}日)(?!\d)",
    re.IGNORECASE | re.ASCII,
)
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d| ?[ap]m)?"
_DATE_TIME = re.compile(
    rf"\b(?<!\d\.)(?:(?:{_DATE})(?:[T ]{_TIME})?|{_MONTH} {_YEAR}|{_TIME})\b(?!\.\d)",
    re.IGNORECASE | re.ASCII,
)


def find_dates(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_all(_DATE_TIME, text):
        yield Evidence(*match.span(), "DATE_TIME", SHAPED)
