"""Addresses on a network: e-mail, IP and MAC addresses, URLs and @handles."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from coatcheck.analyzers.patterns.scores import HINTED, SHAPED, VERIFIED
from coatcheck.spans import Evidence
from coatcheck.text.decoded import find_all

# Scripts that put spaces between words. Chinese, Japanese and Korean prose runs right up to an address.
_LETTERS = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f\u1e00-\u1eff"
_LABEL = f"[{_LETTERS}0-9][{_LETTERS}0-9_-]{{0,62}}+"
_AT = re.compile(r"@(?<![\s@(\[<].)(?=[\w\[])")
_DOMAIN = re.compile(
    rf"(?:{_LABEL}\.){{1,8}}(?:xn--[a-z0-9]{{2,59}}|[a-z]{{2,24}}(?![a-z])|[{_LETTERS}]{{2,24}})"
    r"|(?:\w{1,63}\.){1,3}(?:[a-z]{2,24}|中国|公司|한국|日本)|\[[0-9.]{7,15}\]"
)
_LOCAL_PART_BACKWARDS = re.compile(
    rf"""[{_LETTERS}0-9_.%+-]*+(?:['’&](?:[{_LETTERS}][{_LETTERS}0-9_.+-]*+))?(?<=.)|"[^"\n]{{1,62}}"|\w{{1,16}}"""
)
_NOT_A_MAILBOX = re.compile(r"git@|.*@\dx\.|.*\.(?:png|jpe?g|gif|svg|webp|js|css|json|service|socket|T)$")
_IS_CALLED = re.compile(r"(?<!\.\w\w)(?<!\.com|\.org|\.net|\.edu|\.gov)(?<!\.example)\(")  # `a@b.mean()`
_IN_URL_CREDENTIALS = re.compile(r"://[^\s/:@]*:(?!\d{1,5}[/?#,])[^\s/]*$")
_SPELLED_AT = r" ?[\[({<](?:at|@|arroba)[\])}>] ?"
_SPELLED_DOT = r"(?: ?[\[({<](?:dot|\.|punkt|punto)[\])}>] ?| dot )"
_SPELLED_OUT = re.compile(
    rf"\b[\w.+-]{{1,40}}+(?:{_SPELLED_DOT}\w{{1,30}}+){{0,2}}"
    rf"(?:{_SPELLED_AT}(?:[\w-]{{1,30}}+(?:\.|{_SPELLED_DOT})){{1,3}}"
    rf"| at (?:[\w-]{{1,30}}+{_SPELLED_DOT}){{1,3}})"
    r"[a-z]{2,12}\b",
    re.IGNORECASE | re.ASCII,
)
SPELLED_OUT_SIGNS = ("[at]", "(at)", "{at}", "[@]", "(arroba)", " dot ", "[dot]", "(dot)")

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = re.compile(rf"(?:{_OCTET}\.){{3}}{_OCTET}(?![0-9A-Za-z]|\.\d)", re.ASCII)
_NOBODYS_IPV4 = re.compile(r"127\.|0\.|255\.255\.|\d+\.0\.0\.0(?!\d)|[\d.]{5,11}\.0/\d\d?\b")
_VERSION_BEFORE = re.compile(
    r"""(?: (?: version|versión|versão|versione|versie|\bver|\bv|release|build|firmware|kernel|\.so
              | 版本|バージョン|버전|section|clause|chapter|article|paragraph|\bpart|§|\boid )
            [\s"'(:=._>-]{0,5} (?:is\ |to\ )?
          | (?<!addr|host)(?<!src|dst)(?<!ip)[=~<>]=      # a pinned dependency
          | (?-i:[A-Z][A-Za-z]{2,12})/ )$                 # a browser
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Few hosts have an address this low, and most versions do. So here, weaker signs are enough.
_LOW = re.compile(r"(?!10\.)[12]?\d\.[1-3]?\d\.")
_NEAR_A_VERSION = re.compile(
    r"""\b(?: version|upgrad|downgrad|bump|releas|changelog|patch|hotfix|install|fixed\ in|driver
         | requirement|dependenc|compare/|tags?/|image: )
    | ^ \#{1,4}\ \[? \Z                # a heading of a changelog
    | (?:[A-Za-z][-_]|\^|~>?\ ?) \Z    # in a file's name, or in a range
    """,
    re.VERBOSE | re.IGNORECASE,
)
_AFTER_A_VERSION = re.compile(
    r"(?:\] [-–] | \()\d{4}-\d\d-\d\d(?![ T]\d)"
    r"|\]: http| [-–] [^\n]{0,40}(?:release|fix)"
    r"|[-+.](?:rc|alpha|beta|dev|post|snapshot|final|release|jar|zip|tar|gem|nupkg)(?![a-z])",
    re.IGNORECASE,
)
# In a list of packages, a name and a version make a line, and most versions have three numbers.
_PACKAGE = r"[ |*+-]{0,8} [A-Za-z@][\w./@-]{0,60}+ [ \t:|(]{1,60}+"
_AFTER_A_PACKAGE = re.compile(rf"{_PACKAGE} \Z", re.VERBOSE)
_ANOTHER_PACKAGE = re.compile(rf"^ {_PACKAGE} (?: \d+\.\d+\.\d+ | Version ) [\s)]", re.VERBOSE | re.MULTILINE)
_A_FEW_LINES = 400
_NEAR_A_HOST = re.compile(r"\b(?:ips?|addr\w*|host|server|peer|dns|gateway|ssh|ping)\b", re.IGNORECASE)
_NUMBERED_HEADING = re.compile(r"(?:(?<![^\n])|(?<=[*/#] ))(?!10\.)[12]?\d(?:\.1?\d){3}\.? +[A-Z]?[a-z]")
_COLONS = re.compile(r":(?:(?=[0-9A-Fa-f]{1,4}:[0-9A-Fa-f]{0,4}:)|(?<=[0-9A-Fa-f]:)(?=:))[0-9A-Fa-f:]{1,80}+")
_SUBSCRIPT = re.compile(r"(?<=\w\[)\d+::\d+\]")
_HEX = "0123456789abcdefABCDEF"
_MAC = re.compile(r"(?!00:00:00|ff:ff:ff)(?:[0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)
# As Windows writes them. The search opens at the first dash, which is rarer than a letter or a digit.
_DASHED_MAC = re.compile(
    r"-(?<=(?<![\w-])[0-9a-fA-F]{2}-)(?!00-00|(?i:ff-ff))(?:[0-9a-fA-F]{2}-){4}[0-9a-fA-F]{2}(?![\w-])"
)

_URL_START = re.compile(r"(?:https?|ftps?|wss?)://|www\.", re.IGNORECASE)
_URL_REST = re.compile(r"(?:[!#-&*-;=?-Z^-z~\u00c0-\u052f]|\([!-'*-~]{0,100}\)){1,4000}(?<![.,;:!?*])")
_HANDLE = re.compile(r"@(?<![\w@/].)(\w{2,30}+)(?![(/]|\.\w)", re.ASCII)


def find_emails(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_all(_AT, text):
        at = match.start()
        domain = _DOMAIN.match(text, at + 1)
        before = text[max(0, at - 128) : at]
        local = domain and _LOCAL_PART_BACKWARDS.match(before[::-1])
        if not domain or not local:
            continue
        start, end = at - len(local[0].rstrip(".+-%")), domain.end()
        if start == at or _NOT_A_MAILBOX.match(text, start, end) or _IS_CALLED.match(text, end):
            continue
        if "://" not in before or not _IN_URL_CREDENTIALS.search(before):
            yield Evidence(start, end, "EMAIL_ADDRESS", HINTED)


def read_spelled_out_email(text: str, sign: int) -> Evidence | None:
    """The address around one of `SPELLED_OUT_SIGNS`, as in `ana [at] kelp [dot] example`."""
    for match in _SPELLED_OUT.finditer(text, max(0, sign - 80), sign + 100):
        if match.start() < sign < match.end():
            return Evidence(*match.span(), "EMAIL_ADDRESS", SHAPED)
    return None


def read_ipv4(text: str, start: int, key: str) -> Evidence | None:
    match = _IPV4.match(text, start)
    if not match or _NOBODYS_IPV4.match(text, start) or _NUMBERED_HEADING.match(text, start):
        return None
    low = int(match[0].partition(".")[0]) < 160
    if low and _VERSION_BEFORE.search(text[max(0, start - 16) : start] if start else key):
        return None
    if _LOW.match(text, start) and _is_a_version(text, start, match.end()):
        return None
    return Evidence(start, match.end(), "IP_ADDRESS", VERIFIED)


def _is_a_version(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 64) : start].rpartition("\n")[2]
    if _NEAR_A_HOST.search(before):
        return False
    if _AFTER_A_PACKAGE.match(before) and _ANOTHER_PACKAGE.search(
        f"{text[max(0, start - _A_FEW_LINES) : end + _A_FEW_LINES]}\n"
    ):
        return True
    return bool(_NEAR_A_VERSION.search(before) or _AFTER_A_VERSION.match(text, end))


def find_hex_addresses(text: str, key: str = "") -> Iterator[Evidence]:
    """IPv6 addresses, and MAC addresses, which have no type of their own."""
    for match in find_all(_COLONS, text):
        colon, end = match.span()
        lead = text[max(0, colon - 5) : colon]
        before = lead.rstrip(_HEX)
        start = colon - len(lead) + len(before)
        if start == colon or colon - start > 4 or (before[-1:].isascii() and before[-1:].isalpha()):
            start = colon + 1  # what stood before the colon was a label, as in `addr:2001:db8::1`
        end -= text[end - 1] == ":" and text[end - 2] != ":"
        value, after = text[start:end], text[end : end + 1]
        if (after.isascii() and after.isalnum()) or _SUBSCRIPT.match(text, start):
            continue
        if _MAC.fullmatch(value):
            yield Evidence(start, end, "PII", SHAPED)
        elif _is_somebodys_ipv6(value):
            yield Evidence(start, end, "IP_ADDRESS", VERIFIED)


def find_dashed_macs(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_all(_DASHED_MAC, text):
        start = match.start() - 2
        # Six pairs of digits alone are a date and a time.
        if not text[start : match.end()].replace("-", "").isdigit():
            yield Evidence(start, match.end(), "PII", SHAPED)


def _is_somebodys_ipv6(value: str) -> bool:
    # Names such as `Face::add` parse as addresses too.
    first = value.partition(":")[0]
    if value.count(":") < 7 and (
        len(first) != 4 or first[0] not in "23fF" or first.isalpha() or value.endswith("::")
    ):
        return False
    try:
        # Eight pairs of digits are a fingerprint.
        return int(IPv6Address(value)) > 1 and max(map(len, value.split(":"))) > 2
    except ValueError:
        return False


def find_urls(text: str, key: str = "") -> Iterator[Evidence]:
    done = 0
    for match in find_all(_URL_START, text):
        if match.start() >= done and (rest := _URL_REST.match(text, match.end())):
            done = rest.end()
            yield Evidence(match.start(), done, "URL", SHAPED)


def find_handles(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_all(_HANDLE, text):
        yield Evidence(*match.span(1), "USERNAME", SHAPED)
