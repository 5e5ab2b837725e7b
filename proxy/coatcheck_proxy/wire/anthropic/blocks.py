"""The fields of content blocks.

A reply's blocks come back in the next request, and a text goes back as the model wrote it only if both
directions cut it out alike. So both are made from this one table.
"""

from typing import Any

from coatcheck_proxy.wire.openai.fields import CACHE_MARKER, MODEL
from coatcheck_proxy.wire.rules import (
    each,
    fields,
    identifier,
    identifiers,
    label,
    number,
    same_rule,
    sealed,
    text,
)
from coatcheck_proxy.wire.walker import Rule, Walker

CITATION: dict[str, Rule] = {
    "type": identifier,
    "file_id": identifier,
    **same_rule("cited_text document_title title url source", text),
    **same_rule("document_index search_result_index start_char_index end_char_index", number),
    **same_rule("start_page_number end_page_number start_block_index end_block_index", number),
    "encrypted_index": sealed,
}
_BROWSER: dict[str, Rule] = {**identifiers("type tab_id download_id"), "size_bytes": number}


def signed(walker: Walker, holder: Any, key: Any) -> None:
    if added := text(walker, holder, key):
        added.signed = True


def either(shape: type, then: Rule, otherwise: Rule) -> Rule:
    """A field that comes in two shapes."""

    def rule(walker: Walker, holder: Any, key: Any) -> None:
        (then if isinstance(holder[key], shape) else otherwise)(walker, holder, key)

    return rule


def one_or_many(block: Rule) -> Rule:
    return either(list, each(block), block)


def block_fields(block: Rule, citation: Rule) -> dict[str, Rule]:
    """`block` reads a nested block, or a string in its place."""
    return {
        **identifiers("type id tool_use_id file_id status error_code stop_reason file_type retrieved_at"),
        "media_type": identifier,
        **same_rule("text title context url source input stdout stderr lines error_message tools", text),
        **same_rule("thinking connector_text", signed),
        **same_rule("signature encrypted_content encrypted_stdout", sealed),
        **same_rule("name server_name mcp_server_name toolset_name tool_name", label),
        **same_rule("return_code num_lines start_line total_lines", number),
        **same_rule("new_lines new_start old_lines old_start", number),
        **same_rule("content tool_references tool_changes", one_or_many(block)),
        **same_rule("tabs state_changes", each(fields(_BROWSER))),
        **same_rule("from to", fields(MODEL)),
        "cache_control": CACHE_MARKER,
        "caller": fields(identifiers("type tool_id")),
        "transformations": fields(identifiers("oversized_image")),
        # A document has a switch here, and a text a list.
        "citations": either(list, each(citation), fields({})),
    }


BY_TYPE: dict[str, dict[str, Rule]] = {
    "redacted_thinking": {"data": sealed},
    "compaction": {"content": signed},
    "text_editor_code_execution_view_result": {"content": text},
}
"""Fields that mean something else in one type of block."""
