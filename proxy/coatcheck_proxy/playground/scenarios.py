"""What a dry run plays: a prompt, the tools on offer, and the calls that the scripted model makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from coatcheck import Caller, InvalidInputError, LimitError, ToolGate
from coatcheck_proxy.codec import Json, parse_request
from coatcheck_proxy.playground.asking import asked_for
from coatcheck_proxy.wire.rules import wrong_shape

MOST_CHARACTERS = 20_000
# JSON can spend twelve bytes on one character.
_MOST_BYTES = 13 * MOST_CHARACTERS
_UNLISTED = "unlisted_tool"
_FIELDS = ("scenario", "prompt", "documents", "tool", "upstream", "as_enforced")


@dataclass(frozen=True)
class Step:
    """One tool call. In its texts, `{person}` and `{person_2}` stand for what the model was sent."""

    tool: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    """Without any, the model passes every token that it has."""
    says: str = ""
    """What the model's answer says of it."""
    result: str = '{"contact": "noor.haddad@larkfield.example"}'
    words: Sequence[str] = ()
    """Patterns by which a prompt asks for it, besides its name."""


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
    on_request: Sequence[Step] = ()
    """Calls that the user's own prompt can ask for instead."""

    def describe(self) -> Json:
        return {key: getattr(self, key) for key in ("id", "title", "prompt", "documents", "choices")}


@dataclass(frozen=True, repr=False)
class Choice:
    """What the user asked to see."""

    scenario: Scenario
    upstream: str | None = None
    """Without one, the first that `upstreams_of` lists."""
    as_enforced: bool = False
    """Plays a policy that only monitors as if it were enforced."""


CHAT = Scenario(
    "chat",
    "Chat",
    "The model writes its answer around tokens, and your user reads it with the originals.",
    "Write a short apology to Maria Keller (maria.keller@fernpost.example). We charged her card "
    "4012 8888 8888 1881 twice, and will call her on +44 7700 900417 tomorrow.",
    reply="Dear {first_name},\n\nWe are sorry that we charged your card ending in {last_four} twice. We will "
    "call you on {phone_number} tomorrow, and confirm the refund to {email_address}.",
)
RAG = Scenario(
    "rag",
    "RAG",
    "A value has one token in the question and in every document, so the model can still connect them.",
    "Where should the refund for Daniel Okafor go, and who approved it?",
    documents="[1] Ticket 4812: Daniel Okafor returned a desk lamp, and wants the refund paid to "
    "DE89 3704 0044 0532 0130 00.\n[2] Refund for ticket 4812 approved by Priya Raman "
    "(priya.raman@larkfield.example).",
    reply="The refund for {person} goes to {iban_code} [1]. It was approved by {person_2}, whom you can "
    "reach at {email_address} [2].",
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
        else "Your policy denies this caller no tool, so the call goes through.",
        prompt,
        offered=tools,
        steps=[Step(denied[0] if denied else _UNLISTED)],
        insists=True,
        choices=denied,
    )
    return [CHAT, RAG, loop, denial]


def chosen(data: bytes, scenarios: Sequence[Scenario]) -> Choice:
    if len(data) > _MOST_BYTES:
        raise _too_long()
    body = parse_request(data, nesting=4)
    if body.keys() - set(_FIELDS):
        raise InvalidInputError(f"A dry run takes only these fields: {', '.join(_FIELDS)}.")
    scenario = next((s for s in scenarios if s.id == body.get("scenario")), None)
    if scenario is None:
        raise wrong_shape("scenario", f"one of {', '.join(s.id for s in scenarios)}")
    scenario = _with_texts(
        scenario, body.get("prompt", scenario.prompt), body.get("documents", scenario.documents)
    )
    if (tool := body.get("tool")) is not None:
        if tool not in scenario.choices:
            raise InvalidInputError("The policy does not offer that tool for this example. Choose another.")
        scenario = replace(scenario, steps=[Step(tool)])
    return Choice(scenario, body.get("upstream"), body.get("as_enforced") is True)


def _with_texts(scenario: Scenario, prompt: object, documents: object) -> Scenario:
    if not isinstance(prompt, str) or not prompt.strip():
        raise InvalidInputError("There is no prompt. Type some text, and run it.")
    if not isinstance(documents, str | None):
        raise wrong_shape("documents", "text")
    if len(prompt) + len(documents or "") > MOST_CHARACTERS:
        raise _too_long()
    if (prompt, documents) == (scenario.prompt, scenario.documents):
        return scenario
    # The written reply would be no answer to another question.
    scenario = replace(scenario, prompt=prompt, documents=documents, reply="")
    by_tool = {step.tool: step for step in scenario.on_request}
    steps = [by_tool[tool] for tool in asked_for(prompt, {s.tool: s.words for s in scenario.on_request})]
    if steps and steps != scenario.steps:
        summary = "The model calls the tools that you ask for. Policy decides which run, and what each gets."
        return replace(scenario, steps=steps, summary=summary)
    return scenario


def _too_long() -> LimitError:
    return LimitError(f"A dry run takes {MOST_CHARACTERS:,} characters at most; for more, use /v1/scan.")
