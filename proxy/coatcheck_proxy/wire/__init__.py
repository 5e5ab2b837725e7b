"""Wire formats. Each only says where text, tools, tool calls and opaque data sit."""

from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.openai.chat import Chat, Completions
from coatcheck_proxy.wire.openai.plain import Embeddings, Moderations
from coatcheck_proxy.wire.openai.responses import Responses

WIRES: dict[str, Wire] = {
    wire.route: wire for wire in (Chat(), Responses(), Embeddings(), Completions(), Moderations())
}
