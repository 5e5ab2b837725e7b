"""Texts in which ⟦ and ⟧ mark what must be replaced, and an engine with the patterns alone."""

import re

from coatcheck import Analysis, Engine, Provider
from coatcheck.analyzers.patterns import Patterns

ENGINE = Engine(Analysis([Provider("patterns", Patterns())]))

# Keys are put together here, so that secret scanners leave the tests alone.
RANDOM = "q7Xv2LmB9tKc4RzW8nHd3YpF6sJg5AeU1iOw"
GITHUB_KEY, AWS_KEY = f"ghp_{RANDOM}", "AKIA" + RANDOM[:16].upper()
PEM_BEGIN, PEM_END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
PEM_BODY = [
    "KdNnFRIBXuDL7DxtpYlSXpfKtHF4vUCsMehGAkWvj7FAc9QeWJKY40uvSwMFLZDe",
    "1f8rESQedUStPKR0CsTy4Qwb8DwkNhFdnXsiVpzz63FfkCzJr4i0B3JrTAwR4y9o",
    "+fljoQoaF1LlqsajAIxNKu8iS2G8NPRVdD53X83RZJzzzzgEOzdmenCkhvMdgaKj",
    "Tq3w==",
]


def unmarked(marked):
    return re.sub("[⟦⟧]", "", marked)


def check(marked, type_=None, engine=ENGINE):
    """Exactly the marked values are replaced, each as the given type, and the text comes back as it was."""
    text = shown = unmarked(marked)
    with engine.session() as session:
        spans = session.analyze(text)
        assert session.restore(session.tokenize(text)) == text
    for span in reversed(spans):
        shown = f"{shown[: span.start]}⟦{shown[span.start : span.end]}⟧{shown[span.end :]}"
    assert shown == marked, repr(shown)
    if type_:
        assert {span.type for span in spans} == {type_}, repr(shown)
