"""Chapter 6 of the thesis, and Hwa's tree entropy for Collins' parser."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from claims import Claim, Part, beats, close, judged, matches, saves, written
from corpora import wsj_trees
from designs import Design, Draws, Rounds
from intervals import mean_of_runs, score_difference
from page import Plot, Results, Section
from relaxation import N_BEST, SAMPLE, entropy_claim, lift_claim, measure_entropies, measure_lift
from results import Finished
from rules import is_ahead

from skimcoat.selection.studies.study import Plan

PARSER = "collins:smooth=false,unseen_probability=1e-12,decode=derivation,pool=false"
LONGEST, LONGEST_FOR_LIFT, RUNS, POOL = 30, 40, 5, 1000
EARLY = 900
"""Up to this size, §6.2.1 has `coverage` ahead. A claim about every round is tested up to here too."""
TWELVE_ROUNDS = 1300

COV_UNC, TWO_STAGE = f"coverage-uncertainty:n_best={N_BEST}", f"two-stage:n_best={N_BEST}"
UNC_SM, UNC_NSM = (f"uncertainty:relax={relax},n_best={N_BEST}" for relax in ("true", "false"))
CUTOFF = f"{TWO_STAGE},reduce=cutoff"
TREE_ENTROPY = "tree-entropy:relax=true,unparsable_first=false,balance=false"


def committee(size: int, divergence: str, relax: bool = False) -> str:
    return f"committee:size={size},divergence={divergence},relax={relax}"


BEST, PAIR, RELAXED_PAIR = committee(5, "js"), committee(2, "js"), committee(2, "js", relax=True)
VOTERS, RELAXED_VOTERS = committee(2, "vote"), committee(2, "vote", relax=True)


def designs(corpora: Path) -> list[Design]:
    def plan(*selectors: str, **sizes: int) -> Plan:
        return Plan(model=PARSER, selectors=selectors, runs=RUNS, **sizes)

    whole = wsj_trees(corpora)
    data, for_lift = whole.up_to(LONGEST), whole._replace(test=whole.up_to(LONGEST_FOR_LIFT).test)
    early = dict.fromkeys((COV_UNC, UNC_SM, UNC_NSM, CUTOFF, RELAXED_PAIR, VOTERS, RELAXED_VOTERS), EARLY)
    small = plan("random", "coverage", PAIR, BEST, *early, initial=100, until=1500, pool_size=POOL)
    large = plan("random", COV_UNC, TWO_STAGE, BEST, initial=1000, until=2000, pool_size=POOL)
    return [
        Rounds("B1", data, small, early),
        Rounds("B2", data, large, {BEST: 1600}),
        Rounds("B3", data, plan("sequential", TREE_ENTROPY, initial=500, until=1500, pool_size=POOL)),
        Draws("B4", for_lift, PARSER, measure_lift, RUNS),
        Draws("B5", data, PARSER, measure_entropies, RUNS),
    ]


def section(results: Results) -> Section:
    small, large, hwa = results["B1"], results["B2"], results["B3"]
    saving = saves(hwa, TREE_ENTROPY, 23).beyond_the_data()
    claims = [
        lift_claim(results["B4"]),
        *_coverage(small),
        entropy_claim(results["B5"]),
        *_committees(small, large),
        *_two_stage(small, large),
        Claim("Tree entropy saves 23% of the brackets †", "Hwa", hwa.name, [saving]),
    ]
    curves = {
        "random": "random",
        "coverage": "coverage",
        "coverage-uncertainty": COV_UNC,
        "uncertainty, unrelaxed": UNC_NSM,
        "committee of five": BEST,
    }
    return Section("Brackets", _introduction(results), claims, [Plot("brackets", small, curves, skip=1)])


def _introduction(results: Results) -> str:
    large, lift = results["B2"], results["B4"]
    last_pool = min(large.plan.pool_size, len(large.data.train) - large.baseline.study.sizes[-2])
    return (
        "The task is constituency parsing, and the score is labelled F1. A sentence is *unparsable* if it "
        "needs a step that no labelled tree has. *Relaxation* parses it all the same, by giving such steps a "
        "tiny probability. `coverage` picks unparsable sentences. Relaxed `uncertainty` is the thesis's "
        "UNC-SM, and unrelaxed it is UNC-NSM, which puts unparsable sentences last. "
        "Committees are bagged, and unrelaxed unless the claim says otherwise.\n\n"
        f"The parser is `{PARSER}`. Like the thesis's, it relaxes only a sentence that has failed, and "
        f"predicts the likeliest derivation. Entropy and JS are taken over the {N_BEST} likeliest trees. The "
        "thesis gives neither that number nor its tiny probability, so both are our choice.\n\n"
        "The studies differ from the published ones in these ways:\n\n"
        f"- Training sentences have at most {LONGEST} tokens, as in the thesis, but so do our "
        f"{len(large.data.test):,} test sentences, which come with their correct tags. Each of its ten folds "
        "has 1,000 of up to 40 tokens, with a tagger's tags.\n"
        f"- We have {len(large.data.train):,} trees to choose from, so our curves end sooner, and the pool "
        f"of B2 shrinks to {last_pool:,} by its last round. A claim about every round is tested on the sizes "
        "that its row gives.\n"
        f"- B3 follows Hwa's protocol: `{TREE_ENTROPY}` against the order of the file. Her formula needs a "
        "parse, so every sentence gets one by relaxation. She chose from about 39,000 sentences, and we "
        f"choose from {POOL:,} in each round.\n\n"
        f"B4 and B5 select nothing, and each is repeated on {len(lift.draws)} random draws of training "
        f"trees. B4 trains on trees of any length, and tests on {len(lift.data.test):,} sentences of up to "
        f"{LONGEST_FOR_LIFT} tokens. B5 parses {SAMPLE:,} sentences that the grammar was not trained on."
    )


def _at(sizes: Sequence[int]) -> str:
    return f"{sizes[0]:,} to {sizes[-1]:,} trees"


def _beats(study: Finished, first: str, second: str, start: float = 0, end: float = np.inf) -> Part:
    sizes = study.sizes(first, second, start, end)
    return beats(study, first, second, _at(sizes), sizes)


def _throughout(compare: Callable[..., Part], study: Finished, first: str, second: str) -> Part:
    return compare(study, first, second, _at(study.sizes(first, second)))


def _claims(source: str, study: Finished, parts: dict[str, Part]) -> list[Claim]:
    return [Claim(text, source, study.name, [part]) for text, part in parts.items()]


def _coverage(study: Finished) -> list[Claim]:
    parts = {
        "From 100 trees, `coverage` beats `random` early on": _beats(study, "coverage", "random", end=EARLY),
        "That lead fades as the grammar grows †": _fades(study).beyond_the_data(),
        f"Up to {EARLY} trees, `coverage` beats relaxed `uncertainty`": _beats(study, "coverage", UNC_SM),
        "`coverage-uncertainty` beats relaxed `uncertainty`": _beats(study, COV_UNC, UNC_SM),
        "`random` beats unrelaxed `uncertainty`": _beats(study, "random", UNC_NSM),
    }
    return _claims("§6.2.1", study, parts)


def _fades(study: Finished) -> Part:
    sizes = study.sizes("coverage", "random")
    third = max(len(sizes) // 3, 1)
    early, late = sizes[:third], sizes[-third:]
    ours_early, theirs_early = study.tallies("coverage", "random", early)
    ours_late, theirs_late = study.tallies("coverage", "random", late)
    fall = score_difference([ours_early, theirs_late], [theirs_early, ours_late])
    return judged(is_ahead, study, fall, f"the lead at {_at(early)} less that at {_at(late)}")


def _committees(small: Finished, large: Finished) -> list[Claim]:
    relaxation = {
        "With JS, an unrelaxed committee of two beats a relaxed one": _beats(small, PAIR, RELAXED_PAIR),
        "With vote entropy, those two are close": _throughout(close, small, VOTERS, RELAXED_VOTERS),
    }
    size = {"With JS, five members beat two after 12 rounds": _beats(small, BEST, PAIR, start=TWELVE_ROUNDS)}
    level = _throughout(close, small, BEST, COV_UNC)
    ahead = _beats(large, BEST, COV_UNC, start=large.plan.initial + 3 * large.plan.batch)
    return [
        *_claims("§6.3.1", small, relaxation),
        *_claims("§6.3.2", small, size),
        *_claims(
            "§6.3.3", small, {"From 100 trees, five members are close to `coverage-uncertainty`": level}
        ),
        *_claims("§6.3.3", large, {"From 1,000 trees, they beat it from the third round on": ahead}),
    ]


def _two_stage(small: Finished, large: Finished) -> list[Claim]:
    parts = {
        "From 1,000 trees, `two-stage` beats `coverage-uncertainty`": _beats(large, TWO_STAGE, COV_UNC),
        "`two-stage` matches the committee of five": _throughout(matches, large, TWO_STAGE, BEST),
        "It is cheaper to run than that committee": _cheaper(large),
    }
    cutoff = _throughout(close, small, CUTOFF, "coverage")
    return [
        *_claims("§6.4", large, parts),
        *_claims("§6.4", small, {"With a cutoff in place of bagging, it is close to `coverage`": cutoff}),
    ]


def _cheaper(study: Finished) -> Part:
    """By each run's median round, because a process's first round also loads the kernels."""
    rounds = len(study.curves[BEST].study.sizes) - 1
    ours, theirs = (
        np.median([run.seconds[:rounds] for run in study.curves[name].runs], axis=1)
        for name in (TWO_STAGE, BEST)
    )
    saved = mean_of_runs(100 * (1 - ours / theirs))
    return Part("CPU time saved", written(saved, "{:.0f}%"), is_ahead(saved, small=0))
