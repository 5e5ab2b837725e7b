"""An agent's instructions and tools arrive unchanged, but for the user's values in them."""

import re

import pytest

from coatcheck import Evidence
from tests.support.analyzers import Answers, Words, engine_of

TOKEN = re.compile(r"(?:SECRET|PERSON|EMAIL_ADDRESS)_[a-z0-9]{8}")
CLAUDE_CODE = {"user-agent": "claude-cli/2.1.358"}
CODEX = {"user-agent": "codex_exec/0.177.4"}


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
    ("opening", "score", "seen"),
    [("You are Codex, an agent.", 0.5, "Lean"), ("You are Codex, an agent.", 0.95, "?"), ("Ours.", 0.5, "?")],
)
def test_in_a_shipped_prompt_an_unsure_first_word_is_no_name(agent, opening, score, seen):
    guesses = Words(dict.fromkeys(("Lean", "Ilse"), "PERSON"), score=score)
    codex = agent(headers=CODEX, engine=engine_of(guesses))
    system, _ = sent(codex, f"{opening}\n\nLean on the tests, or ask Ilse first.", "Plans.")
    assert system == f"{opening}\n\n{seen} on the tests, or ask ? first."


@pytest.mark.parametrize(("names", "hidden"), [(4, 0), (20, 20)])
def test_in_a_shipped_prompt_a_long_list_with_few_names_is_of_things(agent, names, hidden):
    items = [f"{first}{last}" for first in ("Bor", "Cal", "Dun", "Fen", "Gil") for last in "aeimnost"]
    guesses = Words(dict.fromkeys([*items[:names], "Ilse Varga"], "PERSON"))
    codex = agent(headers=CODEX, engine=engine_of(guesses))
    system, _ = sent(codex, f"You are Codex, an agent.\nUse: {', '.join(items)}\nAsk Ilse Varga.", "Plans.")
    listed = ", ".join(["?"] * hidden + items[hidden:])
    assert system == f"You are Codex, an agent.\nUse: {listed}\nAsk ? ?."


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
