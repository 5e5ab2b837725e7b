"""An error in the form that a coding agent shows to its user."""

from coatcheck_proxy.agents.known import Agent
from coatcheck_proxy.codec import Json, encode


def failed_event(agent: Agent | None, body: Json) -> bytes:
    """What follows a stream's own error event. `body` is the error as the OpenAI dialect spells it."""
    if not (agent and agent.needs_failed_event):
        return b""
    error = body["error"]
    # Under any other code, Codex pays for the same reply five more times.
    code = error["code"] if error["type"] == "server_error" else "invalid_prompt"
    response = {"status": "failed", "error": {"code": code, "message": error["message"]}}
    return b"event: response.failed\ndata: %b\n\n" % encode({"type": "response.failed", "response": response})
