"""Every format that the proxy serves."""

from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.openai.callback import read_tool_request
from coatcheck_proxy.wire.openai.chat import Chat, Completions
from coatcheck_proxy.wire.openai.dialect import OPENAI
from coatcheck_proxy.wire.openai.plain import Embeddings, Moderations
from coatcheck_proxy.wire.openai.responses import Compaction, InputTokens, Responses

__all__ = ["DIALECT", "WIRES", "read_tool_request"]

DIALECT = OPENAI
"""Of the routes that belong to no format."""

WIRES: dict[str, Wire] = {
    wire.route: wire
    for wire in (Chat(), Responses(), Compaction(), InputTokens(), Embeddings(), Completions(), Moderations())
}
