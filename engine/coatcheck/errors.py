"""Every error has a stable code and a phase. A message names causes and settings, never a value."""


class CoatcheckError(Exception):
    code = "internal_error"
    phase = "request"

    def __init__(self, message: str, *, code: str | None = None, phase: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.phase = phase or self.phase


class ConfigurationError(CoatcheckError):
    """A setting is wrong. Raised while building, never while serving."""

    code = "invalid_configuration"
    phase = "configuration"


class InvalidInputError(CoatcheckError):
    code = "invalid_request"


class LimitError(CoatcheckError):
    code = "payload_limit_exceeded"


class DoesNotFitError(CoatcheckError):
    """No form of a value fits the field that the model put its token in."""

    code = "value_does_not_fit"
    phase = "output"


class SessionClosedError(CoatcheckError):
    code = "session_closed"
    phase = "session"


class AnalyzerError(CoatcheckError):
    """Codes: `analyzer_failed`, `analyzer_unavailable`, `analyzer_timeout`, `analyzer_invalid_response`."""

    code = "analyzer_failed"
    phase = "analysis"

    def __init__(self, message: str, *, code: str | None = None, attempts: int = 1) -> None:
        super().__init__(message, code=code)
        self.attempts = attempts


class InspectorError(CoatcheckError):
    """Codes: `inspector_` and `failed`, `unavailable`, `timeout`, `invalid_response` or `limit_exceeded`."""

    code = "inspector_failed"
    phase = "input_inspection"


class BlockedError(CoatcheckError):
    """Codes: `input_blocked`, `output_blocked`."""

    code = "output_blocked"
    phase = "output"


class ToolDeniedError(CoatcheckError):
    code = "tool_not_authorized"
    phase = "authorization"
