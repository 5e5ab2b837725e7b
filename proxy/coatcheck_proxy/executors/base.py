"""What every executor answers."""

from dataclasses import dataclass, field
from typing import Protocol

from coatcheck_proxy.secrecy import secrets_in_url, without_secrets
from coatcheck_proxy.settings.tools import ExecutorSettings

_STATUS_CAUSES = {
    401: "its server did not accept the credentials in `executor.headers`",
    403: "its server does not allow this with the credentials in `executor.headers`",
    404: "its server found nothing at `executor.url`",
    429: "its server is getting too many requests; try again later",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """`text` is meant for the model, once it is tokenized."""

    text: str = field(repr=False)
    failed: bool


# A model that believes a call had no effect repeats it, so these say when that is unknown.
TIMED_OUT = Outcome("The tool did not answer in time. It may still have run.", True)
UNREACHABLE = Outcome("The tool could not be reached.", True)
BROKEN = Outcome("The tool gave no readable answer. It may still have run.", True)
REDIRECTED = Outcome("The tool answered with a redirect, which is not followed.", True)
NOT_MCP = Outcome("The server at `executor.url` did not open an MCP session, so the tool did not run.", True)
TOO_LARGE = Outcome("The tool's answer is too large.", True)


class Executor(Protocol):
    async def run(self, arguments: str) -> Outcome:
        """Call the tool once with the text of a JSON object. A failure is an outcome, not an exception."""

    async def close(self) -> None: ...


def describe_status(status: int) -> str:
    """A sentence for an HTTP status of 400 or more."""
    cause = f": {_STATUS_CAUSES[status]}" if status in _STATUS_CAUSES else ""
    return f"The tool failed with HTTP {status}{cause}."


def tool_error(text: str, settings: ExecutorSettings) -> Outcome:
    """The tool's own error, less our address and credentials, which error pages like to echo."""
    text = without_secrets(text, [*secrets_in_url(settings.url), *settings.plain_headers().values()])
    return Outcome(text if text.strip() else "The tool failed.", True)
