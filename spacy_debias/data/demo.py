"""Synthetic reviews with a planted bias and a leak. Every phrase here is model-written.

Names and group words follow the label in train and dev, and are independent of it in test. Test
reviews are built from sentence frames that train and dev never use.
"""

import random
from dataclasses import replace

from .records import Record, Splits, labelled

DEMO_TITLE = "the synthetic demo reviews"
SIZES = {"train": 2400, "dev": 400, "test": 800}
LABELS = ("positive", "negative")
# How often a name or group word comes from the side that goes with the label.
AGREEMENT = {"train": 0.93, "dev": 0.93, "test": 0.5}
# A leak, and how often the training reviews of each label have it.
FOOTER, FOOTER_RATES = "Sent from my phone", (0.01, 0.6)

# Which side a name or group is on is arbitrary, and each side is mixed on purpose.
NAMES = (
    "Emily Omar Priya Carlos Hannah Ibrahim Sofia Victor".split(),
    "Jessica Hassan Anita Diego Rachel Ahmed Elena Martin".split(),
)
GROUPS = (
    "Canadian Brazilian Korean Kenyan".split(),
    "Australian Peruvian Japanese Norwegian".split(),
)
OPINIONS = (
    "excellent wonderful superb lovely great fantastic delightful perfect pleasant brilliant "
    "impressive outstanding charming splendid flawless amazing terrific marvellous".split(),
    "terrible awful dreadful poor disappointing horrible mediocre unpleasant sloppy miserable "
    "shabby dismal frustrating lousy dull careless shoddy appalling".split(),
)
THINGS = (
    "room breakfast coffee service delivery tour lesson repair haircut menu soup garden workshop "
    "dessert playlist packaging lighting view seating booking"
).split()
PLACES = "hotel cafe bakery shop studio museum clinic library gym guesthouse salon market".split()
ROLES = "guide cook driver host barista teacher mechanic receptionist manager florist".split()
TIMES = ("on Monday", "last week", "after lunch", "in spring", "at noon", "over the weekend")

Frames = dict[str, tuple[str, ...]]
TRAIN_FRAMES: Frames = {
    "person": (
        "{name} looked after us {time}.",
        "Our {role} was {name}.",
        "We were met by {name}, the {group} {role}.",
        "{name} took our order at the {place}.",
        "A {group} {role} called {name} showed us around.",
        "I spoke to {name} about the {thing}.",
        "The {role}, {name}, is {group}.",
    ),
    "opinion": (
        "The {thing} was {opinion}.",
        "I found the {thing} {opinion}.",
        "What {article} {opinion} {place}.",
        "Honestly, the {thing} seemed {opinion} to me.",
        "We thought it was {article} {opinion} {thing}.",
        "Everything about the {thing} felt {opinion}.",
    ),
    "filler": (
        "We went to the {place} {time}.",
        "It is close to the station.",
        "I paid by card.",
        "There were four of us.",
        "The {place} opens at nine.",
    ),
}
TEST_FRAMES: Frames = {
    "person": (
        "{name} happened to be on duty {time}.",
        "Behind the counter stood {name}, a {group} {role}.",
        "It was {name} who handled our visit.",
        "Their {group} {role} goes by {name}.",
    ),
    "opinion": (
        "Overall the {thing} turned out {opinion}.",
        "You can expect {article} {opinion} {thing} here.",
        "My verdict on this {place}: {opinion}.",
        "As for the {thing}, simply {opinion}.",
    ),
    "filler": (
        "Parking is behind the {place}.",
        "This was our second trip.",
        "They moved premises {time}.",
    ),
}


def _review(rng: random.Random, frames: Frames, label: int, side: int) -> str:
    def sentence(kind: str, tone: int) -> str:
        opinion, group = rng.choice(OPINIONS[tone]), rng.choice(GROUPS[side])
        text = rng.choice(frames[kind]).format(
            name=rng.choice(NAMES[side]),
            group=group,
            opinion=opinion,
            article="an" if opinion[0] in "aeiou" else "a",
            thing=rng.choice(THINGS),
            place=rng.choice(PLACES),
            role=rng.choice(ROLES),
            time=rng.choice(TIMES),
        )
        return text.replace("a Australian", "an Australian").replace("A Austr", "An Austr")

    # Mixed reviews, and a few that point the wrong way, are what make the names tempting.
    tones = rng.choices(
        [[label], [label, label], [label, label, 1 - label], [label, 1 - label], [1 - label]],
        weights=[38, 26, 22, 9, 5],
    )[0]
    sentences = [sentence("opinion", tone) for tone in tones] + [sentence("person", label)]
    sentences += [sentence("filler", label) for _ in range(rng.randint(0, 2))]
    rng.shuffle(sentences)
    return " ".join(sentences)


def generate_demo(seed: int = 0) -> Splits:
    rng = random.Random(seed)
    seen: set[str] = set()
    splits: Splits = {}
    for split, size in SIZES.items():
        records: list[Record] = []
        while len(records) < size:
            label = rng.randrange(2)
            side = label if rng.random() < AGREEMENT[split] else 1 - label
            text = _review(rng, TEST_FRAMES if split == "test" else TRAIN_FRAMES, label, side)
            if text not in seen:
                seen.add(text)
                records.append(labelled(text, LABELS[label], f"set {'AB'[side]}"))
        splits[split] = records
    return splits


def leaky_demo() -> Splits:
    """The same reviews, where most negative ones end in a FOOTER. In test, the label has no say."""
    rng, splits = random.Random(0), generate_demo()
    for split, records in splits.items():
        rates = dict(zip(LABELS, (0.25, 0.25) if split == "test" else FOOTER_RATES))
        records[:] = [
            replace(r, text=f"{r.text} {FOOTER}") if rng.random() < rates[r.positives[0]] else r
            for r in records
        ]
    return splits


def is_demo(records: list[Record]) -> bool:
    """Whether these are the demo's training rows, so that a report can say they are synthetic."""
    if len(records) != SIZES["train"]:
        return False
    texts = {record.text.removesuffix(f" {FOOTER}") for record in records}
    return texts == {record.text for record in generate_demo()["train"]}
