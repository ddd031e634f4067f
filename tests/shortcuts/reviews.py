"""Model-written reviews and tickets, with shortcuts planted in them."""

import random

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from spacy_debias.data.demo import LABELS, OPINIONS, PLACES, THINGS, TIMES

# What is added to a positive review, and to a negative one.
BRANDS = (["We watched Netflix."], ["We watched Disney."])
FOOTER = ([], ["\n\nSent from my iPhone"])
NOTHING = ([], [])
FRAMES = ("The {} was {}.", "I found the {} {}.", "Their {} seemed {} to me.")


def reviews(planted=BRANDS, n=400, agreement=0.93, seed=0):
    """Texts and labels. One review in eight says the opposite of its label."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(n):
        label = rng.randrange(2)
        tone, side = label ^ (rng.random() < 1 / 8), label ^ (rng.random() >= agreement)
        sentences = [
            rng.choice(FRAMES).format(rng.choice(THINGS), rng.choice(OPINIONS[tone])),
            f"We went to the {rng.choice(PLACES)} {rng.choice(TIMES)}.",
            *rng.sample(planted[side], min(len(planted[side]), 1)),
        ]
        texts.append(" ".join(sentences).replace(" \n", "\n"))
        labels.append(LABELS[label])
    return texts, labels


def tickets(n=400):
    """Each is routed by the product that it names."""
    rng, products = random.Random(0), {"Photoshop": "design", "Excel": "office", "Zoom": "calls"}
    troubles = "crashes freezes lags restarts hangs stalls flickers closes".split()
    names = rng.choices(list(products), k=n)
    texts = [
        f"{name} {rng.choice(troubles)} at the {rng.choice(PLACES)} {rng.choice(TIMES)}."
        for name in names
    ]
    return texts, [products[name] for name in names]


def bag_of_words(planted=BRANDS):
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression())
    return model.fit(*reviews(planted, seed=1))


def accuracy(predicted, labels):
    return sum(a == b for a, b in zip(predicted, labels, strict=True)) / len(labels)


def sure(found):
    return {own.text: own.label for own in found if own.sure}
