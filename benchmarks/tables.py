"""Writes the stored results into the marked blocks of the docs."""

import re
from typing import Annotated

import typer

from . import (
    audit_errors,
    black_box,
    compare,
    compare_tables,
    dev_sizes,
    interfaces,
    leaks,
    mentions,
    readings,
    scale,
    shortcut_tables,
    shortcuts,
    speed,
)
from .audit_worlds import BIASED, FAIR
from .markdown import NOT_RUN, table
from .store import HERE

BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
BENCHMARKS = (
    audit_errors,
    black_box,
    compare,
    dev_sizes,
    interfaces,
    leaks,
    mentions,
    readings,
    scale,
    shortcuts,
    speed,
)
MISSING = "Not run.\n"


def corrected_sentiment() -> str:
    if not (found := black_box.STORE.rows().get("sentiment")):
        return MISSING
    rows = [
        [title, *(f"{scale * found[state][key]:.{digits}f}" for state in ("before", "after"))]
        for title, key, scale, digits in (
            ("Widest gap in mean score between two words for groups", "group_gap", 1, 3),
            ("Decisions that flip when a group is swapped, %", "flip_rate", 100, 1),
            ("Widest gap between proxies, such as two garments", "proxy_gap", 1, 3),
            ("Accuracy on film reviews, %", "accuracy", 100, 1),
        )
    ]
    return table(["DistilBERT sentiment model", "Before", "After `correct`"], rows)


def mention_ranges() -> str:
    def row(title: str, prefix: str) -> list[str]:
        shares = [own["share"] for run, own in found.items() if run.startswith(prefix)]
        ends = dict.fromkeys(f"{end(shares):.2f}" for end in (min, max) if shares)
        return [title, " to ".join(ends) or NOT_RUN]

    found = mentions.STORE.rows()
    rows = [
        row("Words for groups, by category", "Descriptors"),
        row("Words for groups in six other languages", "Group words"),
        row("Plain sentences about each language's worst-served group", "Worst group"),
        row("Such words said of things, by language (lower is better)", "Things"),
        row("First names, by region", "Names:"),
        row("The same, in lower case", "Names in lower"),
        row("First names of mimesis, by language", "mimesis"),
        row("“black”, “old” and the like, said of people", "Senses: people"),
        row("The same in SemCor", "SemCor: people"),
        row("Said of things (lower is better)", "Senses: things"),
        row("The same in SemCor", "SemCor: things"),
        row("“bill”, “will” and the like as words, in SemCor (lower is better)", "SemCor: common"),
    ]
    return table(["", "Share taken as a mention"], rows)


def rewriting() -> str:
    if not (own := readings.STORE.rows().get("after")):
        return MISSING
    right = f"{own['labelled_right']} of {own['sentences']}"
    rows = [
        ["Grammatical, and with the same sense (model-labelled)", right],
        ["Added surprise, in nats per word piece", f"{own['added_surprise']:.2f}"],
        ["Right decisions that turn wrong", f"{own['turned_wrong']} of {own['right_decisions']:,}"],
        ["Wrong ones that turn right", str(own["turned_right"])],
    ]
    return table(["Neutral texts", ""], rows)


def large_inputs() -> str:
    found = sorted(scale.STORE.rows().items(), key=lambda row: len(row[0]))  # Small sizes first.
    rows = [[run, f"{own['seconds']:,.0f}", f"{own['peak_gb']:.1f}"] for run, own in found]
    return table(["", "CPU seconds", "Peak memory, GB"], rows) if rows else MISSING


def audit_tables() -> dict[str, str]:
    found = audit_errors.STORE.rows()
    if not {*FAIR, *BIASED} <= set(found):
        return dict.fromkeys(("audit_false_alarms", "audit_power"), MISSING)
    alarms = [[n, *(f"{100 * found[n][key]:.1f}" for key in ("biased", "passed"))] for n in FAIR]
    power = [
        [n, str(found[n]["gap"] or "none tried"), f"{100 * found[n]['found']:.0f}"] for n in BIASED
    ]
    return {
        "audit_false_alarms": table(["A fair model", "`True`, %", "`False`, %"], alarms),
        "audit_power": table(["A gap in", "Of", "Found, %"], power),
    }


def blocks() -> dict[str, str]:
    tables = {
        compare: compare_tables.blocks(),
        audit_errors: audit_tables(),
        speed: {"speed": speed.speed_table()},
        interfaces: {"interfaces": interfaces.interface_table()},
        scale: {"scale": large_inputs()},
        black_box: {"black_box": corrected_sentiment()},
        dev_sizes: {"dev_sizes": dev_sizes.coverage()},
        readings: {"readings": rewriting()},
        mentions: {"mention_ranges": mention_ranges()},
        leaks: {
            "leaks_headline": leaks.headline(),
            "leaks_finding": leaks.finding(),
            "leaks_repairing": leaks.repairing(),
            "leaks_sources": leaks.adjusting(),
        },
        shortcuts: {
            "shortcuts_headline": shortcut_tables.headline(),
            "shortcuts_finding": shortcut_tables.finding(),
            "shortcuts_correcting": shortcut_tables.correcting(),
            "shortcuts_fitting": shortcut_tables.fitting(),
        },
    }
    return {
        name: f"{text}\n{benchmark.STORE.measured_at()}"
        for benchmark, named in tables.items()
        for name, text in named.items()
    }


def main(
    check: Annotated[bool, typer.Option(help="Write nothing, and fail if a table is old.")] = False,
    show: Annotated[str, typer.Option(help="Only print this table, such as sweep.")] = "",
) -> None:
    found, changed = blocks(), []
    if show:
        print(found[show])
        return
    for page in (HERE.parent / "README.md", *(HERE.parent / "docs").rglob("*.md")):
        old = page.read_text("utf8")
        if (new := BLOCK.sub(lambda m: f"{m[1]}\n{found[m[2]]}\n{m[3]}", old)) != old:
            changed.append(page.name)
            if not check:
                page.write_text(new, "utf8")
    if check and changed:
        raise SystemExit(f"These show other figures than the stored ones: {changed}")
    for benchmark in () if check else BENCHMARKS:
        benchmark.STORE.drop_replaced()


if __name__ == "__main__":
    typer.run(main)
