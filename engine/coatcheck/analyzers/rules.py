"""The operator's own patterns. They run on RE2, so that no pattern can make a request slow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import re2

from coatcheck.analyzers.base import Analyzer, Rank
from coatcheck.analyzers.boundaries import MarkedText, for_marked_text
from coatcheck.analyzers.patterns.checksums import VALIDATORS
from coatcheck.entities import is_label
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Evidence, Passage


@dataclass(frozen=True)
class Rule:
    """What `capture_group` of `pattern` matches is an `entity_type`, if the named checksum agrees."""

    entity_type: str
    pattern: str
    score: float = 0.85
    capture_group: int = 0
    validator: str | None = None


class Rules(Analyzer):
    instant = True
    rank = Rank.RULES

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [_CompiledRule(rule, number) for number, rule in enumerate(rules, 1)]
        self._has_boundaries = any(rule.marked_pattern is not None for rule in self._rules)
        self.types = frozenset(rule.entity_type for rule in rules)

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        return [self._find(passage.text) for passage in passages]

    def _find(self, text: str) -> list[Evidence]:
        marked = MarkedText(text) if self._has_boundaries and not text.isascii() else None
        return [found for rule in self._rules for found in rule.find(text, marked)]


class _CompiledRule:
    def __init__(self, rule: Rule, number: int) -> None:
        def refuse(problem: str) -> ConfigurationError:
            return ConfigurationError(f"Rule {number} ({rule.entity_type}) of privacy.rules: {problem}.")

        if not is_label(rule.entity_type):
            raise refuse(
                "write entity_type as upper-case words joined by single underscores, like CUSTOMER_ID"
            )
        if not 0 <= rule.score <= 1:
            raise refuse("set score between 0 and 1")
        if rule.validator is not None and rule.validator not in VALIDATORS:
            raise refuse(f"there is no validator {rule.validator!r}; choose from {', '.join(VALIDATORS)}")
        if "\b" in rule.pattern:
            raise refuse(r"the pattern holds a backspace; put it in single quotes, so that \b stays as typed")
        options = re2.Options()
        options.log_errors = False
        try:
            self._pattern = re2.compile(rule.pattern, options)
            rewritten = for_marked_text(rule.pattern)
            self.marked_pattern = re2.compile(rewritten, options) if rewritten else None
        except re2.error as error:
            # The rest of RE2's message quotes the pattern, which may spell out the values it protects.
            reason = error.args[0].decode(errors="replace").partition(":")[0]
            raise refuse(
                f"the pattern is not valid RE2 ({reason}). RE2 has no look-around or back-references: "
                "match the context too, and pick the value with capture_group"
            ) from None
        if not 0 <= rule.capture_group <= self._pattern.groups:
            raise refuse(f"set capture_group between 0 and {self._pattern.groups}, the pattern's last group")
        if self._pattern.fullmatch(""):
            raise refuse("the pattern matches empty text; make it require at least one character")
        self._rule = rule
        self._check = VALIDATORS[rule.validator] if rule.validator else None

    def find(self, text: str, marked: MarkedText | None) -> Iterator[Evidence]:
        rule = self._rule
        for start, end in dict.fromkeys(self._ranges(text, marked)):
            if start < end and (not self._check or self._check(text[start:end])):
                yield Evidence(start, end, rule.entity_type, rule.score)

    def _ranges(self, text: str, marked: MarkedText | None) -> Iterator[tuple[int, int]]:
        group = self._rule.capture_group
        if marked is None or self.marked_pattern is None:
            yield from (match.span(group) for match in self._pattern.finditer(text))
            return
        # RE2's own boundaries count too: Hebrew and Arabic put prefixes right before an id in Latin letters.
        for match in self._pattern.finditer(text):
            if not marked.cuts_a_word(*match.span()):
                yield match.span(group)
        for match in self.marked_pattern.finditer(marked.text):
            start, end = marked.source_range(*match.span())
            if not text[start:end].isascii():
                yield marked.source_range(*match.span(group))
