"""The fields that OpenAI's requests share: content parts, media, signed reasoning and settings."""

import re
from collections.abc import Mapping
from typing import Any

from coatcheck_proxy.wire.rules import (
    address,
    bounded,
    each,
    fields,
    identifier,
    identifiers,
    no_text,
    number,
    same_rule,
    schema,
    sealed,
    text,
    unknown,
)
from coatcheck_proxy.wire.walker import RequestWalker, Rule

ROLES = {
    "system": "system",
    "developer": "developer",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
"""Any other role is inspected as a user."""

CACHE_MARKER = fields(identifiers("type ttl scope mode"))

_MEDIA_TYPE = re.compile(
    r"(?<![a-z])(?:image|audio|video|file|screenshot|document)s?(?![a-z])", re.IGNORECASE
)
_MEDIA_KEYS = ("image_url", "audio_url", "file_data", "frames")
_TOKEN_ID = re.compile(r"[0-9]{1,7}")
_TEXT_KEYS = frozenset({"type", "text", "cache_control"})


def media(walker: RequestWalker, holder: Any, key: Any) -> None:
    """Images, audio or files. The names and addresses that come with them are scanned."""
    if holder[key]:
        walker.parts.media.append((holder, key))
        _read_media(walker, holder, key)


def _read_media(walker: RequestWalker, holder: Any, key: Any) -> None:
    value = holder[key]
    if isinstance(value, dict):
        walker.walk(value, _MEDIA)
    elif isinstance(value, list):
        each(_read_media)(walker, holder, key)
    elif not (isinstance(value, str) and value.startswith("data:")):
        sealed(walker, holder, key)


def _media_address(walker: RequestWalker, holder: Any, key: Any) -> None:
    if isinstance(holder[key], dict):
        walker.walk(holder[key], {"url": _media_address, "detail": identifier})
    else:
        address(walker, holder, key)


_MEDIA: dict[str, Rule] = {
    **identifiers("type id file_id video_id format detail mime_type media_type execution"),
    **same_rule("data file_data file input_audio audio frames", _read_media),
    **same_rule("url image_url video_url audio_url file_url", _media_address),
}


def _is_media(part: dict[str, Any]) -> bool:
    if any(map(part.get, _MEDIA_KEYS)):
        return True
    only_text = "text" in part and part.keys() <= _TEXT_KEYS
    return not only_text and _MEDIA_TYPE.search(str(part.get("type", ""))) is not None


def content(rules: Mapping[str, Rule]) -> Rule:
    """A string, or a list of typed parts."""
    rules = {
        "type": identifier,
        "cache_control": CACHE_MARKER,
        "prompt_cache_breakpoint": CACHE_MARKER,
        **rules,
    }

    def part(walker: RequestWalker, holder: Any, key: Any) -> None:
        value = holder[key]
        if not isinstance(value, dict):
            text(walker, holder, key)
        elif _is_media(value):
            media(walker, holder, key)
        elif value.get("type") in ("thinking", "redacted_thinking"):
            reasoning(walker, holder, key)
        elif "type" in value:
            walker.walk(value, rules)
        else:
            walker.unknown(holder, key)

    many = each(part)
    return lambda walker, holder, key: (many if isinstance(holder[key], list) else part)(walker, holder, key)


def reasoning(walker: RequestWalker, holder: Any, key: Any) -> None:
    """Blocks of reasoning, with signatures or ciphertext among them."""
    value = holder[key]
    if isinstance(value, list):
        each(reasoning)(walker, holder, key)
    elif isinstance(value, dict):
        encrypted = str(value.get("type")).endswith(("encrypted", "redacted_thinking"))
        first = len(walker.parts.texts)
        walker.walk(value, _REASONING | {"data": sealed if encrypted else unknown})
        if value.get("signature"):
            for added in walker.parts.texts[first:]:
                added.signed = True
    else:
        text(walker, holder, key)


_REASONING: dict[str, Rule] = {
    **identifiers("type id format index"),
    **same_rule("text summary thinking", reasoning),
    **same_rule("signature encrypted_content", sealed),
    "cache_control": CACHE_MARKER,
}


def _token_ids(walker: RequestWalker, holder: Any, key: Any) -> None:
    bias = holder[key]
    if not (
        isinstance(bias, dict)
        and all(_TOKEN_ID.fullmatch(k) and isinstance(v, int | float) for k, v in bias.items())
    ):
        text(walker, holder, key)


def _model(walker: RequestWalker, holder: Any, key: Any) -> None:
    """Some models' names have an @ in them."""
    (no_text if isinstance(holder[key], str) else identifier)(walker, holder, key)


MODEL: dict[str, Rule] = {"model": _model}
REQUEST_SETTINGS: dict[str, Rule] = {
    **MODEL,
    **identifiers("models stream service_tier reasoning_effort verbosity modalities include truncation"),
    **identifiers("prompt_cache_retention encoding_format"),
    **same_rule("max_tokens max_completion_tokens max_output_tokens max_tool_calls min_tokens", number),
    **same_rule(
        "temperature top_p top_k min_p frequency_penalty presence_penalty repetition_penalty", number
    ),
    **same_rule("n best_of seed random_seed logprobs top_logprobs dimensions", number),
    # vLLM and llama.cpp take a schema under these.
    **same_rule("guided_json structured_outputs json_schema", schema),
    "metadata": bounded(512),
    **same_rule("user safety_identifier prompt_cache_key", bounded(64, is_id=True)),
    "prompt_cache_options": fields(identifiers("mode ttl comparison_response_id")),
    "cache_control": CACHE_MARKER,
    "logit_bias": _token_ids,
    "stream_options": fields({}),
    "reasoning": fields(
        {**identifiers("effort summary generate_summary context mode"), "max_tokens": number}
    ),
    "thinking": fields({"type": identifier, "budget_tokens": number}),
    "moderation": fields(MODEL),
}
