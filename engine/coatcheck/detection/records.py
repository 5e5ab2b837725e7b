"""Finds the values of a JSON field that were passed over, where the same field of other records holds people.

A key such as `name` does not say whether `Lorcan` is a person or a product, but its other values do.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coatcheck.analyzers.tagger.tags import key_among_names
from coatcheck.spans import Passage, Span
from coatcheck.text.json_leaves import Leaf

_FEWEST_NAMES = 3
_SMALLEST_SHARE = 0.25
_LONGEST = 60


def passed_over(leaves: Sequence[Leaf], found: Sequence[Sequence[Span]]) -> dict[int, Passage]:
    """Takes the spans of each leaf of one document, and gives by its index each one to read again."""
    people: dict[str, set[str]] = defaultdict(set)
    for leaf, spans in zip(leaves, found, strict=True):
        if spans and spans[0].type == "PERSON" and spans[0].end - spans[0].start == len(leaf.text):
            people[leaf.key].add(leaf.text)
    others: dict[str, list[int]] = {key: [] for key, names in people.items() if len(names) >= _FEWEST_NAMES}
    if not others:
        return {}
    for index, leaf in enumerate(leaves):
        if (
            leaf.key in others
            and not (found[index] or leaf.is_key or leaf.is_number)
            and 0 < len(leaf.text) <= _LONGEST
        ):
            others[leaf.key].append(index)
    fields = {}
    for key, indexes in others.items():
        counts = Counter(leaves[index].text for index in indexes)
        share = len(people[key]) / (len(people[key]) + len(counts))
        if share <= _SMALLEST_SHARE:
            continue
        for index in indexes:
            text = leaves[index].text
            fields[index] = Passage(text, key_among_names(lenient=counts[text] == 1 and share >= 0.5))
    return fields
