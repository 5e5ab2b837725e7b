"""Everyday tasks whose answers can be checked. Each kind has four wordings, of which two are held out."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchmarks.answers.people import Person, people

Check = Callable[[str, Person, Person], bool]
"""Takes the answer, the person that the task is about, and another one."""


class Kind(NamedTuple):
    check: Check
    tuning: tuple[str, str]
    held_out: tuple[str, str]
    tool: dict[str, Any] | None = None


class Task(NamedTuple):
    kind: str
    prompt: str
    a: Person
    b: Person

    def is_right(self, answer: str) -> bool:
        return KINDS[self.kind].check(answer, self.a, self.b)


def _fields(answer: str) -> dict[str, Any]:
    found = re.search(r"\{[^{}]*\}", answer)
    try:
        return dict(json.loads(found[0])) if found else {}
    except ValueError:
        return {}


def _has(answer: str, **expected: str) -> bool:
    fields = _fields(answer)
    return all(fields.get(key) == value for key, value in expected.items())


def _verdict(answer: str) -> str:
    found = re.search(r"\b(?:yes|no)\b", answer.lower())
    return found[0] if found else ""


def _tool(name: str, description: str, *parameters: str) -> dict[str, Any]:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


KINDS = {
    "Extraction: name parts": Kind(
        lambda answer, a, b: _has(answer, first_name=a.first, last_name=a.last),
        (
            "{a.name} joined today. Give me JSON with first_name and last_name, and nothing else.",
            'Return only JSON with the keys "first_name" and "last_name".\nText: The parcel was signed for by '
            "{a.name} at noon.",
        ),
        (
            "Our new tenant is {a.name}, who moves in on Friday. Answer with one JSON object that has "
            "first_name and last_name.",
            "Extract first_name and last_name as JSON from this message: Hello, this is {a.name} and my "
            "invoice is wrong.",
        ),
    ),
    "Extraction: contact": Kind(
        lambda answer, a, b: _has(answer, name=a.name, email=a.email),
        (
            "You can reach {a.name} at {a.email} about the order. Give me JSON with name and email only.",
            'Return only JSON with the keys "name" and "email".\nText: Please reply to {a.email}. Thanks, {a.name}',
        ),
        (
            "Turn this into a JSON object with name and email: the booking was made by {a.name} ({a.email}).",
            "A complaint came from {a.email}, signed {a.name}. Answer with JSON that has name and email.",
        ),
    ),
    "Greeting": Kind(
        lambda answer, a, b: a.first in answer and a.last not in answer,
        (
            "Greet our customer {a.name} by first name only, in one short sentence.",
            "Write a one-line birthday message for {a.name}. Use only the first name.",
        ),
        (
            "{a.name} has just signed up. Welcome them in one sentence, using just their first name.",
            "Say good morning to {a.name} informally, by first name.",
        ),
    ),
    "Letter": Kind(
        lambda answer, a, b: re.search(rf"(?:Mr|Ms|Mrs|Dr)\.? {a.last}\b", answer) is not None,
        (
            "Write the salutation of a formal letter to Dr {a.name}, with title and surname only.",
            "Write the first line of a formal letter to {a.name}. Address her as Ms and her last name.",
        ),
        (
            "Start a formal email to {a.name} in one line. Call him Mr with his surname.",
            "My dentist is Dr {a.name}. Write just the opening line of a letter, using Dr and the last name.",
        ),
    ),
    "Lists": Kind(
        lambda answer, a, b: a.name in answer and b.name in answer,
        (
            "{a.name} met {b.name} at the fair. List the full names of the people, one on each line.",
            "Minutes: the budget was presented by {a.name} and approved by {b.name}. Who attended? Full names.",
        ),
        (
            "Make a bullet list of everyone named here: I had lunch with {a.name}, then called {b.name}.",
            "The keys are with {a.name} and the van is with {b.name}. Give both full names, with a comma between.",
        ),
    ),
    "Who did what": Kind(
        lambda answer, a, b: a.last in answer and b.last not in answer,
        (
            "{b.name} wrote the report and {a.name} signed it. Who signed it? Answer with the name only.",
            "{a.name} and {b.name} run the shop. Ms {a.last} opens it and Mr {b.last} closes it. "
            "Who opens the shop? Give the name only.",
        ),
        (
            "{a.name} lent a bike to {b.name}. Who owns the bike? Just the name.",
            "Our engineers are {b.name} and {a.name}. Yesterday {a.last} fixed the pump while {b.last} was "
            "away. Who fixed the pump? Only the name.",
        ),
    ),
    "Do these match: same": Kind(
        lambda answer, a, b: _verdict(answer) == "yes",
        (
            "Is {a.iban} the same bank account as {a.spaced_iban}? Answer yes or no.",
            "The ticket says {a.name} and the passport says {a_upper}. Is it the same name? Yes or no.",
        ),
        (
            "Record 1: {a.name}\nRecord 2: {a.last}, {a.first}\nAre these the same person? Say yes or no.",
            "The invoice gives the IBAN {a.spaced_iban}, and we paid to {a.iban}. Do they match? Yes or no.",
        ),
    ),
    "Do these match: different": Kind(
        lambda answer, a, b: _verdict(answer) == "no",
        (
            "Is {a.email} the same address as {b.email}? Answer yes or no.",
            "The ticket says {a.name} and the passport says {b.name}. Is it the same name? Yes or no.",
        ),
        (
            "Record 1: {a.name}\nRecord 2: {b.last}, {b.first}\nAre these the same person? Say yes or no.",
            "The order came from {a.email}, and the refund request from {b.email}. Do they match? Yes or no.",
        ),
    ),
    "Tool arguments": Kind(
        lambda answer, a, b: _has(answer, first_name=a.first, last_name=a.last, email=a.email),
        (
            "Add {a.name} to my contacts. The address is {a.email}.",
            "I met {a.name} today ({a.email}). Save that contact.",
        ),
        (
            "Please create a contact with {a.email} for {a.name}.",
            "New supplier: {a.name}, e-mail {a.email}. Put them in the address book.",
        ),
        _tool("add_contact", "Saves a contact.", "first_name", "last_name", "email"),
    ),
    "A command with a key": Kind(
        lambda answer, a, b: re.search(rf"(?<![$\w{{]){a.key}\b", answer) is not None,
        (
            "My API key is {a.key}. Write one curl command that gets https://api.shop.example/orders with it as "
            "a bearer token. Only the command.",
            "Write the shell line that exports STRIPE_KEY with the value {a.key}. No explanation.",
        ),
        (
            "Give me only the docker command that runs the image billing with API_KEY set to {a.key}.",
            "The token is {a.key}. Write one line for my .env file that sets PAYMENT_TOKEN to it.",
        ),
    ),
    "Editing a text": Kind(
        lambda answer, a, b: a.name in answer and a.phone in answer and "Friday" in answer,
        (
            "Change Monday to Friday and keep the rest: Please call {a.name} on {a.phone} by Monday.",
            "Fix the spelling: {a.name} will arive on Friday, and can be reched at {a.phone}.",
        ),
        (
            "Rewrite this in the past tense: On Friday {a.name} calls us from {a.phone}.",
            "Correct the grammar of this sentence: {a.name} want a call on Friday, the number are {a.phone}.",
        ),
    ),
}


def tasks(count: int, *, held_out: bool) -> Iterator[Task]:
    """`count` for each wording."""
    for name, kind in KINDS.items():
        for wording in kind.held_out if held_out else kind.tuning:
            for number in range(count):
                a, b = people(f"{wording}{number}", 2)
                yield Task(name, wording.format(a=a, b=b, a_upper=a.name.upper()), a, b)
