"""What `blend` prints, from the content of a weights file."""

from typing import Any

from stackbike.stacking.saved import score_caveat
from stackbike.store.records import IMPORTED
from stackbike.text import ONE_STEP_LABEL, counted, table

Record = dict[str, Any]


def summarise(record: Record, metric: str) -> str:
    kind = "Given weights, scaled to add up to 1" if record["manual"] else "Learned weights"
    title = f"{kind}: {len(record['weights'])} of {record['trials']} completed trials"
    sections = [
        _weights(title, record["weights"]),
        _weights("By family", record["weights_by_family"]),
        _scores(record, metric),
        remarks(record),
    ]
    return "\n\n".join(sections)


def _weights(title: str, weights: dict[str, float]) -> str:
    return f"{title}\n" + table((name, f"{weight:.3f}") for name, weight in weights.items())


def _scores(record: Record, metric: str) -> str:
    (low, high), best = record["cv_range"], record["best_single"]
    unseen = f"on {record['period']}s its weights never saw; 90% range {low:.4f} to {high:.4f}"
    rows = [
        ("blend", f"{record['cv']:.4f}", unseen),
        ("best single", f"{best['cv']:.4f}", best["name"]),
        ("plain mean", f"{record['plain_mean_cv']:.4f}", "of all completed trials"),
        ("naive", f"{record['naive_cv']:.4f}", record.get("naive", "a simple forecast")),
    ]
    return f"{metric} on {record['folds']}\n{table(rows)}\n{score_caveat(record)}".rstrip()


def remarks(record: Record) -> str:
    imported = IMPORTED in record["weights_by_family"]
    doubt = (
        "the blend has imported members" if imported else "later scores may have set its weights"
    )

    def use(used: bool | None, how: str) -> str:
        if used is None:
            return f"unknown, since {doubt}"
        return f"used{how}" if used else "not used"

    priors = use(record["used_priors"], "; they are outside data (init --no-priors forbids them)")
    how = f": {record['later_data']} (init --past-only forbids it)"
    later = use(record["used_later_data"], how)
    lines = [f"Holiday priors: {priors}", f"Later data: {later}", *record["notes"]]
    if (loss := record.get("pinball_cv")) is not None:
        count = counted(len(record["quantiles"]), "quantile")
        lines.append(f"Pinball loss over the {count}: {loss:.4f}, on the folds that set them.")
    if record["one_step"]:
        lines.append(f"{ONE_STEP_LABEL} The written rows had no true values to follow.")
    if record["unfamiliar"]:
        lines.append(f"CV cannot speak for test {record['period']}s unlike any in training:")
        lines += [f"  {line}" for line in record["unfamiliar"]]
    return "\n".join(lines)
