"""The docs' tables about shortcuts."""

from functools import reduce
from operator import getitem
from statistics import mean

from .markdown import NOT_RUN, table
from .shortcuts import STORE

PLANTED = {"brands": "Brands", "footer": "A footer", "genres": "Genres"}
# Each row's title, data set, split and metric, and what Wang and Culotta (AAAI 2021) report.
REMOVING = [
    *(
        (f"{title}, worst group", f"planted_{kind}", "test", "worst_group", "")
        for kind, title in PLANTED.items()
    ),
    ("Edited film reviews", "imdb_counterfactual", "test", "accuracy", "74.4, 85.7, 86.9"),
    ("The same, unedited", "imdb_counterfactual", "original", "accuracy", ""),
    ("Edited Kindle sentences", "kindle", "test", "accuracy", "62.4"),
    ("The same, unedited", "kindle", "original", "accuracy", ""),
    ("Shortcut Maze, a word", "maze_word", "test", "macro_f1", ""),
    ("Shortcut Maze, synonyms", "maze_synonyms", "test", "macro_f1", ""),
]
# Each set's title, and the AUC that Wang and Culotta (Findings of EMNLP 2020) report.
JUDGED = {"kindle": ("Kindle sentences", "0.66"), "toxic": ("Toxic comments", "0.82")}


def figure(run: str, *keys: str) -> str:
    """In percent. For a run with several seeds, it is their mean."""
    rows = [row for name, row in STORE.rows().items() if f"{name} ".startswith(f"{run} ")]
    return f"{100 * mean(reduce(getitem, keys, row) for row in rows):.1f}" if rows else NOT_RUN


def finding() -> str:
    rows, found = [], STORE.rows()
    for kind, title in PLANTED.items():
        cell = NOT_RUN
        if own := found.get(f"find planted_{kind}"):
            others = "".join(f", then “{text}”" for text in own["others"])
            cell = f"{own['found']} of {own['planted']}{others}"
        rows.append([f"{title}, among the first ten", cell, ""])
    for name, (title, published) in JUDGED.items():
        cell = f"{own['auc']:.3f}" if (own := found.get(f"people {name}")) else NOT_RUN
        rows.append([f"{title}, AUC against people", cell, published])
    return table(["`find_shortcuts`", "Here", "Published"], rows)


def correcting() -> str:
    columns = [
        ("baseline",),
        ("dev", "default"),
        ("train", "default"),
        ("dev", "strongest"),
        ("train", "strongest"),
    ]
    rows = [
        [title, *(figure(f"correct {name}", *keys, split, metric) for keys in columns), published]
        for title, name, split, metric, published in REMOVING
    ]
    header = ["Before", "Given dev", "Given train", "Dev, strongest", "Train, strongest"]
    return table(["`correct`, a bag of words", *header, "Published"], rows)


def fitting() -> str:
    columns = ("baseline", "off", "default", "strongest")
    rows = [
        [title, *(figure(f"fit {name}", key, split, metric) for key in columns)]
        for title, name, split, metric, _ in REMOVING
        if name.startswith(("planted", "imdb"))
    ]
    return table(["`fit`, TextCNN", "Baseline", "`shortcuts=False`", "Default", "Strongest"], rows)


def headline() -> str:
    rows = [
        [
            title,
            *(
                figure(f"correct {name}", *keys, split, metric)
                for keys in (("baseline",), ("dev", "default"))
            ),
        ]
        for title, name, split, metric in (
            (
                "Reviews in which a planted brand misleads, at worst",
                "planted_brands",
                "test",
                "worst_group",
            ),
            (
                "Film reviews that people edited to flip the label",
                "imdb_counterfactual",
                "test",
                "accuracy",
            ),
            ("The same reviews, unedited", "imdb_counterfactual", "original", "accuracy"),
        )
    ]
    return table(["A bag of words, accuracy in %", "Before", "After `correct`"], rows)
