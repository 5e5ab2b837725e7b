"""What follows `password` or `api_key`: the secret itself, or code, a placeholder or plain prose."""

import re
from enum import IntEnum


class Need(IntEnum):
    """How much a value must look like a secret, given how clearly its place says that it is one."""

    NOTHING = 0
    ODD = 1
    """Letters with digits or symbols, unlike any word."""
    RANDOM = 2


_PLACEHOLDER = re.compile(
    r"""  \$\{ | \$\((?:[a-z]+|[A-Z_]+|.*\))$ | \$\([a-z]+\          # shell substitutions
    | \$(?:[A-Za-z_][A-Za-z_:]*|[A-Z][A-Z\d_]*|\d)$ | %\w+%$         # variables
    | [A-Z]+(?:_[A-Z][A-Z\d]*)+$ | [:@][a-z_]+$                      # their names, and SQL parameters
    | [\#%]?\{.*\}$ | \{\{ | <.*>$ | \[.*\]$ | (?:%(?:\(\w+\))?[sdv]\W?)+$   # templates
    | (?:https?|file)://[^@]*$ | arn: | (?:~|\.\.?)?/[\w.-]+/[a-z_./-]*$   # where the secret is kept
    | \W*$ | [~^]\d{1,3}\.\d{1,3}\.\d{1,3}$                          # a range of versions
    | (?i: .*(?: x{5} | \*{3} | \.{3} | … | • | placeholder | redacted | [ _-]here$
               | (?<![a-z])(?:your|insert|replace|enter)[ _-] )
         | your[a-z]*$ | x+$
         | (?:(?:my|the|a|new|old|db|user|api|access|auth|client|some|example)[ _-]?)*  # the label again
           (?:pass(?:word|wd|phrase|wort)?|pwd?|secret|token|key|contraseña|senha|mot\ de\ passe)[:*]?\ ?$ )
    """,
    re.VERBOSE,
)
_ORDINARY_WORDS = """
    str string text int integer number bool boolean bytes char varchar object any none null nil undefined true
    false yes no required optional empty blank unknown hidden default same new old set unset reset input value
    data field type name email username user self this await function lambda not and the see use n/a todo tbd
    wrong incorrect invalid correct valid right weak strong secure insecure safe unsafe short long simple easy
    hard bad good fine okay ok different too very still now also here there below above lost gone stolen known
    forgotten private secret mandatory necessary unique random visible sensitive case-sensitive temporary
    important complex ready available sent given shown broken enough what that out due present plaintext
    bearer basic ask error read write include omit same-origin bcrypt sha256 sha512 sha1 md5 argon2 base64
    utf-8 2fa oauth2 aes256 aes-256 sha-256 pbkdf2 argon2id
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_INFLECTED = re.compile(r"[a-z]+(?:ed|ing|ly|ble|ive|ous|less|ful|ent|al)$")
_DESCRIPTION = re.compile(r"(?i)\b(?:pass\w*|keys?|tokens?|secret|must|please|invalid|required)\b|[.:]$")
_CODE = re.compile(
    r"""  # A generated password may open like a call.
    (?! (?=.*[A-Z])(?=.*[a-z])(?=.*\d) (?=.*[!@#$%^&*+]|[^)]*\([^)]*$) [\w!@#$%^&*+()]{8,}$ )
    (?! [A-Z][A-Za-z]*\d[A-Za-z\d]*(?:Pass|Password|Secret|Field)$ )  # One that a person chose may end like a name.
    (?: [&*!@]? [A-Za-z_$]\w* (?:(?:\??\.|->|::)[A-Za-z_]\w*)*
        (?: \( (?: $ | [)"'\w]*[),.=] | ["'{\[] | [a-z_.]+$ )          # a call
          | \[ ["'A-Za-z\d:_]* (?: \] | ,?$ | ["'] )                   # a subscript
          | ->[{\[][$+'"\w]+[}\]]                                      # the same in Perl
          | <[A-Za-z]+[>,] )                                           # a generic type
      | (?: [a-z_][a-z\d_]{2,} | [A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+ ) [(\[]   # the same, with any arguments
      | [&*!@]? [A-Za-z_$]\w* (?:(?:\??\.|->|::)[A-Za-z_]+\d?)+ !?$    # an attribute
      | \*{1,2}[a-z_]+\d?$                                             # a pointer
      | (?!\{[A-Z][A-Z\d-]{2,15}\}[\w+/$]{8}) [(\[{`] | !!?[A-Za-z]+$  # any other, but no `{SSHA}` hash
      | (?: [\w.]*_ | [\w.]*(?:[a-z\d]|API)(?=[A-Z]) )?                    # the name of a variable or type
        (?i:pass(?:word|wd)?|pwd?|secret|token|key|str(?:ing)?|hash|field|input|array|type|bool)s?$ )
    """,
    re.VERBOSE,
)
_ODD = re.compile(r"(?=.*[^\W\d_])(?=.*(?:\d|[!@#$%^&*+=~?]|[a-z][A-Z].?[A-Z]))\S{5}|\d{4,}$")
# A long salt or key of any printable characters has several symbols and no word, unlike any phrase.
_SHORTEST_GENERATED = 16
_GENERATED = re.compile(r"(?=.*\d)(?!.*[a-z]{6})(?:[^!@#$%^&*|~`<>?;]*+[!@#$%^&*|~`<>?;]){4}")
_TOKEN = re.compile(r"(?!0x.{1,16}$|\d+$|[A-Za-z]+$)[\w.+/=:%~|!@#$*-]{10,}+$")
_CHANGE = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_WORD = re.compile(r"(?:[A-Z]|(?<![A-Za-z\d]))[a-z]{3,}(?!\d)|(?<=_)[A-Z]{3,}(?![a-z\d])")
_LONG_RUN = re.compile(r"[A-Za-z\d]{16}|\d{5}|[A-Z]{8}")


def _string(quote: str) -> str:
    """A string literal's pattern. Escapes are decoded by now, so a quote or a line break may stand inside it."""
    inside = rf"[^\s{quote}]"
    last_quote = rf"{quote}(?:[\s,;)}}\]]|$)"
    return rf"""{quote} ( (?: [^{quote}\n]
        | (?<={inside}) {quote} (?= \w | {last_quote} | {inside}{{0,60}}? [^\s{quote}=:,(+\[] {last_quote} )
        | (?<={inside}) {quote}{{2,3}} (?= \w )
        | (?<=[ ]) {quote} (?= \w{{1,30}} {quote} [ \w] )
        | (?<=\S) \n (?= {inside}{{1,60}} {last_quote} )
    ){{0,120}}+ ) {quote}
    | {quote} ( [^{quote}\n]{{0,4000}}+ ) {quote}"""


_QUOTED = re.compile(
    "[bru@]?(?:" + _string('"') + "|" + _string("'") + ")"
    r"| `([^`\n]{1,256})` | [“„«「‘]\ ?([^”“»」’\n]{1,256}?)\ ?[”“»」’]",
    re.VERBOSE,
)
# In `"password: " + name + "."` the quotes close one string and open the next.
_BETWEEN_STRINGS = re.compile(r"[,)+;\]}]*\s|[+,][\w.()]+[+,]$|[).]+\w+\($")
# A password's own `\t` or `\n` is decoded by now. It shows by a start too short to be one, or by a very odd rest.
_BARE = re.compile(
    r"""(?: (?!null|None|str|true|\d+\s) [!-~]{1,4} (?<![,;:]) [\t\n\r] (?=[!-9;<>-~]{3,60}+(?!\S)) (?=\S{0,60}\d) )?
    [!-~\u00a1-\u052f]{1,200}
    (?: (?<![,;:]) [\t\n\r] (?=\S{0,60}\d) (?=\S{0,60}\w[!$%^&*?]) [\w!@#$%^&*?]{3,60}(?!\S) )?""",
    re.VERBOSE,
)
_REST_OF_A_TOKEN = re.compile(r"[\w.+/=%~-]{0,20000}", re.ASCII)
_END_OF_FIELD = re.compile(r"""[&;,]["']?[A-Za-z_][\w ]{0,30}["']?[=:]|</|<br|\]\]>|["'`][,;)}\]>]|\|$""")
_LAST_ON_ITS_LINE = re.compile(r"""[.;"']?[ \t]*(?:[\r\n#]|$)|[&;]\w|</|\s\w+=""")


def is_placeholder(value: str) -> bool:
    return value.lower() in _ORDINARY or _PLACEHOLDER.match(value[:200]) is not None


def looks_random(value: str) -> bool:
    """Whether it changes between letters, capitals and digits more than a name made of words does."""
    value = value[:200]
    words = _WORD.findall(value)
    if len(words) > 1 and sum(map(len, words)) > 0.55 * len(value):
        return False
    changes = len(_CHANGE.findall(value))
    if not any(map(str.isdigit, value)):
        return changes * 5 > len(value) or (value.isalpha() and len(value) > 15 and not value.istitle())
    return changes >= 3 or _LONG_RUN.search(value) is not None


def is_secret(value: str, need: Need) -> bool:
    """Judges a value whose ends are known: a string literal, a JSON string or a table cell."""
    if len(value) < 3 or is_placeholder(value):
        return False
    if len(value) >= _SHORTEST_GENERATED and _GENERATED.match(value[:200]):
        return True
    if " " in value:
        return need == Need.NOTHING and len(value) < 200 and not _DESCRIPTION.search(value)
    if need == Need.RANDOM:
        return _TOKEN.match(value) is not None and looks_random(value)
    return need == Need.NOTHING or _ODD.match("".join(value[:200].split())) is not None


def read_secret(text: str, start: int, need: Need, *, may_be_a_word: bool = False) -> tuple[int, int] | None:
    """The secret that starts here, without its quotes. Unquoted, a plain word is usually code or prose."""
    if quoted := _QUOTED.match(text, start):
        assert quoted.lastindex
        value = quoted[quoted.lastindex]
        if need == Need.ODD and value.isalpha() and _CHANGE.search(value) and not _CODE.match(value[:200]):
            need = Need.NOTHING
        return (
            quoted.span(quoted.lastindex)
            if is_secret(value, need) and not _BETWEEN_STRINGS.match(value)
            else None
        )
    bare = _BARE.match(text, start)
    if not bare or bare[0][0] in "\"'<|>=":
        return None
    value = bare[0]
    if field_end := _END_OF_FIELD.search(value):
        value = value[: field_end.start()]
    if _CODE.match(value.rstrip(".,;:")):
        return None
    value = value.rstrip(".,;:\"'`")
    if value[-1:] in ")]}" and not any(bracket in value for bracket in "([{"):
        value = value.rstrip(")]}\"'")
    end = start + len(value)
    if _CODE.match(value) or value.rstrip("!?*").lower() in _ORDINARY:
        return None
    if value[-1:] in "!?*" and value.rstrip("!?*").isalpha() and not may_be_a_word:
        return None
    if need == Need.NOTHING and not (
        may_be_a_word and _LAST_ON_ITS_LINE.match(text, end) and not _INFLECTED.match(value)
    ):
        need = Need.ODD
    if not is_secret(value, need):
        return None
    rest = _REST_OF_A_TOKEN.match(text, end) if len(bare[0]) == 200 and not field_end else None
    return start, rest.end() if rest else end
