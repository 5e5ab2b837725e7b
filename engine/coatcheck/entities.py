"""Entity types: the built-in ones, and what a well-formed one looks like."""

import re

PII = "PII"

DEFAULT_TYPES = frozenset(
    {
        "PERSON",
        "EMAIL_ADDRESS",
        "PHONE_NUMBER",
        "STREET_ADDRESS",
        "DATE_OF_BIRTH",
        "NATIONAL_ID",
        "CREDIT_CARD",
        "IBAN_CODE",
        "ACCOUNT_NUMBER",
        "IP_ADDRESS",
        "CRYPTO",
        "MEDICAL_LICENSE",
        "SECRET",
        PII,
    }
)

# The extra ones are off by default because the model usually needs them to answer.
BUILT_IN_TYPES = DEFAULT_TYPES | {"LOCATION", "ORGANIZATION", "DATE_TIME", "URL", "NRP", "USERNAME"}

GUESSED_TYPES = frozenset({"PERSON", "STREET_ADDRESS", "LOCATION", "ORGANIZATION", "NRP"})
"""Only a model finds these, and it is sometimes wrong."""

_LABEL = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*")


def is_label(label: object) -> bool:
    """Upper-case words joined by single underscores, 128 characters at most."""
    return isinstance(label, str) and len(label) <= 128 and _LABEL.fullmatch(label) is not None
