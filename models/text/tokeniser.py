"""Sentences and tokens, by rules that hold in most languages. No character is changed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Self

import regex
from icu4py.breakers import WordBreaker
from sentencex import get_sentence_boundaries

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.text.invisible import is_all_visible, trimmed

_DOUBLED_STOP = r"፡፡|::(?:(?<=[ሀ-ፚ]::)|(?<=[ሀ-ፚ][ ]::))"
"""How the Ethiopic full stop is typed where a keyboard lacks it."""
STOP = regex.compile(rf"\p{{Sentence_Terminal}}|{_DOUBLED_STOP}")
SENTENCE_END = regex.compile(rf"(?:{STOP.pattern})[\p{{Pe}}\p{{Quotation_Mark}}\p{{Cf}}\s]*$")
_KHMER_ETC = "។ល។"
_UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ーｰﾞﾟ]"
_UNSPACED = regex.compile(rf"((?:{_UNSPACED_LETTER}[\p{{M}}\p{{Join_Control}}\xad\u2060]*+)++)")
_UNSPLIT = rf"""
    (?<![a-zA-Z0-9]) (?i: [a-z]{{3,6}}:// | www\. )               # a URL, without the marks after it
        (?: [.,;:!?']{{0,9}}+
            (?: [\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}\p{{M}}0-9/\#%&=+~@$*_-] | \([\w%,.-]*+\) ) )++
  | (?<![a-zA-Z0-9._+-]) [a-zA-Z0-9][a-zA-Z0-9._+-]*+ @ [a-zA-Z0-9-]++ (?: \.[a-zA-Z0-9-]++ )++
  | (?<!\w) \p{{Lu}}{{1,4}} & \p{{Lu}}{{1,4}} (?: ['’]?s )? (?!\w)  # AT&T
  | (?<![\w.]) (?: [\p{{Lu}}\p{{Ll}}]\. ){{2,}}+ (?!\w)             # U.S. and e.g.
  | ^ [@\#] [\p{{Lu}}\p{{Ll}}] [\p{{Lu}}\p{{Ll}}\p{{M}}\d_]*+       # a handle or a hashtag
  | \.{{2,}} | -{{2,}} | {_DOUBLED_STOP} | {_KHMER_ETC}
"""
_LETTER, _HYPHEN, _APOSTROPHE = r"[\p{L}\p{M}]", "[-‐‑־]", "['’‘`´]"
# One side is a letter, since 1990-95 is a range.
_INNER_HYPHEN = rf"(?<={_LETTER}){_HYPHEN}(?=\w)|(?<=\w){_HYPHEN}(?={_LETTER})"
_BESIDE_A_HYPHEN = (_INNER_HYPHEN, f"(?<={_INNER_HYPHEN})")
_BESIDE_AN_APOSTROPHE = (
    f"(?<={_LETTER}){_APOSTROPHE}",
    f"(?<={_APOSTROPHE}){_LETTER}",
    rf"(?<=\d){_APOSTROPHE}{_LETTER}",
)
_SHORT_WITH_STOP = regex.compile(r"(\W{0,3})((?:\p{Lu}\p{Ll}{0,3}|[b-df-hj-np-tv-xz]{2,3})\.)([,;:)]?)")
_STOP_AFTER_LETTER = re.compile(r"\.(?<![\s\d.]\.)[,;:)]?\s")
"""Any text in which such a run is not the last has this."""
# sentencex panics at some no-break spaces, and misses a stop that an invisible mark follows.
_ODD_SPACE = re.compile(
    r"[\t-\r\x85\xa0\u061c\u1680\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f\u2066-\u2069\u3000\ufeff]"
)
_STOP_UNKNOWN_TO_SENTENCEX = re.compile(f"{_KHMER_ETC}|[។៕᭎᭏᭿⳹⳺⳻︒︕︖]|{_DOUBLED_STOP}")
_ENCLOSING = regex.compile(r"[\p{Quotation_Mark}\p{Ps}\p{Pe}`]")
_LONG_SENTENCE = 300
_MOST_ABBREVIATIONS = 2000
_MAX_CHARACTERS_PER_TOKEN = 50
_LANGUAGE = "en"
"""Only the list of abbreviations depends on it: the stops of every script end a sentence."""


@dataclass(frozen=True)
class Tokeniser:
    """What a language keeps in one token, beyond Unicode's rules."""

    keep_hyphens: bool = False
    keep_apostrophes: bool = False
    """At the ends of a word too. Between two letters, Unicode's rules keep one anyway."""
    abbreviations: tuple[str, ...] = ()
    """Each keeps its stop, which ends no sentence."""

    @classmethod
    def of(cls, keep_hyphens: bool, keep_apostrophes: bool, abbreviations: Iterable[str]) -> Self:
        return cls(keep_hyphens, keep_apostrophes, tuple(read_abbreviations(abbreviations)))

    def tokens(self, text: str) -> tuple[str, ...]:
        runs, words_of = text.split(), _word_splitter(self)
        words = list(map(words_of, runs))
        if _STOP_AFTER_LETTER.search(text):
            for index, (run, following) in enumerate(pairwise(runs)):
                if "." in run and (found := _SHORT_WITH_STOP.fullmatch(run)) and _goes_on(run, following):
                    words[index] = (*words_of(found[1]), found[2], *found[3])
        return tuple(chain.from_iterable(words))

    def sentence_ranges(self, text: str) -> Iterator[tuple[int, int]]:
        """sentencex never splits a quotation, so a stray mark can join pages. Those are split again."""
        if self.abbreviations:
            text = _abbreviations(self.abbreviations).sub(lambda found: "x" * len(found[0]), text)
        for start, end in _ranges(text):
            if end - start <= _LONG_SENTENCE:
                yield start, end
                continue
            inner = [start + first for first, _ in _ranges(_ENCLOSING.sub(" ", text[start:end]))][1:]
            yield from pairwise([start, *(_before_opening(text, cut) for cut in inner), end])


DEFAULT_TOKENISER = Tokeniser()
tokenise = DEFAULT_TOKENISER.tokens
"""For telling what a file holds. Its items are cut by the tokeniser of the reading options."""


def read_abbreviations(written: Iterable[str]) -> list[str]:
    """Each once, with its final stop. White space or commas may separate several in one string."""
    names = [name for each in written for name in each.replace(",", " ").split()]
    if len(names) > _MOST_ABBREVIATIONS:
        raise InputError(f"{len(names):,} abbreviations where the limit is {_MOST_ABBREVIATIONS:,}.")
    for name in names:
        if not any(map(str.isalpha, name)):
            raise InputError(f"The abbreviation {quoted(name)} has no letter. Write it as in Dr. or e.g.")
    return list(dict.fromkeys(name if name.endswith(".") else f"{name}." for name in names))


def check_length(text: str, max_tokens: int) -> None:
    """Spares the time that tokenising far too long a sentence would take."""
    if len(text) > _MAX_CHARACTERS_PER_TOKEN * max(max_tokens, 2000):
        raise InputError(
            f"{len(text):,} characters where the limit is {max_tokens} tokens. Split the sentence."
        )


@lru_cache(maxsize=8)
def _abbreviations(names: tuple[str, ...]) -> regex.Pattern[str]:
    """As listed, capitalised or in capitals, and not as the end of a longer word."""
    forms = {form for name in names for form in (name, name[0].upper() + name[1:], name.upper())}
    longest_first = "|".join(map(regex.escape, sorted(forms, key=lambda form: (-len(form), form))))
    return regex.compile(rf"(?:(?<!\w)|(?<={_UNSPACED_LETTER}))(?:{longest_first})(?!\.)")


@lru_cache(maxsize=8)
def _word_splitter(tokeniser: Tokeniser) -> Callable[[str], Sequence[str]]:
    """From characters without white space to their tokens."""
    listed = f"| {_abbreviations(tokeniser.abbreviations).pattern}" if tokeniser.abbreviations else ""
    unsplit = regex.compile(f"({_UNSPLIT}{listed})", regex.VERBOSE)
    no_break = _BESIDE_A_HYPHEN * tokeniser.keep_hyphens + _BESIDE_AN_APOSTROPHE * tokeniser.keep_apostrophes
    not_there = "".join(f"(?!{place})" for place in no_break)
    # With WORD, \b is the word boundary of Unicode's UAX #29.
    word = regex.compile(rf".+?(?:\b{not_there}|$)", regex.WORD)

    def spaced_or_not(text: str) -> Iterable[str]:
        if text.isascii() or not _UNSPACED.search(text):
            return word.findall(text)
        parts = enumerate(_UNSPACED.split(text))
        return chain.from_iterable(
            WordBreaker(part, "und") if index % 2 else word.findall(part) for index, part in parts
        )

    @lru_cache(maxsize=1 << 16)
    def words_of(run: str) -> Sequence[str]:
        plain = is_all_visible(run)
        parts = enumerate(unsplit.split(run if plain else trimmed(run)))
        words = (word for index, part in parts for word in ([part] if index % 2 else spaced_or_not(part)))
        return tuple(words if plain else filter(None, map(trimmed, words)))

    return words_of


def _goes_on(run: str, following: str) -> bool:
    """Whether the sentence goes on after this stop, which then belongs to an abbreviation."""
    return len(list(_ranges(f"and {run} {following}"))) == 1


def _before_opening(text: str, cut: int) -> int:
    """Marks that touch a sentence's first word go with it."""
    opening = cut
    while opening > 1 and _ENCLOSING.match(text, opening - 1):
        opening -= 1
    return opening if text[opening - 1].isspace() else cut


def _ranges(text: str) -> Iterable[tuple[int, int]]:
    """They cover the text, whatever sentencex trims."""
    plain = _ODD_SPACE.sub(" ", text)
    if not plain.isascii():
        plain = _STOP_UNKNOWN_TO_SENTENCEX.sub(_as_known_stop, plain)
    found = get_sentence_boundaries(_LANGUAGE, plain)
    return pairwise([0, *(sentence["start_index"] for sentence in found[1:]), len(text)])


def _as_known_stop(found: re.Match[str]) -> str:
    return ("x" if found[0] == _KHMER_ETC else "。") * len(found[0])
