"""How Anthropic's clients and servers sign in, name routes and spell errors."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from coatcheck.errors import CoatcheckError, InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.settings.server import UpstreamSettings
from coatcheck_proxy.wire.dialect import Dialect, Target, bearer_token

_WORD = re.compile(r"\w[\w.:@-]{0,199}", re.ASCII)
_PAGING = ("after_id", "before_id", "limit", "lifecycle", "lifecycle[]")
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    504: "timeout_error",
}
# In the provider's own spelling, on which clients send the whole conversation by themselves.
_LOST_THREAD = {
    "type": "not_found_error",
    "message": "This thread has expired, or has tools or documents, which Coatcheck must see in every request. "
    "Send the whole conversation.",
    "details": {"error_code": "thread_not_found"},
}


class AnthropicDialect(Dialect):
    name = "anthropic"
    home = "https://api.anthropic.com/v1"
    prefixes = ("/v1",)
    credential_headers = ("x-api-key", "authorization")
    to_provider = (
        "anthropic-version",
        "anthropic-beta",
        "anthropic-workspace-id",
        "anthropic-user-profile-id",
        "user-agent",
        "idempotency-key",
    )
    list_headers = ("anthropic-beta",)
    to_client = re.compile(rb"anthropic-|request-id$|retry-after|x-should-retry$")
    session_headers = ("x-parent-session-id", "x-claude-code-session-id", "x-opencode-session-id")
    keep_alive = b'event: ping\ndata: {"type":"ping"}\n\n'

    def credential(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("x-api-key") or bearer_token(headers)

    def error_body(self, error: CoatcheckError) -> Json:
        status = status_of(error)
        kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
        fields = {"type": kind, "message": error.message, "code": error.code, "phase": error.phase}
        return {"type": "error", "error": fields}

    def refusal(self, error: CoatcheckError, *, model_called: bool) -> tuple[int, Json]:
        status, body = super().refusal(error, model_called=model_called)
        if error.code != "conversation_expired" or model_called:
            return status, body
        body["error"] |= _LOST_THREAD
        return 404, body

    def model_list(self, entries: list[Json]) -> Json:
        models = [
            {"type": "model", "display_name": entry["id"], "created_at": "1970-01-01T00:00:00Z", **entry}
            for entry in entries
        ]
        first, last = (models[0]["id"], models[-1]["id"]) if models else (None, None)
        return {"data": models, "has_more": False, "first_id": first, "last_id": last}

    def target(self, route: str, model: str | None, path: Mapping[str, str], query: bytes) -> Target:
        wanted = ("beta", *_PAGING) if route == "models" else ("beta",)
        pairs = [(name, value) for name, value in parse_qsl(query.decode("latin-1")) if name in wanted]
        for name, value in (*pairs, *path.items()):
            if not _WORD.fullmatch(value):
                raise InvalidInputError(f"`{name}` must be one word or number.")
        if "model" in path:
            route, model = f"{route}/{path['model']}", path["model"]
        return Target(route, model, tuple(pairs))

    def url(self, upstream: UpstreamSettings, target: Target) -> str:
        return f"{upstream.base_url}/{target.route}" + (f"?{urlencode(target.query)}" if target.query else "")

    def key_headers(self, upstream: UpstreamSettings, key: str) -> dict[str, str]:
        """Of the servers that speak both formats, some read one header and some the other."""
        both = {"authorization": f"Bearer {key}"} if upstream.kind == "openai" else {}
        return {"x-api-key": key, **both}

    def respell_credential(self, upstream: UpstreamSettings, headers: dict[str, str]) -> None:
        """Anthropic reads either header."""


ANTHROPIC = AnthropicDialect()
