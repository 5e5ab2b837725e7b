"""Every format that the proxy serves."""

from collections.abc import Mapping

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.anthropic.callback import read_tool_use
from coatcheck_proxy.wire.anthropic.dialect import ANTHROPIC
from coatcheck_proxy.wire.anthropic.messages import CountTokens, Messages
from coatcheck_proxy.wire.base import ToolRequest, Wire
from coatcheck_proxy.wire.dialect import Dialect
from coatcheck_proxy.wire.openai import callback
from coatcheck_proxy.wire.openai.chat import Chat, Completions
from coatcheck_proxy.wire.openai.dialect import OPENAI
from coatcheck_proxy.wire.openai.plain import Embeddings, Moderations
from coatcheck_proxy.wire.openai.responses import Compaction, InputTokens, Responses

DIALECT = OPENAI
"""Of a client that shows no sign of another."""

DIALECTS = (OPENAI, ANTHROPIC)

WIRES: dict[str, Wire] = {
    wire.route: wire
    for wire in (
        *(Chat(), Responses(), Compaction(), InputTokens(), Embeddings(), Completions(), Moderations()),
        *(Messages(), CountTokens()),
    )
}


def dialect_of(headers: Mapping[str, str]) -> Dialect:
    """On a route that belongs to no one format, a client's headers tell."""
    if "anthropic-version" in headers or ("x-api-key" in headers and not OPENAI.credential(headers)):
        return ANTHROPIC
    return OPENAI


def read_tool_request(entry: Json, nesting: int) -> ToolRequest:
    if entry.get("type") == "tool_use":
        return read_tool_use(entry)
    return callback.read_tool_request(entry, nesting)
