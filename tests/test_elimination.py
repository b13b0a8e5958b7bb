from itertools import combinations

import numpy as np
import pytest

from stackbike.models.tabular.elimination import Term, eliminate_backward


def problem(seed, rows=120):
    """Numbers and a category with all their interactions, and some redundant columns."""
    random = np.random.default_rng(seed)
    blocks = {name: random.normal(size=(rows, 1)) for name in "abc"}
    blocks["kind"] = np.eye(4)[random.integers(4, size=rows)]
    blocks["flag"] = blocks["kind"][:, :2].sum(axis=1, keepdims=True)
    blocks["constant"] = np.full((rows, 1), 0.1)
    groups = {frozenset([name]): block for name, block in blocks.items()}
    for one, other in combinations(["a", "b", "c", "kind"], 2):
        groups[frozenset([one, other])] = blocks[one] * blocks[other]
    design = np.hstack(list(groups.values()))
    ends = np.cumsum([block.shape[1] for block in groups.values()])
    terms = [
        Term(range(end - block.shape[1], end), factors)
        for end, (factors, block) in zip(ends, groups.items(), strict=True)
    ]
    effects = random.normal(size=design.shape[1]) * (random.random(design.shape[1]) < 0.2)
    return design, design @ effects + random.normal(size=rows), terms


def by_refitting(design, target, terms, penalty):
    def score(kept):
        columns = [column for at in kept for column in terms[at].columns]
        matrix = np.column_stack([np.ones(len(target)), design[:, columns]])
        weights, _, rank, _ = np.linalg.lstsq(matrix, target)
        return len(target) * np.log(np.sum((target - matrix @ weights) ** 2)) + penalty * rank

    kept, dropped = set(range(len(terms))), []
    while free := [a for a in kept if not any(terms[a].factors < terms[b].factors for b in kept)]:
        change, worst = min((round(score(kept - {at}) - score(kept), 6), -at) for at in free)
        if change > 0:
            break
        kept.remove(-worst)
        dropped.append(-worst)
    return dropped


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(("criterion", "penalty"), [("aic", 2), ("bic", np.log(120))])
def test_it_drops_what_refitting_every_model_drops(seed, criterion, penalty):
    design, target, terms = problem(seed)
    selection = eliminate_backward(design, target, terms, criterion)
    assert selection.dropped == by_refitting(design, target, terms, penalty)
    kept = np.column_stack([np.ones(len(target)), design[:, selection.columns]])
    assert np.linalg.matrix_rank(kept) == kept.shape[1]


def test_useless_main_effects_stay_while_their_interaction_does():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
    terms = [Term([at], frozenset(name)) for at, name in enumerate(["a", "b", "c", "ab"])]
    selection = eliminate_backward(np.column_stack([a, b, c, a * b]), a * b + noise, terms, "bic")
    assert selection.columns.tolist() == [0, 1, 3]
