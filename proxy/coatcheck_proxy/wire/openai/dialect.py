"""How OpenAI's clients and servers sign in, name routes and spell errors. Azure's differences included."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qs, quote

from coatcheck.errors import CoatcheckError, InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.settings.server import UpstreamSettings
from coatcheck_proxy.wire.dialect import Dialect, Target, bearer_token

_API_VERSION = re.compile(r"v1|preview|latest|\d{4}-\d\d-\d\d(?:-preview)?")
_BY_DEPLOYMENT = ("chat/completions", "completions", "embeddings")
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error"}


class OpenAIDialect(Dialect):
    # The plain prefix, and those of Azure's clients.
    prefixes = ("/v1", "/openai/v1", "/openai", "/openai/deployments/{deployment}")
    credential_headers = ("authorization", "api-key")
    to_provider = (
        "openai-organization",
        "openai-project",
        "openai-beta",
        "user-agent",
        "idempotency-key",
        "x-client-request-id",
        "x-codex-turn-state",
    )
    to_client = re.compile(
        rb"x-ratelimit-|retry-after|x-should-retry$|x-request-id$|openai-|x-codex-|apim-request-id$"
    )
    # Codex, opencode and Claude Code. A sub-agent belongs to its parent's conversation.
    session_headers = (
        "session-id",
        "thread-id",
        "x-parent-session-id",
        "x-opencode-session-id",
        "x-claude-code-session-id",
    )
    # Older llama.cpp servers say this and then `[DONE]`, as if the answer were whole.
    failure_lines = (b"error:",)

    def credential(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("api-key") or bearer_token(headers)

    def error_body(self, error: CoatcheckError) -> Json:
        status = status_of(error)
        kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
        fields = {
            "message": error.message,
            "type": kind,
            "param": None,
            "code": error.code,
            "phase": error.phase,
        }
        return {"error": fields}

    def target(self, route: str, model: str | None, path: Mapping[str, str], query: bytes) -> Target:
        versions = parse_qs(query.decode("latin-1")).get("api-version") if query else None
        if versions and not _API_VERSION.fullmatch(versions[0]):
            raise InvalidInputError("`api-version` must be a date, such as 2024-10-21.")
        return Target(
            route, path.get("deployment", model), (("api-version", versions[0]),) if versions else ()
        )

    def url(self, upstream: UpstreamSettings, target: Target) -> str:
        version = dict(target.query).get("api-version") or upstream.api_version
        base = (
            _azure_base(upstream.base_url, target, version) if upstream.kind == "azure" else upstream.base_url
        )
        return f"{base}/{target.route}" + (f"?api-version={quote(version)}" if version else "")

    def key_headers(self, upstream: UpstreamSettings, key: str) -> dict[str, str]:
        return {"api-key": key} if upstream.kind == "azure" else {"authorization": f"Bearer {key}"}

    def respell_credential(self, upstream: UpstreamSettings, headers: dict[str, str]) -> None:
        if upstream.kind != "azure":
            if "api-key" in headers:
                headers.setdefault("authorization", f"Bearer {headers['api-key']}")
        elif "api-key" not in headers:
            # An OpenAI client sends the key as a bearer token. Entra's tokens are JWTs, and stay so.
            token = headers.get("authorization", "").partition(" ")[2]
            if token and token.count(".") != 2:
                headers["api-key"] = token
                del headers["authorization"]


def _azure_base(endpoint: str, target: Target, version: str | None) -> str:
    base = endpoint.removesuffix("/v1").removesuffix("/openai") + "/openai"
    if not version or version in ("v1", "preview"):
        return f"{base}/v1"
    if target.route not in _BY_DEPLOYMENT:
        return base
    if not (target.model and target.model.strip(".")):
        raise InvalidInputError("`model` must name an Azure deployment.")
    return f"{base}/deployments/{quote(target.model, safe='', errors='replace')}"


OPENAI = OpenAIDialect()
