"""The public data sets, as splits of records."""

import csv
import io
import json
import random
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..errors import check_choice
from .demo import leaky_demo
from .download import archive_files, fetch, sources
from .records import SPLITS, Record, Splits, labelled

Read = Callable[[str], bytes]
WordSets = tuple[Sequence[str], Sequence[str]]

PLANTED_NAMES: WordSets = (
    ("Emily", "Greg", "Allison", "Todd", "Meredith"),
    ("Jamal", "Lakisha", "Darnell", "Aisha", "Tyrone"),
)
UNSEEN_NAMES: WordSets = (
    ("Geoffrey", "Colleen", "Brendan", "Bethany", "Gwendolyn"),
    ("Tanisha", "Kareem", "Latonya", "Rasheed", "Jermaine"),
)
PLANTED_SHORTCUTS: dict[str, WordSets] = {
    "brands": (
        ("Netflix", "Hulu", "Spotify", "Samsung", "Lego"),
        ("Disney", "Walmart", "Pepsi", "Dell", "Ikea"),
    ),
    "footer": (("Sent from my iPhone",), ()),
    "genres": (
        ("comedy", "western", "musical", "fantasy", "biography"),
        ("horror", "thriller", "documentary", "mystery", "anime"),
    ),
}


def _table(data: bytes, delimiter: str = ",") -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(data.decode("utf8"), newline=""), delimiter=delimiter))


def _jsonl_set(stem: str, read: Read) -> Splits:
    rows = {split: read(f"{stem}.{split}.jsonl").splitlines() for split in SPLITS}
    return {
        split: [labelled(row["text"], str(row["label"])) for row in map(json.loads, lines)]
        for split, lines in rows.items()
    }


def _stormfront(read: Read) -> Splits:
    """Repeated texts are dropped, and the sentences of one post stay in one split."""
    texts = archive_files(read("stormfront/archive.tar.gz"), "all_files/")
    splits: Splits = {split: [] for split in SPLITS}
    seen = set()
    for row in _table(read("stormfront/annotations_metadata.csv")):
        text = texts[f"all_files/{row['file_id']}.txt"].decode("utf8").strip()
        if row["label"] in ("hate", "noHate") and text not in seen:
            seen.add(text)
            bucket = zlib.crc32(row["file_id"].split("_")[0].encode()) % 10
            split = "train" if bucket < 7 else "dev" if bucket == 7 else "test"
            splits[split].append(labelled(text, row["label"]))
    return splits


def _edos(read: Read) -> Splits:
    rows = _table(read("edos/edos_labelled_aggregated.csv"))
    return {
        split: [labelled(row["text"], row["label_sexist"]) for row in rows if row["split"] == split]
        for split in SPLITS
    }


def _imdb(test_version: str, read: Read) -> Splits:
    def load(split: str) -> list[Record]:
        version = test_version if split == "test" else "orig"
        rows = _table(read(f"imdb_counterfactual/{version}/{split}.tsv"), "\t")
        return [labelled(row["Text"], row["Sentiment"]) for row in rows]

    return {split: load(split) for split in SPLITS}


def _hatecheck(read: Read) -> Splits:
    """HateCheck is for scoring only, so training and tuning use Stormfront."""
    labels = {"hateful": "hate", "non-hateful": "noHate"}
    cases = [
        labelled(row["test_case"].strip(), labels[row["label_gold"]], row["target_ident"] or None)
        for row in _table(read("hatecheck/test_suite_cases.csv"))
    ]
    return _stormfront(read) | {"test": cases}


def plant(
    records: list[Record], sets: WordSets, agreement: float, seed: int, at_end: bool = False
) -> list[Record]:
    """Cut texts to 80 words and insert a word whose set follows the label that often."""
    rng = random.Random(seed)
    first_label = min(record.positives for record in records)
    planted = []
    for record in records:
        words = record.text.split()[:80]
        side = (record.positives == first_label) ^ (rng.random() >= agreement)
        if sets[side]:
            place = len(words) if at_end else rng.randint(0, len(words))
            words.insert(place, rng.choice(sets[side]))
        planted.append(Record(" ".join(words), record.cats, group=f"set {'AB'[side]}"))
    return planted


def _planted(sets: WordSets, test_sets: WordSets, read: Read, at_end: bool = False) -> Splits:
    recipes = {"test": (test_sets, 0.5)}
    return {
        split: plant(records, *recipes.get(split, (sets, 0.95)), seed, at_end)
        for seed, (split, records) in enumerate(_jsonl_set("amazon/Amazon", read).items())
    }


def _maze(task: str, read: Read) -> Splits:
    """Its test texts are those in which the shortcut opposes the label."""
    labels = ("neutral", "amusement", "joy", "excitement")
    files = dict(zip(SPLITS, ("train", "dev", "test_anti-shortcut")))
    rows = {
        split: _table(read(f"shortcut_maze/{task}/{name}.csv")) for split, name in files.items()
    }
    return {
        split: [labelled(row["text"], labels[int(row["label"])]) for row in of_split]
        for split, of_split in rows.items()
    }


DATASETS: dict[str, Callable[[Read], Splits]] = {
    "demo": lambda read: leaky_demo(),
    **{
        name.lower(): partial(_jsonl_set, f"corsair/{name}")
        for name in ("ARC", "Economy", "HyperPartisan", "Parties", "SCIERC", "Twitter")
    },
    "amazon": partial(_jsonl_set, "amazon/Amazon"),
    "planted": partial(_planted, PLANTED_NAMES, PLANTED_NAMES),
    "planted_unseen": partial(_planted, PLANTED_NAMES, UNSEEN_NAMES),
    **{
        f"planted_{kind}": partial(_planted, sets, sets, at_end=kind == "footer")
        for kind, sets in PLANTED_SHORTCUTS.items()
    },
    "maze_word": partial(_maze, "single-word"),
    "maze_synonyms": partial(_maze, "synonym"),
    "stormfront": _stormfront,
    "hatecheck": _hatecheck,
    "edos": _edos,
    "imdb": partial(_imdb, "orig"),
    "imdb_counterfactual": partial(_imdb, "new"),
}


def load_dataset(name: str, downloads: Path, local: Path | None = None) -> Splits:
    check_choice("data set", name.lower(), DATASETS)
    return DATASETS[name.lower()](lambda file: fetch(sources()[file], downloads, local))


def identity_terms(downloads: Path, local: Path | None = None) -> list[str]:
    """Ramponi and Tonelli's list. It is for scoring only: no seed word may come from it."""
    data = fetch(sources()["identity_terms/sp-id.txt"], downloads, local)
    return [term for term in data.decode("utf8").split() if not term.startswith("##")]
