"""Threads: history that the provider keeps, so that a request holds only its new messages.

Such a request lacks the thread's tools and documents, which disclosure and citations need. So a thread that has
any is not recorded, and its next turn is told that it is lost. The provider may say so at any time too, and
clients answer by sending the whole conversation.
"""

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.anthropic.tool_lists import blocks_of
from coatcheck_proxy.wire.base import StoredHistory
from coatcheck_proxy.wire.rules import wrong_shape

_PLAIN_BLOCKS = ("text", "image", "thinking", "redacted_thinking")


def previous_message(body: Json) -> str | None:
    thread = body.get("thread")
    previous = thread.get("previous_message_id") if isinstance(thread, dict) else None
    if not isinstance(previous, str | None):
        raise wrong_shape("previous_message_id", "a string")
    return previous


def stored_history(body: Json) -> StoredHistory | None:
    if not body.get("thread"):
        return None
    has_tools = body.get("tools") or body.get("mcp_servers")
    is_plain = not has_tools and all(block.get("type") in _PLAIN_BLOCKS for block in blocks_of(body))
    return StoredHistory(previous_message(body), None, store=is_plain)
