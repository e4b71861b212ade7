"""Raw text as sentences and tokens, by rules that hold in most languages. No character is changed or lost."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import regex
from sentencex import get_sentence_boundaries

from skimcoat.models.errors import InputError
from skimcoat.models.formats.offsets import Range

SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Quotation_Mark}\s]*$")
# With WORD, \b is the word boundary of Unicode's UAX #29.
_WORD = regex.compile(r".+?(?:\b|$)", regex.WORD)
_UNSPLIT = regex.compile(
    r"""(
        (?<![a-zA-Z0-9]) (?i: [a-z]{3,6}:// | www\. )             # a URL, without the marks after it
            (?: [.,;:!?']{0,9}+
                (?: [\p{Latin}\p{Cyrillic}\p{Greek}\p{M}0-9/\#%&=+~@$*_-] | \([\w%,.-]*+\) ) )++
      | (?<![a-zA-Z0-9._+-]) [a-zA-Z0-9][a-zA-Z0-9._+-]*+ @ [a-zA-Z0-9-]++ (?: \.[a-zA-Z0-9-]++ )++
      | (?<!\w) \p{Lu}{1,4} & \p{Lu}{1,4} (?: ['’]?s )? (?!\w)    # AT&T
      | (?<![\w.]) (?: [\p{Lu}\p{Ll}]\. ){2,}+ (?!\w)             # U.S. and e.g.
      | ^ [@\#] [\p{Lu}\p{Ll}] [\p{Lu}\p{Ll}\p{M}\d_]*+           # a handle or a hashtag
      | \.{2,} | -{2,}
    )""",
    regex.VERBOSE,
)
_SHORT_WITH_STOP = regex.compile(r"(\W{0,3})((?:\p{Lu}\p{Ll}{0,3}|[b-df-hj-np-tv-xz]{2,3})\.)([,;:)]?)")
_ODD_SPACE = regex.compile(r"[^\S ]")
_ENCLOSING = regex.compile(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}`]")
_LONG_SENTENCE = 300
_MAX_CHARACTERS_PER_TOKEN = 50
_LANGUAGE = "en"
"""Only the list of abbreviations depends on it: the stops of every script end a sentence."""


def check_length(text: str, max_tokens: int) -> None:
    """Spares the time that tokenising far too long a sentence would take."""
    if len(text) > _MAX_CHARACTERS_PER_TOKEN * max(max_tokens, 2000):
        raise InputError(
            f"{len(text):,} characters where the limit is {max_tokens} tokens. Split the sentence."
        )


def tokenise(text: str) -> tuple[str, ...]:
    runs = text.split()
    words = list(map(_words, runs))
    if text.find(".", 0, -1) >= 0:
        for index, (run, following) in enumerate(pairwise(runs)):
            if "." in run and (found := _SHORT_WITH_STOP.fullmatch(run)) and _is_abbreviation(run, following):
                words[index] = (*_words(found[1]), found[2], *found[3])
    return tuple(chain.from_iterable(words))


@lru_cache(maxsize=1 << 16)
def _words(unspaced: str) -> Sequence[str]:
    parts = enumerate(_UNSPLIT.split(unspaced))
    return tuple(word for index, part in parts for word in ([part] if index % 2 else _WORD.findall(part)))


def _is_abbreviation(run: str, following: str) -> bool:
    """Whether the sentence goes on after this stop, which then belongs to an abbreviation."""
    return len(list(_ranges(f"and {run} {following}"))) == 1


def sentence_ranges(text: str) -> Iterator[Range]:
    """sentencex never splits a quotation, so one stray mark can join pages. Those are split without marks."""
    for start, end in _ranges(text):
        if end - start <= _LONG_SENTENCE:
            yield start, end
            continue
        inner = [start + first for first, _ in _ranges(_ENCLOSING.sub(" ", text[start:end]))][1:]
        yield from pairwise([start, *(_before_opening(text, cut) for cut in inner), end])


def _before_opening(text: str, cut: int) -> int:
    """Marks that touch a sentence's first word go with it."""
    opening = cut
    while opening > 1 and _ENCLOSING.match(text, opening - 1):
        opening -= 1
    return opening if text[opening - 1].isspace() else cut


def _ranges(text: str) -> Iterable[Range]:
    """They cover the text, whatever sentencex trims. It panics at some no-break spaces, so it sees none."""
    found = get_sentence_boundaries(_LANGUAGE, _ODD_SPACE.sub(" ", text))
    return pairwise([0, *(sentence["start_index"] for sentence in found[1:]), len(text)])
