"""What a dry run plays: a prompt, the tools on offer, and the calls that the scripted model makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from coatcheck import Caller, InvalidInputError, LimitError, ToolGate
from coatcheck_proxy.codec import Json, parse_request
from coatcheck_proxy.wire.rules import wrong_shape

MOST_CHARACTERS = 20_000
# JSON can spend twelve bytes on one character.
_MOST_BYTES = 13 * MOST_CHARACTERS
_UNLISTED = "unlisted_tool"


@dataclass(frozen=True)
class Step:
    """One tool call. In its texts, `{PERSON}` stands for the first such token that the model was sent."""

    tool: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    """Without any, the model passes every token that it has."""
    says: str = ""
    """What the model's answer says of it."""
    result: str = '{"contact": "noor.haddad@larkfield.example"}'


@dataclass(frozen=True, repr=False)
class Scenario:
    id: str
    title: str
    summary: str
    prompt: str
    documents: str | None = None
    reply: str = ""
    offered: Sequence[str] = ()
    steps: Sequence[Step] = ()
    insists: bool = False
    """The model calls a tool even if it was not offered."""
    choices: Sequence[str] = ()
    """Tools that the user can have the model call instead."""

    def describe(self) -> Json:
        shown = {
            key: getattr(self, key) for key in ("id", "title", "summary", "prompt", "documents", "choices")
        }
        return shown | {"tool": self.steps[0].tool if self.choices else None}


CHAT = Scenario(
    "chat",
    "Chat",
    "The model writes its answer around tokens, and your user reads it with the originals.",
    "Write a short apology to Maria Keller (maria.keller@fernpost.example). We charged her card "
    "4012 8888 8888 1881 twice, and will call her on +44 7700 900417 tomorrow.",
    reply="Dear {PERSON},\n\nWe are sorry that we charged your card {CREDIT_CARD} twice. We will call you on "
    "{PHONE_NUMBER} tomorrow, and confirm the refund to {EMAIL_ADDRESS}.",
)
RAG = Scenario(
    "rag",
    "RAG",
    "A value has one token in the question and in every document, so the model can still connect them.",
    "Where should the refund for Daniel Okafor go, and who approved it?",
    documents="[1] Ticket 4812: Daniel Okafor returned a desk lamp, and wants the refund paid to "
    "DE89 3704 0044 0532 0130 00.\n[2] Refund for ticket 4812 approved by Priya Raman "
    "(priya.raman@larkfield.example).",
    reply="The refund for {PERSON} goes to {IBAN_CODE} [1]. It was approved by {PERSON[1]}, whom you can "
    "reach at {EMAIL_ADDRESS} [2].",
)


def scenarios_for(gate: ToolGate, caller: Caller) -> list[Scenario]:
    """With the operator's own tools. Their schemas are the application's, so the model passes all it has."""
    tools = list(dict.fromkeys([*gate.policies, _UNLISTED]))
    allowed = [tool for tool in tools if gate.allows(caller, tool)]
    denied = [tool for tool in tools if tool not in allowed]
    prompt = (
        "Sort out the double charge for Maria Keller (maria.keller@fernpost.example, +44 7700 900417) "
        "on card 4012 8888 8888 1881."
    )
    loop = Scenario(
        "tools",
        "Tool loop",
        "The model passes every token to the tool. Your policy decides which turn back into originals."
        if allowed
        else "Your policy lets this caller use no tool, so the model is offered none.",
        prompt,
        offered=tools,
        steps=[Step((allowed or tools)[0])],
        choices=allowed,
    )
    denial = Scenario(
        "denied",
        "Denied tool",
        "The model calls a tool that this caller may not use."
        if denied
        else "Your policy denies this caller no tool, so the call goes through. See tools.unlisted and roles.",
        prompt,
        offered=tools,
        steps=[Step(denied[0] if denied else _UNLISTED)],
        insists=True,
        choices=denied,
    )
    return [CHAT, RAG, loop, denial]


def chosen(data: bytes, scenarios: Sequence[Scenario]) -> Scenario:
    """The scenario that a request names, with the user's own texts and tool."""
    too_long = LimitError(f"A dry run takes {MOST_CHARACTERS:,} characters at most; for more, use /v1/scan.")
    if len(data) > _MOST_BYTES:
        raise too_long
    body = parse_request(data, nesting=4)
    if body.keys() - {"scenario", "prompt", "documents", "tool"}:
        raise InvalidInputError("A dry run takes only `scenario`, `prompt`, `documents` and `tool`.")
    scenario = next((s for s in scenarios if s.id == body.get("scenario")), None)
    if scenario is None:
        raise wrong_shape("scenario", f"one of {', '.join(s.id for s in scenarios)}")
    prompt, documents = body.get("prompt", scenario.prompt), body.get("documents", scenario.documents)
    if not isinstance(prompt, str) or not prompt.strip():
        raise wrong_shape("prompt", "some text")
    if not isinstance(documents, str | None):
        raise wrong_shape("documents", "text")
    if len(prompt) + len(documents or "") > MOST_CHARACTERS:
        raise too_long
    if (prompt, documents) != (scenario.prompt, scenario.documents):
        # The written reply would be no answer to another question.
        scenario = replace(scenario, prompt=prompt, documents=documents, reply="")
    if (tool := body.get("tool")) is None:
        return scenario
    if tool not in scenario.choices:
        raise wrong_shape("tool", "one of the scenario's `choices`")
    return replace(scenario, steps=[Step(tool)])
