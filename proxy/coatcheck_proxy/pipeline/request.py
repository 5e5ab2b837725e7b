"""The way in: keep authorized tools, tokenize, inspect."""

import hashlib
import secrets
from contextlib import ExitStack
from functools import partial

from coatcheck import Caller, InvalidInputError, Passage, Session
from coatcheck.detection.detector import Scan
from coatcheck.events import ToolDecision
from coatcheck.session import Tokenized
from coatcheck_proxy.asgi.connection import parse_request
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.pipeline.contents import contents_of, passages_of
from coatcheck_proxy.pipeline.reply import Offer, Outbound
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.vault.grants import upstream_id
from coatcheck_proxy.vault.history import History
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import Parts

# A model's guess that a tool's name holds one of these is not reason enough to refuse a request.
_GUESSED = frozenset({"PERSON", "STREET_ADDRESS", "LOCATION", "ORGANIZATION", "NRP"})


class Inbound:
    def __init__(self, runtime: Runtime, wire: Wire, caller: Caller, record: Record) -> None:
        self._runtime = runtime
        self._wire = wire
        self._caller = caller
        self._record = record
        self._parts = Parts(allows=partial(runtime.policy.gate.allows, caller))
        self._offers: dict[str, Offer] = {}
        self.body: Json = {}

    async def protect(
        self, data: bytes, conversation: str | None, cleanup: ExitStack
    ) -> tuple[bytes, Outbound]:
        """The request as the model may see it, and what handles its reply. `cleanup` closes the session."""
        runtime, parts, record = self._runtime, self._parts, self._record
        settings = runtime.settings
        await runtime.lanes.run(partial(self._read, data), 0, len(data))

        history = History(runtime.vault, self._caller.id, settings.vault.history_ttl)
        kept = self._wire.kept(self.body) if settings.privacy.enabled else None
        kept_scope, earlier = await history.recall(kept, parts.item_references) if kept else (None, [])
        scope = self._scope(conversation, kept_scope)
        session = cleanup.enter_context(
            runtime.engine.session(scope, caller=self._caller.id, observer=record)
        )
        for holder, key in parts.call_ids if runtime.policy.needs_grant else ():
            holder[key] = upstream_id(holder[key])

        self._offers = {tool.name: Offer(tool.schema) for tool in parts.tools}
        if settings.privacy.enabled:
            session.adopt(earlier)
            if runtime.policy.executors and parts.results:
                results: dict[str, str] = {}
                for text in parts.texts:
                    if call_id := parts.results.get(text.message):
                        results[call_id] = f"{results.get(call_id, '')} {text.text}"
                await history.recall_results(session, results)
            signed = [index for index, text in enumerate(parts.texts) if text.signed]
            scan = session.look_up(passages_of(parts.texts), signed)
            names = dict.fromkeys((*parts.labels, *parts.removed))
            labels = session.look_up([Passage(name.replace("_", " "), is_key=True) for name in names])
            work = partial(self._tokenize, session, scan, labels)
            await runtime.lanes.run(work, scan.pending + labels.pending, scan.characters)
        else:
            session.limits.check_characters(sum(len(text.text) for text in parts.texts))
        for name in parts.removed:
            record(ToolDecision(name, "removed"))
        if parts.forced:
            runtime.policy.gate.authorize(self._caller, parts.forced, known=parts.forced, observer=record)
        record.lap("protect")

        if runtime.inspection.input:
            contents = await runtime.lanes.run(
                partial(contents_of, parts.texts, settings.limits.nesting), 0, len(data)
            )
            await runtime.inspection.check(contents, "input", caller=self._caller.id, observer=record)
            record.lap("inspect_input")
        outbound = Outbound(runtime, self._caller, session, scope, self._offers)
        if kept:
            await history.keep_conversation(kept, scope, session)
            outbound.keep_in(history, kept, self._wire, (text.text for text in parts.texts))
        return await runtime.lanes.run(partial(encode, self.body), 0, len(data)), outbound

    def _read(self, data: bytes) -> None:
        settings = self._runtime.settings
        self.body = parse_request(data, settings.limits.nesting)
        self._wire.read_request(self.body, self._parts)
        if self._parts.media and settings.privacy.enabled and settings.privacy.media == "refuse":
            raise InvalidInputError(
                "Images, audio and files cannot be scanned. To send them on as they are, set `privacy.media: pass`.",
                code="unsupported_content",
            )

    def _scope(self, conversation: str | None, kept_scope: str | None) -> str:
        choice = self._runtime.settings.privacy.token_scope
        if choice == "caller" or self._wire.lasting_tokens:
            return "caller"
        if choice == "request":
            return secrets.token_hex(16)
        if kept_scope or conversation:
            return kept_scope or f"named:{conversation}"
        texts = self._parts.texts
        opening = next((text.message for text in texts if text.role == "user"), None)
        opening = opening or next(
            (text.message for text in texts if text.role not in ("", "tool_definition")), None
        )
        # Only prose counts: a cache marker moves from one turn to the next.
        words = "".join([text.text for text in texts if text.message == opening and not text.tree])
        return "opening:" + hashlib.sha256(words.encode(errors="surrogatepass")).hexdigest()

    def _tokenize(self, session: Session, scan: Scan, labels: Scan) -> None:
        parts = self._parts
        results = session.tokenize_scan(scan, "model")
        if labels.passages:
            self._check_labels(session, labels)
        if (
            self._wire.lasting_tokens
            and self._runtime.settings.privacy.key is None
            and any(r.tokens for r in results)
        ):
            raise InvalidInputError(
                "Embeddings of personal data need tokens that outlast a restart, or queries would stop matching "
                "your index. Set `privacy.key` (or COATCHECK_PRIVACY__KEY) to 32 or more random characters."
            )
        made: dict[int, Tokenized] = {}
        for text, result in zip(parts.texts, results, strict=True):
            if result.tokens:
                made[id(text)] = result
                text.write(session.restore(result.text, text.keeps) if text.keeps else result.text)
        for tool in parts.tools if made else ():
            if own := made.get(id(tool.definition)):
                self._offers[tool.name] = Offer(tool.schema, frozenset(own.tokens))

    def _check_labels(self, session: Session, labels: Scan) -> None:
        found = zip(labels.passages, session.peek(labels), strict=True)
        for type_, value in ((hit.type, hit.value(label.text)) for label, hits in found for hit in hits):
            if type_ not in _GUESSED or (
                " " in value and any(o.value == value for o in session.originals().values())
            ):
                raise InvalidInputError(
                    f"The name of a tool or a field holds personal data ({type_}), and a name cannot hold a "
                    "token. Rename it, or list the value in `privacy.allow`."
                )
