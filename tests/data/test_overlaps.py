import random

import numpy as np
import pytest

from spacy_debias.data.duplicates import overlaps_earlier


def text(seed, words=30):
    rng = random.Random(seed)
    return " ".join(f"w{rng.randrange(5000)}" for _ in range(words))


@pytest.mark.parametrize(
    "texts, labels, expected",
    [
        ([text(1), text(2), f"{text(3, 40)} > {text(1).upper()}"], [0, 0, 0], [False, False, True]),
        ([text(1), text(1)[:-9]], [0, 1], [False, False]),
        ([text(1), f"{text(1)} {text(2)}", text(2)], [0, 0, 0], [False, True, False]),
        ([f"{text(i, 5)} {text(99)}" for i in range(25)], [0] * 25, [False] * 25),
        (["", "a b", "a b"], [0, 0, 0], [False] * 3),
    ],
    ids=["a quote", "another label", "a chain", "a template", "too short"],
)
def test_which_texts_overlap(texts, labels, expected):
    assert overlaps_earlier(texts, np.array(labels)[:, None]).tolist() == expected
