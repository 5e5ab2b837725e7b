"""The bundled tagger's inputs and outputs, as its training recipe must know them."""

from coatcheck.spans import Passage

TYPES = ("PERSON", "STREET_ADDRESS", "LOCATION", "ORGANIZATION")
"""Tag 0 is outside any span. Type `i` begins with tag `1 + 2 * i` and continues with the next."""

TAGS = 1 + 2 * len(TYPES)
WINDOW = 128
_KEY_CHARACTERS = 40


def context_of(passage: Passage) -> str:
    """What the model reads in front of a string from a JSON document."""
    if passage.is_key:
        return "{ "
    return f"{passage.key[-_KEY_CHARACTERS:]}: " if passage.key else ""


def key_among_names(*, lenient: bool) -> str:
    """For reading again a value that was passed over among names.

    Under the `lenient` key the model takes nearly any word for one. A word that repeats may be `Unassigned`.
    """
    return "last_name" if lenient else "customer"
