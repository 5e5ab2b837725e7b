"""A recording as the page shows it: four columns of cards."""

from collections.abc import Iterator

from coatcheck.events import AnalyzerFailure, ToolDecision, Verdict
from coatcheck.tools import UNKNOWN_TOOL
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.playground.dryrun import Recording, text_of
from coatcheck_proxy.playground.model import offered_in
from coatcheck_proxy.playground.pieces import fields_of, pieces_of


def report(recording: Recording, summary: str, context: Context) -> Json:
    cards = _Cards(recording, context)
    return {
        "protection": recording.protection,
        "summary": summary,
        "sent": [*cards.sent()],
        "model": [*cards.model()],
        "tools": [*cards.tools()],
        "returned": [*cards.returned()],
        "wire": [{"title": title, "body": body} for title, body in recording.wire],
    }


class _Cards:
    def __init__(self, recording: Recording, context: Context) -> None:
        self._recording = recording
        self._context = context

    def _text(self, text: str) -> Json:
        return {"text": pieces_of(text, self._recording.marks.of(text))}

    def _fields(self, text: str) -> Json:
        return {"fields": fields_of(text, self._recording.marks.of(text))}

    def _decided(self, outcome: str) -> list[str]:
        events = self._recording.events
        return list(
            dict.fromkeys(e.tool for e in events if isinstance(e, ToolDecision) and e.outcome == outcome)
        )

    def sent(self) -> Iterator[Json]:
        request = self._recording.sent
        for message in request["messages"]:
            yield {"kind": message["role"]} | self._text(message["content"])
        if offered := offered_in(request):
            yield {"kind": "offer", "tools": list(offered), "removed": []}

    def model(self) -> Iterator[Json]:
        call = self._recording.last_call
        if call is None:
            return
        name = ""
        for message in call.messages:
            role, text = message["role"], text_of(message)
            if message.get("tool_calls"):
                name = _tool_of(message)
                yield {"kind": "call", "tool": name} | self._fields(text)
            elif role == "tool":
                yield {"kind": "result", "tool": name} | self._fields(text)
            elif role == "user":
                if call.note:
                    yield {"kind": "note", "message": call.note}
                yield {"kind": role} | self._text(text)
                if offered := offered_in(self._recording.sent):
                    removed = [tool for tool in offered if tool not in call.offered]
                    yield {"kind": "offer", "tools": call.offered, "removed": removed}
            else:
                yield {"kind": "answer" if role == "assistant" else role} | self._text(text)

    def tools(self) -> Iterator[Json]:
        recording = self._recording
        for run in recording.runs:
            yield {"kind": "run", "tool": run.name, "by_proxy": run.by_proxy} | self._fields(run.got)
            yield {"kind": "result", "tool": run.name} | self._fields(run.result)
        if recording.last_call and recording.error and recording.error.code == "tool_not_authorized":
            # The pipeline's own events do not name a tool that has no policy.
            tool = _tool_of(recording.last_call.messages[-1])
            yield {"kind": "denied", "tool": tool, "reason": self._why_denied(tool)}

    def _why_denied(self, tool: str) -> str:
        policy = self._context.profile.tools.gate.policies.get(tool)
        if policy is None:
            return (
                "No role may use it: it is not in `tools.policies`. Add it there, or see `tools.unlisted`. "
                f"Errors and logs call such a tool `{UNKNOWN_TOOL}`, since a model can make up any name."
            )
        if policy.roles is None or not self._context.caller.roles.isdisjoint(policy.roles):
            return "Your own authorizer refused it."
        roles = " or ".join(f"`{role}`" for role in sorted(policy.roles))
        return f"It needs the role {roles}." if roles else "Its policy lists no role."

    def returned(self) -> Iterator[Json]:
        recording = self._recording
        if recording.answer is not None:
            yield {"kind": "direct" if recording.direct else "answer"} | self._text(recording.answer)
        if error := recording.error:
            yield {"kind": "error", "status": status_of(error), "code": error.code, "message": error.message}
        for remark in dict.fromkeys(self._remarks()):
            yield {"kind": "remark", "message": remark}

    def _remarks(self) -> Iterator[str]:
        """What went wrong without stopping the request."""
        if self._recording.protection == "monitor":
            for tool in self._decided("removed"):
                yield f"Enforcing would have removed `{tool}` from the offer."
            for error in self._recording.would_refuse:
                yield f"Enforcing would have refused this with `{error.code}`."
        for event in self._recording.events:
            if isinstance(event, Verdict) and event.outcome in ("monitored", "failed_open"):
                did = "would have blocked" if event.outcome == "monitored" else "failed on"
                yield f"Inspector `{event.inspector}` {did} the {event.direction}: `{event.detail}`."
            elif isinstance(event, AnalyzerFailure):
                yield f"Analyzer `{event.provider}` failed: `{event.code}`."


def _tool_of(message: Json) -> str:
    return str(message["tool_calls"][0]["function"]["name"])
