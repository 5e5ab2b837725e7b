"""Thinking and summaries that the provider has signed, and how a request does without those that it refuses."""

import re
from collections.abc import Collection

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.anthropic.tool_lists import blocks_of, drop_empty_messages
from coatcheck_proxy.wire.base import Signed

_THINKING = ("thinking", "redacted_thinking", "connector_text")
_THINKING_REFUSED = re.compile(
    rb"invalid `?(?:signature|data)`? in|bound to a different conversation|blocks? [^.]{0,80}cannot be modified",
    re.IGNORECASE,
)
_SUMMARY_REFUSED = re.compile(rb"compaction_(?:signature_invalid|content_mismatch|tool_changes_mismatch)")


def _signature(block: object) -> str | None:
    if not isinstance(block, dict):
        return None
    if block.get("type") in _THINKING:
        return str(block.get("signature") or block.get("data"))
    return str(block["signature"]) if block.get("type") == "compaction" and block.get("signature") else None


class SignedBlocks(Signed):
    def signatures(self, body: Json) -> list[str]:
        return [signature for signature in map(_signature, blocks_of(body)) if signature]

    def is_refusal(self, error: bytes) -> bool:
        return bool(_THINKING_REFUSED.search(error) or _SUMMARY_REFUSED.search(error))

    def refused(self, body: Json, error: bytes) -> list[str]:
        """All thinking goes, since each block is chained to the one before it, and to a summary before that."""
        kinds = (*_THINKING, "compaction") if _SUMMARY_REFUSED.search(error) else _THINKING
        found = (_signature(block) for block in blocks_of(body) if block.get("type") in kinds)
        return [signature for signature in found if signature]

    def leave_out(self, body: Json, signatures: Collection[str]) -> None:
        messages = []
        for message in body["messages"]:
            if isinstance(blocks := message.get("content"), list):
                message["content"] = [block for block in blocks if _signature(block) not in signatures]
                for block in blocks:
                    if _signature(block) in signatures and block["type"] == "compaction":
                        messages += _as_messages(block)
            messages.append(message)
        body["messages"] = messages
        drop_empty_messages(body)


def _as_messages(summary: Json) -> list[Json]:
    """A summary is all that is left of its history, so it stays, as plain text."""
    text = {"type": "text", "text": summary.get("content")}
    if summary.get("cache_control"):
        text["cache_control"] = summary["cache_control"]
    return [
        {"role": "user", "content": [text]},
        {"role": "system", "content": summary.get("tool_changes") or []},
    ]
