"""What transcripts are made of: digits as words, speakers' names, and the words that fill a pause."""

_DIGITS = """
    zero one two three four five six seven eight nine
    null eins zwei drei vier fünf sechs sieben acht neun
    cero uno dos tres cuatro cinco seis siete ocho nueve
    zéro un deux trois quatre cinq six sept huit neuf
    zero um dois três quatro cinco seis sete oito nove
    zero uno due tre quattro cinque sei sette otto nove
    nul een twee drie vier vijf zes zeven acht negen
    zero jeden dwa trzy cztery pięć sześć siedem osiem dziewięć
"""
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

LANGUAGES = [
    {word: str(digit) for digit, word in enumerate(line.split())} for line in _DIGITS.strip().splitlines()
]
"""For each language, its number words and their digits."""
_english, _german, _, _french = LANGUAGES[:4]
_english |= {"oh": "0", "o": "0", "nought": "0", "hundred": "00", "thousand": "000"}
_english |= {word: str(number) for number, word in enumerate(_TEENS.split(), 10)}
_english |= {word: f"{tens}0" for tens, word in enumerate(_TENS.split(), 2)}
_german["zwo"] = "2"


def _french_pairs() -> dict[str, str]:
    """The French say a phone's digits two at a time. Seventy is sixty-ten, and ninety is four-twenty-ten."""
    small = [*_french, "dix", "onze", "douze", "treize", "quatorze", "quinze", "seize"]
    small += ["dix-sept", "dix-huit", "dix-neuf"]
    pairs = {word: number for number, word in enumerate(small) if number > 9} | {"quatre-vingts": 80}
    tens = {"vingt": 20, "trente": 30, "quarante": 40, "cinquante": 50, "soixante": 60, "quatre-vingt": 80}
    for ten, number in (tens | {"septante": 70, "huitante": 80, "nonante": 90}).items():
        pairs[ten] = number
        for more in range(1, 20 if ten in ("soixante", "quatre-vingt") else 10):
            joint = "-et-" if more in (1, 11) and ten != "quatre-vingt" else "-"
            pairs[f"{ten}{joint}{small[more]}"] = number + more
    return {word: str(number) for word, number in pairs.items()}


_PAIRS = _french_pairs()
_COMPOUNDS = sorted((word for word in _PAIRS if "-" in word), key=len, reverse=True)
_french |= {word: digits for word, digits in _PAIRS.items() if "-" not in word}
_WORDS = {word: digits for language in LANGUAGES for word, digits in language.items()}
NUMBER_WORDS = _WORDS | _PAIRS
"""A word of several parts has hyphens here, and may have spaces in a text."""
REPEATS = {"double": 2, "triple": 3, "treble": 3}

# Parts of verbose patterns that ignore case.
NUMBER_WORD = rf"(?:{'|'.join([*_WORDS, *REPEATS])})\b"
COMPOUND_NUMBER = rf"(?:{'|'.join(_COMPOUNDS).replace('-', '[ -]')})\b"
FILLERS = r"""(?: (?: u+[hm]+ | e+r+m* | ah | yeah | yes | yep | sure | ok | okay | so | well | right | sorry
    | and | then | of\ course | it['’]?s | it\ is | that['’]?s | that\ is | that\ would\ be | should\ be
    | ja | sí | oui | es | ist | die\ ist | c['’]est ) \b [ ,.…-]{1,4} ){0,6}"""
TIMESTAMP = r"(?: [\[(]? [0-9]{1,2} (?::[0-9]{2}){1,2} (?:\.[0-9]{1,3})? [\])]? \ ? )?"
SPEAKER = rf"""[ \t]{{0,8}} {TIMESTAMP} [*\[]{{0,2}}
    (?P<speaker> [^\W\d_]{{1,20}}+ (?:[ _](?:[^\W\d_]{{1,20}}+|[0-9]{{1,2}}))? ) \ ? {TIMESTAMP} [:\]][*:]{{0,2}}\ """

_ROLES = """caller customer client user patient member guest human agent assistant operator rep advisor speaker
    a b c anrufer kunde kundin cliente paciente appelant klant klient"""


def is_a_role(speaker: str) -> bool:
    """Whether it is what transcripts call their speakers, where they give no names."""
    return speaker.lower().replace("_", " ").split()[0] in _ROLES.split()
