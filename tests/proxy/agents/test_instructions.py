"""An agent's instructions and tools arrive unchanged, but for the user's values in them."""

import re

import pytest

from coatcheck import Evidence
from tests.support.analyzers import Answers, Words, engine_of

TOKEN = re.compile(r"(?:SECRET|PERSON|EMAIL_ADDRESS)_[a-z0-9]{8}")
CLAUDE_CODE = {"user-agent": "claude-cli/2.1.358"}


def sent(agent, system, description, file="ok"):
    """The system prompt and a tool's description as the model got them, with `?` for a token."""
    tool = {"type": "function", "function": {"name": "plan", "description": description}}
    agent.show(file, answer=lambda _: {}, system=system, tools=[tool])
    systems = [m["content"] for m in agent.request["messages"] if m["role"] == "system"]
    texts = (systems[0], agent.request["tools"][-1]["function"]["description"])
    return tuple(TOKEN.sub("?", text) for text in texts)


def test_a_guess_at_a_plain_word_is_dropped_and_does_not_spread(agent):
    guesses = Words(dict.fromkeys(("Lets", "Mark", "Claude Code", "Bash"), "PERSON"), score=0.6)
    claude = agent(headers=CLAUDE_CODE, engine=engine_of(guesses))
    system = "You are Claude Code. Mark tasks as done with Bash, and mark them at once."
    description = "Plans.\n- Lets you plan."
    assert sent(claude, system, description) == (system, description)


def test_a_value_from_a_file_does_not_replace_the_same_word_in_instructions(agent):
    def assigned(text):
        found = re.finditer(r"(?<==)\w+", text)
        return [Evidence(*match.span(), "SECRET" if match[0].islower() else "PERSON", 1.0) for match in found]

    found = Answers(assigned, types=["PERSON", "SECRET"])
    system = "Grant no access. Keep every secret safe. Ask Grant first. Notes are in /srv/secret/."
    description = "Can grant a secret to a task."
    assert sent(agent(engine=engine_of(found)), system, description, "owner=Grant password=secret") == (
        "Grant no access. Keep every secret safe. Ask ? first. Notes are in /srv/?/.",
        description,
    )


def test_a_false_name_of_two_words_does_not_spread_in_other_spellings(agent):
    opencode = agent(engine=engine_of(Words(dict.fromkeys(("Max Turns", "Ilse Varga"), "PERSON"))))
    system, description = "Use the max number of turns you need. Log in as ilse_varga now.", "Give max_turns."
    assert sent(opencode, system, description, "Max Turns; Ilse Varga") == (
        system.replace("ilse_varga", "?"),
        description,
    )


@pytest.mark.parametrize(
    ("line", "hidden"),
    [
        ("Working directory: /home/marisol.okonkwo/shop", "Working directory: /home/?/shop"),
        (
            "In /Users/will/app, see /tmp/-Users-will-app/memory",
            "In /Users/?/app, see /tmp/-Users-?-app/memory",
        ),
        ("Git user: Claude Dubois", "Git user: ? ?"),
        ("Thandiwe owns billing, so ask her first.", "? owns billing, so ask her first."),
        ("Before a release, ask Mark or mail ilse@fernpost.example", "Before a release, ask ? or mail ?"),
    ],
)
def test_the_users_values_are_replaced(agent, default_engine, line, hidden):
    claude, own = (
        agent(headers=CLAUDE_CODE, engine=default_engine),
        "You will mark tasks as noreply@anthropic.com.",
    )
    assert sent(claude, f"{own}\n\n{line}", f"{own} {line}") == (f"{own}\n\n{hidden}", f"{own} {hidden}")
