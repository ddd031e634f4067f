"""The function that the stored `corrected` pipelines call. It must never change."""

from math import exp

WEIGHTS = {
    "dreadful": -2,
    "excellent": 2,
    "lovely": 2,
    "Emily": 1,
    "York": -1,
    "shift": 1,
    "people": -0.5,
}


def score(texts):
    logits = [sum(weight for word, weight in WEIGHTS.items() if word in text) for text in texts]
    return [{"negative": 1 / (1 + exp(z)), "positive": 1 / (1 + exp(-z))} for z in logits]
