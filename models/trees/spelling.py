"""How a leaf is written: the escapes in its word, and what marks it as holding no token."""

import re

from skimcoat.models.trees import category

EMPTY, ID, CODE = "-NONE-", "ID", "CODE"
_BRACKETS = {"(": "-LRB-", ")": "-RRB-"}
_UNESCAPED = {escape: bracket for bracket, escape in _BRACKETS.items()}
_ESCAPE = re.compile(r"-[LR]RB-|-U\+(?:10|[0-9A-F]?)[0-9A-F]{4}-")
_RESERVED = re.compile(r"[\s()]")
# A hyphen needs protecting even where only the escape that follows would complete the look of one.
_RESERVED_OR_LOOKALIKE = re.compile(r"[\s()]|-(?=(?:[LR]RB|U\+(?:10|[0-9A-F]?)[0-9A-F]{4})[-\s()])")
_PENN_SPELLINGS = str.maketrans(
    {"{": "-LCB-", "}": "-RCB-", "[": "-LSB-", "]": "-RSB-", "/": "\\/", "*": "\\*", " ": "_"}
)
_LOOKS_EMPTY = re.compile(r"(0|\*|\*[A-Za-z?]+\*)([-=][A-Z0-9]+)*")
_TRACE = re.compile(r"\*(T|ICH|con|exp|pro|arb)\*([-=][A-Z0-9]+)*|\*-[0-9]+")
_NULL_OPERATOR = re.compile("C|W(N|P|ADJ|ADV|Q)P")


def escape(text: str) -> str:
    """Without brackets or white space. A literal -LRB- is left to be told from ( by the tokens."""
    return text if text.isalnum() else _RESERVED.sub(_escaped, text)


def escape_reversibly(word: str) -> str:
    return word if word.isalnum() else _RESERVED_OR_LOOKALIKE.sub(_escaped, word)


def may_look_escaped(text: str) -> bool:
    """False only if `escape` and `escape_reversibly` agree on it."""
    return "RB" in text or "-U+" in text


def unescape(written: str) -> str:
    return _ESCAPE.sub(_unescaped, written) if "-" in written else written


def spells(written: str, token: str) -> bool:
    """Whether a leaf stands for a token, in our spelling or in a treebank's."""
    return (
        written == token
        or unescape(written) == token
        or written in (escape(token), escape(token.translate(_PENN_SPELLINGS)))
    )


def is_silent(tag: str, written: str, has_id: bool) -> bool:
    """Whether a leaf holds no token, where no tokens are at hand to say.

    Treebanks in the style of the Penn historical corpora end each tree with an ID node, and put their
    empty elements under any label.
    """
    if written.startswith("-U+"):
        return False
    if tag in (EMPTY, CODE) or (tag == ID and has_id):
        return True
    if written[0] not in "0*" or not _LOOKS_EMPTY.fullmatch(written):
        return False
    if has_id:
        return written[0] == "*" or (written == "0" and category(tag) not in ("NUM", "CD"))
    return bool(_TRACE.fullmatch(written) or (written == "0" and _NULL_OPERATOR.fullmatch(category(tag))))


def may_be_silent(tag: str, written: str) -> bool:
    return tag in (EMPTY, ID, CODE) or bool(_LOOKS_EMPTY.fullmatch(written))


def voiced(word: str) -> str:
    """A spelling that is never taken for an empty element."""
    return f"-U+{ord(word[0]):04X}-{escape_reversibly(word[1:])}"


def _escaped(found: re.Match[str]) -> str:
    return _BRACKETS.get(found[0]) or f"-U+{ord(found[0]):04X}-"


def _unescaped(found: re.Match[str]) -> str:
    return _UNESCAPED.get(found[0]) or chr(int(found[0][3:-1], 16))
