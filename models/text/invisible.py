"""Characters that nobody sees, such as byte-order marks and zero-width spaces. They are never a token."""

import regex

# NUL is left out, so that it is refused.
_UNSEEN = r"[\s\p{Default_Ignorable_Code_Point}\p{Cc}--\x00]"
# These change the look of the letter before them: joiners, variation selectors and the tags of a flag.
_SHAPING = r"[\p{Join_Control}\p{Mn}\U000e0020-\U000e007f]"
_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_LEADING = regex.compile(f"{_UNSEEN}*", regex.V1)
_TRAILING = regex.compile(f"[{_UNSEEN}--{_SHAPING}]{_UNSEEN}*", regex.V1 | regex.REVERSE)


def visible_range(text: str) -> tuple[int, int]:
    """Where the text starts and ends, without the white space and the invisible characters around it."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if start >= end or ("!" <= text[start] <= "~" and "!" <= text[end - 1] <= "~"):
        return start, max(start, end)
    start = found.end() if (found := _LEADING.match(text)) else 0
    found = _TRAILING.match(text, start)
    return start, found.start() if found else len(text)


def trimmed(text: str) -> str:
    start, end = visible_range(text)
    return text[start:end]


def is_all_visible(unspaced: str) -> bool:
    return unspaced.isprintable() and (unspaced.isascii() or not _IGNORABLE.search(unspaced))


def is_blank(text: str) -> bool:
    return not text or (not "!" <= text[0] <= "~" and _LEADING.fullmatch(text) is not None)
