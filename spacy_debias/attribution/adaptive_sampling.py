"""Each word's mean SHAP value by adaptive sampling, for models that are slow to call.

The word table needs means, not a value for every token of every text. A word's evidence is its mean
times a weight that its label counts give for free. So the heaviest words are each tried in a few
texts, and further calls go only to the words whose place near the top is still in doubt.
"""

from collections.abc import Iterator

import numpy as np

from ..models.tokens import Tokens
from ..progress import progress
from . import ranking
from .explainer import Explainer
from .stats import SCALE, WordStats

# Sampling may cost this many calls per text, within these limits. Means over more texts than the
# upper one allows would not change the order of the words.
CALLS_PER_TEXT, CALL_LIMITS = 12, (1500, 20_000)
# For a transformer, on a CPU, this many take a minute or two.
COSTLY_CALLS = 4000
# Words are tried in a sample of the corpus that has about this many tokens.
HELD_TOKENS = 1_000_000
# Every try scores its text again, so a longer text is cut to this many tokens.
TEXT_TOKENS = 2000
# The first round gives each word this many texts, and spends this share of the calls.
FIRST_TEXTS, FIRST_SHARE = 2, 0.4
# A word is settled once it is clearly not among this many, or its error is this share of its size.
TOP_WORDS, PRECISION = 30, 0.1
# "Clearly" is by this many standard errors.
MARGIN = 2.5
# One try is a noisy value, so a rare word goes through its texts up to this many times.
MAX_PASSES = 4
# Trying a word in a text takes four calls, two of which it shares with other words there.
CALLS_PER_TRY = 4


def calls_for(texts: int, budget: int | None, costly: bool) -> int:
    """`budget` is the user's limit on calls per text."""
    calls = int(np.clip(CALLS_PER_TEXT * texts, *CALL_LIMITS))
    calls = min(calls, COSTLY_CALLS) if costly else calls
    return min(calls, budget * texts) if budget else calls


class AdaptiveSampler:
    """`rows` is each token's row in `stats` (-1 for a space), and `answers` each text's labels."""

    def __init__(
        self,
        explainer: Explainer,
        stats: WordStats,
        tokens: Tokens,
        rows: np.ndarray,
        answers: np.ndarray,
    ) -> None:
        self.explainer, self.stats, self.tokens, self.answers = explainer, stats, tokens, answers
        self.rows = tokens.split(rows)
        self.rng = np.random.default_rng(0)
        self.order = self.rng.permutation(len(tokens))
        place = np.argsort(self.order)[tokens.owners]
        words, self.places = np.divmod(
            np.unique((rows * len(tokens) + place)[rows >= 0]), len(tokens)
        )
        self.available = np.bincount(words, minlength=len(stats.index))
        self.first = np.cumsum(self.available) - self.available
        self.tried = np.zeros(len(stats.index), "int64")
        self.weights = ranking.evidence_weights(stats)

    def run(self, calls: int) -> None:
        """Add values to the statistics, with at most this many model calls."""
        mentioned = [self.stats.index.get(word, 0) for word, _ in self.stats.mentioned]
        priority = self.weights * (self.available > 0)
        # Words for groups are what the user came to see, so they get in with less weight.
        priority[mentioned] *= 4
        words = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority)]
        allowed = FIRST_SHARE * calls
        with progress(None, "Explaining", calls, "call") as bar:
            while True:
                wanted = np.minimum(
                    np.clip(self.tried[words], FIRST_TEXTS, 32), self.available[words]
                )
                affordable = CALLS_PER_TRY * np.cumsum(wanted) <= allowed
                if not affordable.any():
                    return
                for spent in self._try(words[affordable], wanted[affordable]):
                    bar.update(spent)
                    calls -= spent
                words, allowed = self._in_doubt(), min(calls, max(calls / 3, 256))

    def _in_doubt(self) -> np.ndarray:
        """The words that may yet reach the top, or leave it, the least certain first."""
        scores, n = ranking.score_words(self.stats), np.maximum(self.tried, 1)
        sums, squares = (self.stats[name] / SCALE for name in ("shap", "squares"))
        spread = (squares - sums**2 / n[:, None, None]).max(axis=(1, 2)).clip(0)
        # Two or three values may agree by luck, so each word gets one more of the usual spread.
        usual = spread.sum() / max((n - 1).sum(), 1)
        # An untried word may have any of the means that tried ones have.
        untried = np.sqrt(np.mean(scores.mean[self.tried > 0] ** 2))
        error = self.weights * np.where(self.tried > 0, np.sqrt(spread + usual) / n, untried)
        cut = max(np.sort(scores.evidence)[-TOP_WORDS:][0], 1e-12)
        doubt = error / np.maximum(scores.evidence, cut)
        undecided = (self.tried < MAX_PASSES * self.available) & (
            scores.evidence + MARGIN * error > cut
        )
        words = np.flatnonzero(undecided & (doubt > PRECISION))
        return words[np.argsort(-doubt[words], kind="stable")]

    def _try(self, words: np.ndarray, counts: np.ndarray) -> Iterator[int]:
        """Try each word in its next texts. Yields the calls as they are made."""
        by_text: dict[int, list[int]] = {}
        for word, count in zip(words.tolist(), counts.tolist()):
            turns = (self.tried[word] + np.arange(count)) % self.available[word]
            for text in self.order[self.places[self.first[word] + turns]].tolist():
                by_text.setdefault(text, []).append(word)
        self.tried[words] += counts
        texts = sorted(by_text, key=lambda text: self.tokens.lengths[text])
        for start in range(0, len(texts), 256):
            batch = texts[start : start + 256]
            plans = [self._plan(text, by_text[text]) for text in batch]
            requests = [(text, present) for text, (present, _) in zip(batch, plans)]
            outputs = self.explainer.outputs_for(self.tokens, requests)
            ends = np.cumsum([len(present) for present, _ in plans])
            values = []
            for (_, signs), of_text in zip(plans, np.split(outputs, ends[:-1])):
                first, second = (half[1:] - half[0] for half in np.split(of_text, 2))
                values.append(signs[:, None] * (first - second) / 2)
            tried = np.array([(word, text) for text in batch for word in by_text[text]])
            self.stats.add_values(tried[:, 0], np.concatenate(values), self.answers[tried[:, 1]])
            yield len(outputs)

    def _plan(self, text: int, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """A random set of the text's words and its complement, each also with one word flipped.

        The mean effect of a flip, over sets of uniformly drawn density, is the Shapley value (Owen,
        1972). The complement cancels two-way interactions. The signs say which flips add a word.
        """
        rows = self.rows[text]
        distinct, which = np.unique(rows, return_inverse=True)
        present = self.rng.random(len(distinct)) < self.rng.random()
        flips = rows == np.array([-2, *words])[:, None]
        sets = present[which] ^ flips
        return np.concatenate([sets, ~sets]), 1 - 2 * present[distinct.searchsorted(words)]
