"""What the scripted model does in a dry run. Like a real one, it knows only what it was sent."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from coatcheck.testing import ToolCall, Turn
from coatcheck.tokens.shape import may_hold_tokens, whole_of
from coatcheck_proxy.codec import Json
from coatcheck_proxy.playground.marks import Mark, Marks
from coatcheck_proxy.playground.scenarios import Scenario

NO_TOOL = "I have no tool for that."
_MOST_DETAILS = 20


def follow(scenario: Scenario, messages: list[Json], offered: Collection[str], marks: Marks) -> Turn:
    """The scenario's next turn."""
    steps = [step for step in scenario.steps if scenario.insists or step.tool in offered]
    done = sum(message["role"] == "tool" for message in messages)
    texts = [message["content"] for message in messages if message["role"] != "assistant"]
    details = named(detail for text in texts for detail in _stand_ins(text, marks.of(text)))
    known = details | _parts(details)
    if done < len(steps):
        step = steps[done]
        arguments = {key: text for key, value in step.arguments.items() if (text := _filled(value, known))}
        prompt = next(message["content"] for message in messages if message["role"] == "user")
        return Turn(calls=[ToolCall(step.tool, arguments or details or {"request": prompt})])
    said = [_filled(step.says, known) for step in steps]
    if len(steps) < len(scenario.steps):
        said.append("I have no tool for the rest." if steps else NO_TOOL)
    return Turn("\n".join(filter(None, said)) or _filled(scenario.reply, known) or repeated(details))


def named(stand_ins: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The first of these types and tokens, named `person`, `person_2` and so on."""
    counts: Counter[str] = Counter()
    details = {}
    for type_, token in list(dict.fromkeys(stand_ins))[:_MOST_DETAILS]:
        name = type_.lower()
        counts[name] += 1
        details[name if counts[name] == 1 else f"{name}_{counts[name]}"] = token
    return details


def repeated(details: Mapping[str, str]) -> str:
    if not details:
        return "I am a scripted model, and I was sent no token that I could repeat."
    lines = (f"{name.replace('_', ' ')}: {token}" for name, token in details.items())
    return "I am a scripted model, so I only repeat the details.\n\n" + "\n".join(lines)


def _stand_ins(text: str, marks: list[Mark]) -> Iterator[tuple[str, str]]:
    """Types and tokens. Made-up words that stand side by side are one name."""
    found: list[Mark] = []
    for mark in marks:
        goes_on = found and found[-1].label.form == "made-up" and text[found[-1].end : mark.start] == " "
        if mark.label.form == "made-up" and goes_on:
            found[-1] = found[-1]._replace(end=mark.end)
        elif mark.label.form in ("token", "made-up"):
            found.append(mark)
    # In the place of a JSON number, a token has quotes.
    return ((mark.label.type, text[mark.start : mark.end].strip('"')) for mark in found)


def _parts(details: Mapping[str, str]) -> dict[str, str]:
    """As the note teaches them. A made-up name needs no teaching."""
    parts = {}
    if person := details.get("person"):
        parts["first_name"] = f"{whole_of(person)}_FIRST" if may_hold_tokens(person) else person.split()[0]
    if card := details.get("credit_card"):
        parts["last_four"] = f"{whole_of(card)}_LAST4"
    return parts


def _filled(template: str, known: Mapping[str, str]) -> str:
    """Nothing, if the model lacks one of its details."""
    with suppress(KeyError):
        return template.format_map(known)
    return ""
