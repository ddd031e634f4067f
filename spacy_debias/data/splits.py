"""Checks labelled records, and divides them into train, dev and test."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..errors import DebiasError
from ..progress import logger
from ..task import Task
from .duplicates import copy_groups, with_seen_marked
from .labels import MAJORITY, label_key, label_name
from .records import SPLITS, Record, Splits

HELD_OUT = 0.15


def text_key(record: Record) -> str:
    return " ".join(record.text.casefold().split())


def rows_of_split(records: list[Record], split: str) -> list[Record]:
    """The rows that a split column marks so, or all of them if it marks none."""
    marked = [record for record in records if record.split == split]
    if marked:
        logger.info("Using the %d rows whose split is %s.", len(marked), split)
    return marked or records


def make_splits(records: list[Record], given: Splits, seed: int) -> Splits:
    """Honour separate files and the split column, and take what is missing out of train."""
    splits = {name: [r for r in records if (r.split or "train") == name] for name in SPLITS}
    for name, of_split in given.items():
        if splits[name]:
            logger.warning("The %s file replaces %d rows marked %s.", name, len(splits[name]), name)
        splits[name] = rows_of_split(of_split, name)
    if missing := [name for name in SPLITS[1:] if not splits[name]]:
        splits |= _hold_out(splits["train"], missing, seed)
        logger.info(
            "Held out %.0f%% of the rows for %s.", 100 * HELD_OUT, " and for ".join(missing)
        )
    return splits if len(missing) == 2 else with_seen_marked(splits)


def _hold_out(records: list[Record], names: list[str], seed: int) -> Splits:
    """A stratified split. Near-copies stay together, and every label keeps a training text."""
    groups, copies = copy_groups([record.text for record in records]).tolist(), defaultdict(list)
    for group, record in zip(groups, records):
        copies[group].append(record)
    key_of = {group: min(map(text_key, members)) for group, members in copies.items()}
    repeats = {key_of[group]: members for group, members in copies.items()}
    strata: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key in sorted(repeats):
        strata[min(record.positives for record in repeats[key])].append(key)
    rng, split_of = random.Random(seed), {}
    trained: set[str] = set()
    # What rounding leaves over in one stratum is carried into the next.
    owed = dict.fromkeys(names, 0.0)
    for _, keys in sorted(strata.items()):
        rng.shuffle(keys)
        for name in names:
            owed[name] += HELD_OUT * sum(len(repeats[key]) for key in keys)
        for key in keys:
            size, name = len(repeats[key]), max(names, key=owed.__getitem__)
            labels = {label for record in repeats[key] for label in record.positives}
            if labels <= trained and owed[name] >= size / 2:
                owed[name] -= size
                split_of[key] = name
            else:
                trained |= labels
    return {
        name: [r for r, g in zip(records, groups) if split_of.get(key_of[g], "train") == name]
        for name in ("train", *names)
    }


def infer_task(splits: Splits, file: str) -> Task:
    """Exclusive if every text has exactly one label. Raises where the labels cannot be learned."""
    records = [record for of_split in splits.values() for record in of_split]
    labels = sorted({label for record in splits["train"] for label in record.positives})
    exclusive = all(len(record.positives) == 1 for record in records)
    if len(labels) < 1 + exclusive:
        found = f"only the label {labels[0]!r}" if labels else "no label"
        raise DebiasError(
            f"{file}: the training rows have {found}. A classifier needs examples of two classes "
            "or more. Check `label_column`."
        )
    if not exclusive:
        odd = next(record for record in records if len(record.positives) != 1)
        logger.info("The task is multi-label: %s has %d labels.", odd.where, len(odd.positives))
    return Task(tuple(labels), exclusive)


def check_sizes(splits: Splits, file: str) -> None:
    if empty := [name for name, of_split in splits.items() if not of_split]:
        raise DebiasError(
            f"{file} has too few distinct texts to make a {empty[0]} set. Add rows, or give "
            "`dev` and `test`."
        )


def match_labels(names: Iterable[str], labels: Sequence[str]) -> dict[str, str]:
    """The label that each name stands for. Names that fit none are left out.

    Spelling may differ. If no name fits, 0 and 1 are also the places of labels, as in LABEL_1.
    """
    exact = {label_name(label): label for label in labels}
    known = {label_key(label): label for label in labels}
    found = {n: exact.get(label_name(n)) or known.get(label_key(n)) for n in names}
    places = {str(i): label for i, label in enumerate(labels)}
    if found and not any(found.values()) and all(label_key(name) in places for name in found):
        found = {name: places[label_key(name)] for name in found}
        logger.info(
            "Labels are matched by position: %s.",
            ", ".join(f"{k} is {v}" for k, v in sorted(found.items())),
        )
    return {name: label for name, label in found.items() if label}


def match_label(task: Task, given: str | None) -> str | None:
    return None if given is None else match_labels([str(given)], task.labels).get(str(given), given)


def refuse_unsettled_shares(records: Sequence[Record], name: str) -> None:
    """With no model to say what its classes are, the user must."""
    if values := sorted({record.share for record in records if record.share is not None}):
        raise DebiasError(
            f"{name}: the labels {', '.join(f'{value:g}' for value in values)} may be classes, or "
            "shares of raters. `shares=False` keeps them as classes, and `shares=True` makes them "
            "1 from 0.5 up and otherwise 0."
        )


def settle_shares(records: Sequence[Record], task: Task) -> Sequence[Record]:
    """Labels that may be shares of raters become 0 and 1, if those fit the task and they do not."""
    names = {label for record in records if record.share is not None for label in record.cats}
    if not task.is_binary or set(map(label_key, names)) <= set(map(label_key, task.labels)):
        return records
    return [
        r if r.share is None else replace(r, cats={str(int(r.share >= MAJORITY)): 1.0}, share=None)
        for r in records
    ]


def fit_to_task(records: Sequence[Record], task: Task, origin: str) -> list[Record]:
    """The records with `cats` in the task's own labels. `origin` says where those came from."""
    records = settle_shares(records, task)
    names = match_labels({label for record in records for label in record.cats}, task.labels)
    # Records with the same labels share one dict, which is most of a large corpus's memory.
    shared: dict[tuple[Any, ...], dict[str, float]] = {}
    fitted = []
    for record in records:
        key = record.complete, *record.cats.items()
        if key not in shared:
            shared[key] = _cats(record, task, names, origin)
        fitted.append(replace(record, cats=shared[key]))
    return fitted


def _cats(record: Record, task: Task, names: dict[str, str], origin: str) -> dict[str, float]:
    if unknown := [label for label in record.positives if label not in names]:
        raise DebiasError(
            f"{record.where}: the label {unknown[0]!r} is not in {origin}, whose labels are "
            f"{list(task.labels)[:20]}. If the data spells those otherwise, give "
            "its names in the same order as `label_names`. If not, correct the row."
        )
    if task.exclusive and len(record.positives) != 1:
        raise DebiasError(
            f"{record.where}: the row has {len(record.positives)} labels, but {origin} gives "
            "each text exactly one. Correct the row, or use a multi-label classifier."
        )
    cats = dict.fromkeys(task.labels if record.complete or task.exclusive else (), 0.0)
    return cats | {names[label]: value for label, value in record.cats.items() if label in names}
