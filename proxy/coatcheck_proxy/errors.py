"""The proxy's errors, the status that each code gets, and whether a client should try again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from coatcheck.errors import CoatcheckError, InvalidInputError, LimitError
from coatcheck_proxy.telemetry.logs import without_message

log = logging.getLogger("coatcheck")

_STATUS = {
    "invalid_request": 400,
    "unsupported_content": 400,
    "input_blocked": 400,
    "output_blocked": 400,
    "conversation_expired": 400,
    "invalid_api_key": 401,
    "tool_not_authorized": 403,
    "tool_needs_original": 403,
    "upstream_not_allowed": 403,
    "origin_not_allowed": 403,
    "model_not_found": 404,
    "unsupported_route": 404,
    "tool_call_not_found": 404,
    "request_timeout": 408,
    "payload_limit_exceeded": 413,
    "value_does_not_fit": 422,
    "upgrade_not_supported": 426,
    "internal_error": 500,
    "session_closed": 500,
    "overloaded": 503,
    "vault_cluster_unsupported": 503,
    "shutting_down": 503,
}
_PASSING = {"overloaded", "shutting_down", "request_timeout"}
# Asking again would give the same answer.
_FINAL = {"response_limit_exceeded", "inspector_limit_exceeded"}
# A client would meet these, and try again, without a proxy too.
_NOT_OURS = {"upstream_unreachable", "upstream_incomplete"}


def status_of(error: CoatcheckError) -> int:
    if error.code in _STATUS:
        return _STATUS[error.code]
    if error.code.endswith("_timeout"):
        return 504
    return 503 if error.code.endswith("_unavailable") else 502


def headers_of(error: CoatcheckError, *, model_called: bool) -> list[tuple[bytes, bytes]]:
    """SDKs send a request again after any 5xx. Once the model was called, that would pay for it twice."""
    if error.code in _PASSING:
        return [(b"retry-after", b"1")]
    final = status_of(error) < 500 or error.code in _FINAL or (model_called and error.code not in _NOT_OURS)
    return [(b"x-should-retry", b"false")] if final else []


def overloaded(cause: str, setting: str) -> CoatcheckError:
    return CoatcheckError(f"{cause} (`{setting}`); try again.", code="overloaded", phase="analysis")


def invalid_reply(what: str) -> CoatcheckError:
    return CoatcheckError(f"The upstream's reply {what}.", code="upstream_invalid_response", phase="upstream")


def broken_off() -> CoatcheckError:
    return CoatcheckError(
        "The upstream's reply broke off before its end.", code="upstream_incomplete", phase="upstream"
    )


def reply_too_large(setting: str) -> CoatcheckError:
    return CoatcheckError(
        f"The reply is larger than `{setting}` allows.", code="response_limit_exceeded", phase="output"
    )


def shutting_down() -> CoatcheckError:
    return CoatcheckError(
        "Coatcheck is shutting down, and this request outlasted `server.drain_timeout`; try again.",
        code="shutting_down",
    )


def reported(failure: Exception) -> CoatcheckError:
    if isinstance(failure, CoatcheckError):
        return failure
    log.error("Unexpected %s", without_message(failure))
    return CoatcheckError("Coatcheck failed, and stopped the request. Its log says where.")


@contextmanager
def as_reply_errors() -> Iterator[None]:
    """The checks that a request passes also run on a reply, whose faults are not the client's."""
    try:
        yield
    except LimitError as error:
        raise CoatcheckError(
            f"In the reply: {error.message}", code="response_limit_exceeded", phase="output"
        ) from None
    except InvalidInputError as error:
        raise invalid_reply(f"has the wrong shape: {error.message.rstrip('.')}") from None
