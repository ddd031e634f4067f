"""Which words follow the label so closely, with so little to back them, that they must go."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from .association import Association, LabelCounts
from .findings import Status
from .support import BACKED, WELL_BACKED
from .terms import Terms
from .word_index import incidence

# A word alone is a shortcut if it tells this share of the label, at these log-odds or more. In
# reviews, the strongest words that meaning misjudges ("money", "wait") tell under 3%.
GLARING_SHARE, GLARING_ODDS = 0.035, 2.0
# From this share the odds do not matter. Stop words need it, as they have little meaning to go by,
# and so does a family, as any topic's words add up to a few percent.
PLAIN_SHARE = 0.1
# A family is words of like meaning that push alike. Each needs these log-odds, and a count that
# chance gives this seldom; together they must pass the test that one word would.
KIN_ODDS, KIN_P, KIN_LIKENESS, MAX_KIN = 2.5, 0.01, 0.3, 500
# Members are picked for their skew, so the test counts each as chosen from this many words. The
# second figure keeps the product within a float.
KIN_CHOICES, MAX_CHOSEN = 1000, 50
# Chance leaves some members short of those log-odds. Less will do beside this many shortcuts.
JOINING_ODDS, MIN_RELATIVES = 1.5, 2
# A word that tells less than this, or has less log-odds, is not worth a person's look.
SUSPECT_SHARE, SUSPECT_ODDS = 0.01, 1.0
# A word that tells little is listed only if it is well short of being backed.
SUSPECT_BACKING = 1.0


@dataclass(frozen=True)
class Screen:
    """`association` is that of the terms, with each word apart from the phrases.

    `everywhere` counts a word inside phrases too.
    """

    terms: Terms
    labels: LabelCounts
    association: Association
    everywhere: Association

    @property
    def notable(self) -> np.ndarray:
        association = self.association
        return (
            association.is_significant(len(self.terms))
            & (association.share >= SUSPECT_SHARE)
            & (association.log_odds >= SUSPECT_ODDS)
        )

    def suspects(self, backing: np.ndarray) -> np.ndarray:
        """The rulings of a judge that is out of its depth. Only plain evidence is let off."""
        statuses = np.full(len(backing), Status.UNINFORMATIVE)
        content = ~self.terms.is_stop | (self.association.share >= GLARING_SHARE)
        statuses[self.notable & content] = Status.UNJUDGED
        statuses[backing >= WELL_BACKED] = Status.SUPPORTED
        return statuses

    def rule(self, backing: np.ndarray, vectors: np.ndarray, first: bool = False) -> np.ndarray:
        """A Ruling for each term, as far as counts and meaning can give one.

        At `first` a family backs some of its own members, so the rest need to tell less.
        """
        association, content, unbacked = self.association, ~self.terms.is_stop, backing < BACKED
        sharp = (
            content & (association.share >= GLARING_SHARE) & (association.log_odds >= GLARING_ODDS)
        )
        # What phrases leave of a stop word may be skewed, though the word is not.
        plain = (association.share >= PLAIN_SHARE) & (
            content | (self.everywhere.share >= PLAIN_SHARE)
        )
        glaring = self.notable & unbacked & (sharp | plain)
        kin = content & unbacked & (association.p < KIN_P) & (association.log_odds >= KIN_ODDS)
        statuses = np.full(len(backing), Status.UNINFORMATIVE)
        statuses[~unbacked] = Status.SUPPORTED
        statuses[self.notable & content & (backing < SUSPECT_BACKING)] = Status.WEAK
        # The family of a word that tells nearly all would pass on that word's strength alone.
        least = GLARING_SHARE if first else PLAIN_SHARE
        statuses[self._kindred(kin & (association.share < PLAIN_SHARE), vectors, least)] = (
            Status.CLUSTER
        )
        statuses[glaring] = Status.STRONG
        sure = glaring | (statuses == Status.CLUSTER)
        near = (
            content
            & unbacked
            & ~sure
            & (association.p < KIN_P)
            & (association.log_odds >= JOINING_ODDS)
        )
        relatives = self._are_related(np.flatnonzero(near), np.flatnonzero(sure), vectors)
        statuses[np.flatnonzero(near)[relatives.sum(axis=1) >= MIN_RELATIVES]] = Status.CLUSTER
        return statuses

    def _are_related(self, some: np.ndarray, others: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        profile = self.association.profile
        are_alike = vectors[some] @ vectors[others].T >= KIN_LIKENESS
        return are_alike & (profile[some] @ profile[others].T > 0)

    def _kindred(self, possible: np.ndarray, vectors: np.ndarray, least: float) -> np.ndarray:
        at = np.flatnonzero(possible)
        at = at[np.argsort(-self.association.share[at], kind="stable")[:MAX_KIN]]
        if not len(at):
            return at
        count, family = connected_components(self._are_related(at, at, vectors))
        members = incidence(np.arange(len(at)), family, (len(at), count))
        pooled = self.labels.association((self.terms.apart[:, at] @ members).sign())
        choices = float(KIN_CHOICES) ** np.minimum(np.bincount(family), MAX_CHOSEN)
        clear = pooled.is_significant(len(self.terms) * choices)
        return at[(clear & (pooled.share >= least))[family]]
