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


def signed(walker: Walker, holder: Any, key: Any) -> None:
    if added := text(walker, holder, key):
        added.signed = True


def one_or_many(block: Rule) -> Rule:
    many = each(block)
    return lambda walker, holder, key: (many if isinstance(holder[key], list) else block)(walker, holder, key)


def block_fields(block: Rule, citation: Rule) -> dict[str, Rule]:
    """`block` reads a nested block, or a string in its place."""
    citations, switch = each(citation), fields({})
    return {
        **identifiers("type id tool_use_id file_id status error_code stop_reason file_type retrieved_at"),
        **identifiers("media_type tab_id download_id"),
        **same_rule("text title context url source input stdout stderr lines error_message tools", text),
        **same_rule("thinking connector_text", signed),
        **same_rule("signature encrypted_content encrypted_stdout", sealed),
        **same_rule("name server_name mcp_server_name toolset_name tool_name", label),
        **same_rule("return_code num_lines start_line total_lines size_bytes", number),
        **same_rule("new_lines new_start old_lines old_start", number),
        **same_rule("content tool_references tool_changes", one_or_many(block)),
        **same_rule("tabs state_changes", each(fields(_BROWSER))),
        **same_rule("from to", fields(MODEL)),
        "cache_control": CACHE_MARKER,
        "caller": fields(identifiers("type tool_id")),
        "transformations": fields(identifiers("oversized_image")),
        # A document has a switch here, and a text a list.
        "citations": lambda w, holder, key: (citations if isinstance(holder[key], list) else switch)(
            w, holder, key
        ),
    }


_BROWSER: dict[str, Rule] = {**identifiers("type tab_id download_id"), "size_bytes": number}

BY_TYPE: dict[str, dict[str, Rule]] = {
    "redacted_thinking": {"data": sealed},
    "compaction": {"content": signed},
    "text_editor_code_execution_view_result": {"content": text},
}
"""Fields that mean something else in one type of block."""
