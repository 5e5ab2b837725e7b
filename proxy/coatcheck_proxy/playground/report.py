"""A recording as the page shows it: four columns of cards."""

from collections.abc import Iterator

from coatcheck.events import AnalyzerFailure, ToolDecision, Verdict
from coatcheck_proxy.codec import Json, loads
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.playground.dryrun import Recording
from coatcheck_proxy.playground.marks import Marker
from coatcheck_proxy.playground.model import offered_in


def report(recording: Recording) -> Json:
    cards = _Cards(recording)
    return {
        "sent": [*cards.sent()],
        "model": [*cards.model()],
        "tools": [*cards.tools()],
        "returned": [*cards.returned()],
        "wire": [{"title": title, "body": body} for title, body in recording.wire],
    }


class _Cards:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._pieces = Marker(recording.originals).pieces

    def _tokenized(self, text: str) -> str:
        return self._recording.tokenized.get(text, text)

    def _text(self, text: str, tokenized: str | None = None) -> Json:
        return {"text": self._pieces(text, self._tokenized(text) if tokenized is None else tokenized)}

    def _fields(self, fields: Json, tokenized: Json | None = None) -> Json:
        """The scripted model and the stand-in tools write flat objects of strings."""
        pairs = zip(fields.items(), (tokenized or fields).values(), strict=True)
        return {"fields": [[key, self._pieces(value, other)] for (key, value), other in pairs]}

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
        """The last request holds the whole conversation."""
        if not self._recording.calls:
            return
        request, turn = self._recording.calls[-1]
        name = ""
        for message in request["messages"]:
            content = message["content"]
            if message["role"] == "assistant":
                function = message["tool_calls"][0]["function"]
                name = function["name"]
                yield {"kind": "call", "tool": name} | self._fields(loads(function["arguments"]))
            elif message["role"] == "tool":
                yield {"kind": "result", "tool": name} | self._fields(loads(content))
            else:
                yield {"kind": message["role"]} | self._text(content, content)
            if message["role"] == "user" and "tools" in self._recording.sent:
                yield {
                    "kind": "offer",
                    "tools": list(offered_in(request)),
                    "removed": self._decided("removed"),
                }
        for call in turn.calls:
            yield {"kind": "call", "tool": call.name} | self._fields(call.arguments)
        if turn.text:
            yield {"kind": "answer"} | self._text(turn.text, turn.text)

    def tools(self) -> Iterator[Json]:
        for run in self._recording.runs:
            yield {"kind": "run", "tool": run.name, "by_proxy": run.by_proxy} | self._fields(
                run.got, run.asked
            )
            yield {"kind": "result", "tool": run.name} | self._fields(
                loads(run.result), loads(self._tokenized(run.result))
            )
        for tool in self._decided("denied"):
            yield {"kind": "denied", "tool": tool}

    def returned(self) -> Iterator[Json]:
        recording = self._recording
        if recording.answer is not None:
            written = (
                self._tokenized(recording.runs[-1].result)
                if recording.direct
                else recording.calls[-1][1].text
            )
            yield {"kind": "direct" if recording.direct else "answer"} | self._text(recording.answer, written)
        if error := recording.error:
            yield {"kind": "error", "status": status_of(error), "code": error.code, "message": error.message}
        for note in dict.fromkeys(self._notes()):
            yield {"kind": "note", "message": note}

    def _notes(self) -> Iterator[str]:
        """What went wrong without stopping the request."""
        for event in self._recording.events:
            if isinstance(event, Verdict) and event.outcome in ("monitored", "failed_open"):
                did = "would have blocked" if event.outcome == "monitored" else "failed on"
                yield f"Inspector `{event.inspector}` {did} the {event.direction}: `{event.detail}`."
            elif isinstance(event, AnalyzerFailure):
                yield f"Analyzer `{event.provider}` failed: `{event.code}`."
