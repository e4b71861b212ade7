"""Hwa's studies of her tree insertion grammar: two selectors, and trees chosen for another parser."""

from pathlib import Path

from brackets import PARSER, POOL, TREE_ENTROPY
from claims import Claim, beats_at_equal_cost, saves, with_saving
from corpora import wsj_trees
from designs import Design, Rounds
from page import Plot, Results, Section

from skimcoat.selection.studies.study import Plan

MODEL, LONGEST, RUNS = "pltig:sites=L2R1", 40, 5
BASELINE, CONFIDENCE, BORROWED = "sequential", "confidence:balance=false", f"{TREE_ENTROPY}@{PARSER}"
INTRODUCTION = (
    f"The model is Hwa's tree insertion grammar, `{MODEL}`, in the form that she found best for this "
    "treebank. The score is the share of its brackets that cross no correct one. The studies follow her "
    "protocol: batches of 100, no length balancing, and the order of the file (`sequential`) as the "
    f"baseline. Sentences have at most {LONGEST} tokens, and come with their correct tags. P1 selects from "
    f"the whole pool, as she did. `collins` scores at most {POOL:,} sentences in a round, so in P2 both "
    "parsers select from that many.\n\n"
    "Her cost is the number of labelled brackets, so savings are in brackets, and leads compare equal "
    "numbers of brackets. The curves end nearly flat, so a tenth of a point moves a saving far. The "
    "baseline's runs differ only in their first trees, where hers have different parts of the treebank.\n\n"
    "The text of her slides describes the last three comparisons without their results, so those claims are "
    "what the slides lead one to expect. The formula of `confidence` is our reading of her description."
)


def designs(corpora: Path) -> list[Design]:
    def plan(rival: str, **sizes: int) -> Plan:
        return Plan(model=MODEL, selectors=[BASELINE, TREE_ENTROPY, rival], runs=RUNS, **sizes)

    data = wsj_trees(corpora).up_to(LONGEST)
    return [
        Rounds("P1", data, plan(CONFIDENCE, until=2600)),
        Rounds("P2", data, plan(BORROWED, until=1000, pool_size=POOL)),
    ]


def section(results: Results) -> Section:
    own, cross = results["P1"], results["P2"]
    confidence = with_saving(beats_at_equal_cost(own, CONFIDENCE, BASELINE), own, CONFIDENCE)
    claims = [
        Claim("Tree entropy saves 36% of the brackets", "Hwa", own.name, [saves(own, TREE_ENTROPY, 36)]),
        Claim("`confidence` beats `sequential`", "Hwa", own.name, [confidence]),
        Claim(
            "Trees that tree entropy chose for `collins` beat `sequential`",
            "Hwa",
            cross.name,
            [beats_at_equal_cost(cross, BORROWED, BASELINE)],
        ),
        Claim(
            "The grammar's own picks beat those of `collins`",
            "Hwa",
            cross.name,
            [beats_at_equal_cost(cross, TREE_ENTROPY, BORROWED)],
        ),
    ]
    curves = {BASELINE: BASELINE, "tree entropy": TREE_ENTROPY, "confidence": CONFIDENCE}
    return Section("The insertion grammar", INTRODUCTION, claims, [Plot("insertion", own, curves, skip=1)])
