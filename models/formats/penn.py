"""Bracketed trees, as in the Penn Treebank.

A record keeps under "penn" what is no part of its label: "outer", the labels of the brackets around the
tree unless they are one unlabelled bracket; "id", its ID node, for when a new label lacks it; and "before"
and "after", the comments and the trees without tokens that stand beside it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from skimcoat.models import trees
from skimcoat.models.errors import InputError
from skimcoat.models.formats.capabilities import Match
from skimcoat.models.formats.checks import MISSING, cannot_hold, check_tokens, is_texts, unwritable
from skimcoat.models.formats.comments import note_role, prediction_comments, role_noted, take_prediction
from skimcoat.models.formats.layout import most
from skimcoat.models.formats.lines import BOM, LineError, Source
from skimcoat.models.protocols import Holds, ReadOptions, Task
from skimcoat.models.structures import Json, Record, Tree
from skimcoat.models.tasks.brackets.codec import UNPARSED, check_tree
from skimcoat.models.trees import notation, spelling

COMMENT = re.compile(r"\s*(#|%%|;|//|\*x\*|</?[A-Za-z][^()]*$)")
"""Of a line between trees."""
_BRACKET_IN_TAG = re.compile(r"\(\$\((?=[^\s()]*\s+[^\s()]+\s*\))")
"""German treebanks tag quotation marks, dashes and brackets $(."""
_TREE_START = re.compile(
    r"(\(\s*+[^\s()]*+\s*+)+\((\s*[^\s()]+\s+[^\s()]+\s*\)|[A-Z][^\s()]*+\s+[^\s)])"
    r"|\([A-Z][A-Z-]*+(?>( [^\s()]++)+) \([A-Z][A-Z-]*+ "
)
"""Two brackets that open with no more than a label between them, or with labels in capitals."""
_PHRASE = re.compile(r"\([A-Z][^\s()]*+ +\([^\s()]++ +[^\s()]")
_PLAIN_OUTER = [""]
_MAX_BRACKETS_PER_TOKEN = 20
_MAX_WORDLESS = 10_000


class Penn:
    name = "penn"
    suffixes: Sequence[str] = (".mrg", ".psd", ".ptb", ".penn", ".tree", ".trees")
    title = "Bracketed trees"
    holds = Holds.ROLE | Holds.PREDICTED_BY
    takes_unread = True

    def recognises(self, source: Source, task: Task, options: ReadOptions) -> Match:
        if source.suffix in self.suffixes:
            return Match.DECLARED
        lines = [line[:2000] for line in source.head[:200] if not COMMENT.match(line) and not line.isspace()]
        if _TREE_START.match("".join(lines).lstrip()[:2000]):
            return Match.SYNTAX
        # Trees after a title or a number are not raw text. The reader names what stands in the way.
        stray = most(lines, lambda line: _PHRASE.search(line) and not re.match(r"[^(]*[\t,;]", line), 0.4)
        return Match.SYNTAX if stray else Match.NONE

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        if self.name not in task.formats:
            raise cannot_hold(self.name, task)
        return read_trees(_parsed_trees(source, options), task, options)

    def lacks(self, task: Task) -> str:
        return "Tree files hold no roles, documents or original spacing, and no ids but their ID nodes."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        for position, record in enumerate(records, 1):
            kept = record.extra.get(self.name) or {}
            if not _is_valid(kept):
                raise unwritable(record, position, 'its "penn" key is damaged. Remove the key.')
            before = [*kept.get("before", ()), *prediction_comments(record)]
            note_role(before, record)
            for line in (*before, _line(record, kept), *kept.get("after", ())):
                yield f"{line}\n"


def read_trees(
    found: Iterable[tuple[int, notation.Written | str]], task: Task, options: ReadOptions
) -> Iterator[Record]:
    """`found` gives each tree or comment with its line."""
    held = None
    wordless: list[str] = []
    for line, written in found:
        if len(wordless) > _MAX_WORDLESS:
            raise LineError(
                line, f"The last {_MAX_WORDLESS:,} trees and comments hold no words. Remove them."
            )
        if isinstance(written, str):
            wordless.append(written)
            continue
        if len(written.leaves) > _MAX_BRACKETS_PER_TOKEN * options.max_tokens:
            raise LineError(
                line, f"This tree is longer than the limit of {options.max_tokens} tokens. Split it."
            )
        words = notation.own_words(written)
        tree = notation.with_words(written.top, words)
        if not any(words):
            wordless.append(_enclosed(notation.write_tree(tree, alone=True), written.outer))
            continue
        if held:
            yield held
        try:
            held = _record(tree, written.outer, line)
            check_tokens(held.tokens, task, options.max_tokens)
        except InputError as error:
            raise LineError(line, error) from None
        if wordless:
            held = replace(held, extra={**held.extra, **role_noted(wordless), **take_prediction(wordless)})
            held, wordless = _keeping(held, "before", wordless) if wordless else held, []
    if held:
        yield _keeping(held, "after", wordless) if wordless else held


def _parsed_trees(source: Source, options: ReadOptions) -> Iterator[tuple[int, notation.Written | str]]:
    for line, text in _balanced(source, options):
        if COMMENT.match(text):
            yield line, text.strip()
            continue
        done = 0
        try:
            for written in notation.parse(text):
                line += text.count("\n", done, written.start)
                done = written.start
                yield line, written
        except notation.NotationError as error:
            column = error.offset - text.rfind("\n", 0, error.offset)
            raise LineError(
                line + text.count("\n", done, error.offset), f"Character {column}: {error}"
            ) from None


def _balanced(source: Source, options: ReadOptions) -> Iterator[tuple[int, str]]:
    """Comments, and runs of lines whose brackets balance, each with its first line.

    A run that never does is cut short.
    """
    max_brackets = _MAX_BRACKETS_PER_TOKEN * options.max_tokens + 1000
    held: list[str] = []
    first = opened = closed = size = 0
    for number, line in enumerate(source.lines(), 1):
        if not held:
            # Files that were joined each bring their byte-order mark.
            if COMMENT.match(line := line.removeprefix(BOM)):
                yield number, line
                continue
            first, size = number, 0
        if "$(" in line:
            line, count = _BRACKET_IN_TAG.subn("($-LRB-", line)
            options.report.add("Tags $( renamed $-LRB-", number, count)
        held.append(line)
        size += len(line)
        if size > source.longest:
            raise LineError(first, source.too_long("tree", "Is a ) missing?"))
        opened, closed = opened + line.count("("), closed + line.count(")")
        if closed >= opened or opened > max_brackets:
            yield first, "".join(held)
            held, opened, closed = [], 0, 0
    yield first, "".join(held)


def _record(tree: Tree, outer: list[str], line: int) -> Record:
    unparsed = UNPARSED in (tree.label, tree.children[0].label)
    if not unparsed:
        check_tree(tree)
    tags, node = trees.tags(tree), notation.id_node(tree)
    name = node.word if node and node.silent else None
    extra = {} if MISSING in tags else {"tags": list(tags)}
    record = Record(trees.words(tree), None if unparsed else tree, name, extra, line)
    record = record if name is None else _keeping(record, "id", name)
    return record if outer == _PLAIN_OUTER else _keeping(record, "outer", outer)


def _keeping(record: Record, key: str, value: Json) -> Record:
    kept = record.extra.get(Penn.name, {}) | {key: value}
    return replace(record, extra={**record.extra, Penn.name: kept})


def _is_valid(kept: Json) -> bool:
    """What was kept may have come through JSONL, so none of it is taken on trust."""
    if not isinstance(kept, dict) or not all(
        is_texts(kept.get(key, [])) for key in ("outer", "before", "after")
    ):
        return False
    name = kept.get("id", "absent")
    lines = *kept.get("before", ()), *kept.get("after", ())
    try:
        neighbours = [notation.read_tree(text) for text in lines if "\n" in text or not COMMENT.match(text)]
    except InputError:
        return False
    return (
        isinstance(name, str)
        and bool(re.fullmatch(r"[^ \t\r\n()]+", name))
        and set(kept.get("outer", ())) <= set(notation.OUTER)
        and not any(map(trees.leaves, neighbours))
    )


def _line(record: Record, kept: Json) -> str:
    tree, outer = _flat(record) if record.label is None else record.label, kept.get("outer", _PLAIN_OUTER)
    if isinstance(tree, notation.Unread):
        lacks_id = "id" in kept and f"({spelling.ID} " not in tree.text
        if not lacks_id and notation.stands_alone(tree, record.tokens):
            return _enclosed(tree.text, outer)
        tree = notation.read_tree(tree.text, record.tokens)
    if "id" in kept and not notation.id_node(tree):
        node = Tree(spelling.ID, word=kept["id"], silent=True)
        tree = Tree("", (*((tree,) if tree.label else tree.children), node))
    return _enclosed(notation.write_tree(tree, alone=True), outer)


def _enclosed(text: str, outer: Sequence[str]) -> str:
    if text.startswith("( ") and outer:
        *outer, innermost = outer
        text = f"({innermost}{text[1:]}"
    return "".join(f"({label} " for label in outer) + text + ")" * len(outer)


def _flat(record: Record) -> Tree:
    tags = record.sentence.tags or ()
    if len(tags) != len(record.tokens):
        tags = (MISSING,) * len(record.tokens)
    return Tree(
        UNPARSED, tuple(Tree(tag, word=token) for tag, token in zip(tags, record.tokens, strict=True))
    )
