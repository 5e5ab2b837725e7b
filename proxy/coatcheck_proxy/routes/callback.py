"""The tool-execution callback: authorize all, recheck each, disclose, run, and tokenize the result."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from coatcheck import Caller, CoatcheckError, Passage, Session
from coatcheck.disclosure import disclose
from coatcheck.events import Crossing, ToolDecision
from coatcheck.session import count_types
from coatcheck.tokens.shape import by_suffix, suffix_of
from coatcheck_proxy.asgi.connection import Connection, parse_request
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.executors import Outcome
from coatcheck_proxy.pipeline.policy import Policy
from coatcheck_proxy.pipeline.reply import Outbound
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.vault import grants
from coatcheck_proxy.vault.grants import Grant
from coatcheck_proxy.vault.history import History
from coatcheck_proxy.wire.openai.callback import Requested, read_tool_calls
from coatcheck_proxy.wire.parts import Parts

_LOST = Outcome("The tool was started, but its result was lost. It may have run.", True)
# Beyond an executor's own deadline, for the worker that runs it to store the result.
_GRACE_SECONDS = 2


async def execute(runtime: Runtime, connection: Connection, caller: Caller) -> None:
    record, nesting = connection.record, runtime.settings.limits.nesting
    calls = read_tool_calls(parse_request(await connection.body(), nesting), nesting)
    runtime.policy.gate.authorize(caller, [call.name for call in calls], observer=record)
    granted = []
    for call, grant in zip(
        calls, await grants.look_up(runtime.vault, caller.id, [c.id for c in calls]), strict=True
    ):
        if grant is None or (grant.tool, grant.digest) != (
            call.name,
            grants.digest(call.arguments, call.is_json),
        ):
            raise CoatcheckError(
                "There is no grant for one of these calls. Send `tool_calls` exactly as received, with the same "
                "credential, within `vault.grant_ttl`; the request must have offered a tool with `restore: "
                "callback` or an `executor`.",
                code="tool_call_not_found",
                phase="callback",
            )
        granted.append((call, grant))
    direct = all(call.name in runtime.policy.direct for call in calls)
    with connection.watched():
        results = [await _answer(runtime, connection, call, grant, direct) for call, grant in granted]
        connection.report_protected()
        await connection.answer(200, encode({"results": results, "return_direct": direct}))


async def _answer(
    runtime: Runtime, connection: Connection, call: Requested, grant: Grant, direct: bool
) -> Json:
    # The calls before it took time, in which the policy or the caller's key may have been withdrawn.
    caller = await runtime.policy.identity.authenticate(connection.credential)
    policy, record = runtime.policy, connection.record
    policy.gate.authorize(caller, [call.name], known=[grant.tool], observer=record)
    permitted = by_suffix(filter(policy.gate.permit(call.name, grant.own), grant.originals))
    arguments = disclose(
        grant.arguments,
        permitted,
        grant.schema,
        is_json=grant.is_json,
        nesting=runtime.settings.limits.nesting,
    )
    if permitted:
        record(
            Crossing("tool_input", "disclosed", count_types(o.token for o in permitted.values()), call.name)
        )
    if call.name not in policy.executors:
        return {"tool_call_id": call.id, "status": "disclosed", "arguments": arguments}

    payload = arguments or "{}" if grant.is_json else encode({"input": arguments}).decode()
    outcome = await _run_once(runtime, connection, caller, grant, policy, payload)
    record.lap("execute")
    message, key = call.result()
    message[key] = outcome.text
    with runtime.engine.session(grant.scope, caller=caller.id, observer=record) as session:
        if runtime.settings.privacy.enabled:
            session.adopt(grant.originals)
            message[key] = await _tokenize(runtime, session, caller, call.id, outcome.text)
        if direct:
            parts = Parts(role="tool")
            parts.add(message, key)
            await Outbound(runtime, caller, session, grant.scope, {}).settle(parts, None)
    record.lap("protect")
    result = {"tool_call_id": call.id, "status": "executed", "message": message}
    return result | {"failed": True} if outcome.failed else result


async def _tokenize(runtime: Runtime, session: Session, caller: Caller, call_id: str, text: str) -> str:
    scan = session.look_up([Passage(text)])
    [result] = await runtime.lanes.run(
        partial(session.tokenize_scan, scan, "tool_result"), scan.pending, len(text)
    )
    held = session.originals()
    originals = [held[suffix_of(token)] for token in dict.fromkeys(result.tokens)]
    await History(runtime.vault, caller.id, runtime.settings.vault.history_ttl).keep_result(
        call_id, originals
    )
    return result.text


async def _run_once(
    runtime: Runtime, connection: Connection, caller: Caller, grant: Grant, policy: Policy, payload: str
) -> Outcome:
    """Whoever claims the run first runs the tool. Every other copy of the callback waits for its outcome."""
    vault, executor = runtime.vault, policy.executors[grant.tool]
    patience = policy.timeouts[grant.tool] + _GRACE_SECONDS
    ttl = runtime.settings.vault.grant_ttl + patience

    async def claim_and_run() -> Outcome | None:
        if not await vault.add("run", caller.id, grant.run, {"until": time.time() + patience}, ttl):
            return None
        outcome = await executor.run(payload)
        connection.record(ToolDecision(grant.tool, "failed" if outcome.failed else "executed"))
        # The claim alone keeps it from running again, so this client can still have its result.
        with suppress(CoatcheckError):
            await vault.put(
                "run", caller.id, grant.run, {"text": outcome.text, "failed": outcome.failed}, ttl
            )
        return outcome

    # A client that goes away must not cut a tool off halfway: its retry gets the stored outcome.
    task = asyncio.create_task(claim_and_run())
    runtime.runs.add(task)
    task.add_done_callback(runtime.runs.discard)
    if outcome := await asyncio.shield(task):
        return outcome
    pause = 0.005
    while (run := await vault.get("run", caller.id, grant.run)) and time.time() < run.get("until", 0):
        await asyncio.sleep(pause)
        pause = min(2 * pause, 0.2)
    return Outcome(run["text"], run["failed"]) if run and "text" in run else _LOST
