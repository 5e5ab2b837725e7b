"""The forms in which a known value must be looked for."""

from coatcheck.text.decoded import View


def decoded_forms(value: str) -> list[str]:
    """What a value can look like once a text is decoded. A backslash of its own reads otherwise when escaped."""
    if "\\" not in value:
        return [View(value).text]
    spellings = [value, value.replace("\\", "\\" * 2), value.replace("\\", "\\" * 4)]
    # A final backslash forms an escape with whatever follows the value, such as its closing quote.
    spellings += [spelling.rstrip("\\") for spelling in spellings if spelling.rstrip("\\")]
    return list(dict.fromkeys(View(spelling).text for spelling in spellings))
