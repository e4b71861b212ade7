"""The packed forest: the part of a chart that leads to the goal, with sums and best paths over it."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Longs
from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.parser.chart import NONE, Chart
from skimcoat.models.kernels.parser.states import BARE, CHILD, DONE, KIND, LABEL, get

NODE = np.dtype([("state", "i8"), ("score", "f8"), ("start", "i4"), ("end", "i4")])
ARC = np.dtype(
    [
        ("weight", "f8"),
        ("loss", "f8"),  # how much worse its best derivation is than its node's
        ("node", "i4"),
        ("first", "i4"),
        ("second", "i4"),
        ("label", "i2"),  # of the phrase or leaf that it finishes, or NONE
        ("wraps", "?"),  # that phrase holds only a base phrase, and a tree shows the two as one
        ("unseen", "?"),
    ]
)


class Packed(NamedTuple):
    nodes: NDArray[np.void]
    """NODE, each after those that it is derived from. The last is the goal."""
    arcs: NDArray[np.void]
    """ARC, node by node, each one's best first."""
    starts: Longs
    """[nodes + 1] where each one's arcs start."""


@step
def _mark_reachable(chart: Chart, goal: int) -> tuple[int, int]:
    nodes = arcs = 0
    chart.items[goal]["number"] = 0
    for number in range(goal, -1, -1):
        if chart.items[number]["number"] != NONE:
            nodes += 1
            index = chart.items[number]["edge"]
            while index != NONE:
                edge = chart.edges[index]
                for source in (edge["first"], edge["second"]):
                    if source != NONE:
                        chart.items[source]["number"] = 0
                arcs += 1
                index = edge["next"]
    return nodes, arcs


@step
def _copy_edge(chart: Chart, traits: NDArray[np.void], item: np.void, edge: np.void, arc: np.void) -> None:
    arc["weight"], arc["unseen"], arc["node"] = edge["weight"], edge["unseen"], item["number"]
    arc["first"] = arc["second"] = arc["label"] = NONE
    state, score = item["state"], edge["weight"]
    if edge["first"] != NONE:
        first = chart.items[edge["first"]]
        arc["first"], state, score = first["number"], first["state"], score + first["score"]
    if edge["second"] != NONE:
        second = chart.items[edge["second"]]
        arc["second"], score = second["number"], score + second["score"]
    arc["loss"], arc["wraps"] = max(item["score"] - score, 0.0), False
    if get(item["state"], KIND) >= DONE:
        arc["label"] = get(state, LABEL)
        same = traits[get(state, CHILD)]["category"] == traits[get(state, LABEL)]["category"]
        arc["wraps"] = get(state, BARE) == 1 and same


@kernel
def pack(chart: Chart, traits: NDArray[np.void], goal: int) -> Packed:
    node_count, arc_count = _mark_reachable(chart, goal)
    packed = Packed(np.empty(node_count, NODE), np.empty(arc_count, ARC), np.zeros(node_count + 1, np.int64))
    nodes = arcs = 0
    for number in range(goal + 1):
        item = chart.items[number]
        if item["number"] == NONE:
            continue
        item["number"], node = nodes, packed.nodes[nodes]
        node["state"], node["score"] = item["state"], item["score"]
        node["start"], node["end"] = item["start"], item["end"]
        index = item["edge"]
        while index != NONE:
            _copy_edge(chart, traits, item, chart.edges[index], packed.arcs[arcs])
            arcs += 1
            index = chart.edges[index]["next"]
        nodes += 1
        packed.starts[nodes] = arcs
    return packed


@step
def _below(values: Floats, arc: np.void) -> float:
    """`values` ends with a 0, which is where NONE points."""
    return float(values[arc["first"]] + values[arc["second"]])


@step
def _log_sum(values: Floats, arcs: NDArray[np.void], weighted: float) -> float:
    largest, total = -np.inf, 0.0
    for arc in arcs:
        largest = max(largest, weighted * arc["weight"] + _below(values, arc))
    if len(arcs) == 1:
        return largest
    for arc in arcs:
        total += np.exp(weighted * arc["weight"] + _below(values, arc) - largest)
    return float(largest + np.log(total))


@kernel
def weigh(packed: Packed) -> tuple[Floats, float, float, float]:
    """Each arc's share of its node's mass, and the goal's log mass, entropy and log count, in one pass.

    This is Hwa's (2004) recursion with each node normalised, so that nothing underflows.
    """
    size = len(packed.nodes)
    masses, entropies, counts = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    shares = np.empty(len(packed.arcs))
    for node in range(size):
        arcs = packed.arcs[packed.starts[node] : packed.starts[node + 1]]
        masses[node], counts[node] = _log_sum(masses, arcs, 1.0), _log_sum(counts, arcs, 0.0)
        for index in range(packed.starts[node], packed.starts[node + 1]):
            arc = packed.arcs[index]
            surprise = masses[node] - (arc["weight"] + _below(masses, arc))
            shares[index] = np.exp(-surprise)
            entropies[node] += shares[index] * (surprise + _below(entropies, arc))
    return shares, masses[size - 1], entropies[size - 1], counts[size - 1]


@kernel
def flows(packed: Packed, shares: Floats) -> Floats:
    """[arcs] the probability that a derivation uses each."""
    reached, used = np.zeros(len(packed.nodes) + 1), np.empty(len(shares))
    reached[len(packed.nodes) - 1] = 1.0
    for index in range(len(shares) - 1, -1, -1):
        arc = packed.arcs[index]
        used[index] = reached[arc["node"]] * shares[index]
        reached[arc["first"]] += used[index]
        reached[arc["second"]] += used[index]
    return used


@step
def _unfold(packed: Packed, path: Longs, fixed: int, stack: Longs) -> int:
    """Complete a derivation, in preorder, from its first `fixed` arcs. Returns its length."""
    stack[0], depth, length = len(packed.nodes) - 1, 1, 0
    while depth:
        depth -= 1
        if length >= fixed:
            path[length] = packed.starts[stack[depth]]
        arc = packed.arcs[path[length]]
        length += 1
        for source in (arc["second"], arc["first"]):
            if source != NONE:
                stack[depth] = source
                depth += 1
    return length


@kernel
def best_paths(packed: Packed, hashes: Longs, count: int, max_tries: int) -> list[tuple[float, Longs]]:
    """The best derivations that differ in the sum of their arcs' `hashes`, each with its loss.

    Lawler's (1972) method: a derivation's successors each change one arc after its own last change.
    """
    path, stack = np.empty(len(packed.nodes), np.int64), np.empty(len(packed.nodes), np.int64)
    tried = [path[: _unfold(packed, path, 0, stack)].copy()]
    found = [(0.0, tried[0])]
    seen = {hashes[tried[0]].sum()}
    queue = [(0.0, 0, 0, 0)][:0]
    loss, changed = 0.0, -1
    while len(found) < count and len(tried) < max_tries:
        for position in range(changed + 1, len(tried[-1])):
            best = tried[-1][position]
            for other in range(best + 1, packed.starts[packed.arcs[best]["node"] + 1]):
                heappush(queue, (loss + packed.arcs[other]["loss"], len(tried) - 1, position, other))
        if not queue:
            break
        loss, parent, changed, arc = heappop(queue)
        for position in range(changed):
            path[position] = tried[parent][position]
        path[changed] = arc
        tried.append(path[: _unfold(packed, path, changed + 1, stack)].copy())
        tree_hash = hashes[tried[-1]].sum()
        if tree_hash not in seen:
            seen.add(tree_hash)
            found.append((loss, tried[-1]))
    return found
