"""Gives each word and phrase a Status, from its association with the label and its support."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from .dataset import ShortcutData
from .findings import Status
from .terms import Terms
from .word_index import incidence

# Clusters are formed among this many words, those with the largest share.
MAX_CLUSTERED = 500
# Members are picked for their association, so Bonferroni's correction counts each as one of this
# many words. Counting at most the second number of members keeps the product within a float.
CHOICES_PER_MEMBER, MAX_MEMBERS = 1000, 50


class WordRules:
    """In the methods, `z` is each term's support and `vectors` are the terms' unit vectors."""

    def __init__(self, terms: Terms, data: ShortcutData) -> None:
        self.terms, self.labels, self.thresholds = terms, data.label_counts, data.thresholds
        # A word is judged by its uses outside phrases.
        self.association = self.labels.association(terms.outside_phrases)
        # A stop word's other uses may follow the label just because phrases took the rest.
        overall = self.labels.association(terms.doc_term_matrix).share
        self.can_dominate = ~terms.is_stop | (overall >= self.thresholds.dominant_share)
        self.notable = self.association.is_notable(self.thresholds)

    def suspects_only(self, z: np.ndarray) -> np.ndarray:
        """The statuses for a task in which nothing can be sure."""
        statuses = np.full(len(z), Status.UNINFORMATIVE)
        found, limits = self.association, self.thresholds
        dominant = (found.share >= limits.dominant_share) & (
            found.log_odds >= limits.cluster_log_odds
        )
        sharp = ~self.terms.is_stop & (found.log_odds >= limits.joining_log_odds)
        statuses[self.notable & (sharp | dominant)] = Status.UNJUDGED
        statuses[z >= self.thresholds.well_supported_z] = Status.SUPPORTED
        return statuses

    def statuses(self, z: np.ndarray, vectors: np.ndarray, first_pass: bool = False) -> np.ndarray:
        """A Status for each term.

        In the `first_pass`, support was fitted with the shortcuts still in, so some members of a
        cluster pass for supported. The remaining members then need a smaller share together.
        """
        limits, share, log_odds = self.thresholds, self.association.share, self.association.log_odds
        content, unsupported = ~self.terms.is_stop, z < limits.supported_z
        sharp = content & (share >= limits.strong_share) & (log_odds >= limits.strong_log_odds)
        dominant = self.can_dominate & (share >= limits.dominant_share)
        strong = self.notable & unsupported & (sharp | dominant)
        statuses = np.where(unsupported, Status.UNINFORMATIVE, Status.SUPPORTED)  # type: ignore[call-overload]
        statuses[self.notable & content & unsupported] = Status.WEAK

        eligible = content & unsupported & (self.association.p < limits.cluster_p)
        # A cluster around a dominant word would pass on that word's strength alone.
        members = eligible & (log_odds >= limits.cluster_log_odds) & (share < limits.dominant_share)
        least = limits.strong_share if first_pass else limits.dominant_share
        statuses[self._in_clusters(members, vectors, least)] = Status.CLUSTER
        statuses[strong] = Status.STRONG
        sure = strong | (statuses == Status.CLUSTER)
        near = np.flatnonzero(eligible & ~sure & (log_odds >= limits.joining_log_odds))
        has_two_alike = self._are_alike(near, np.flatnonzero(sure), vectors).sum(axis=1) >= 2
        statuses[near[has_two_alike]] = Status.CLUSTER
        return statuses

    def _are_alike(self, some: np.ndarray, others: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(some, others) booleans: similar in meaning, and pointing to the same label."""
        direction = self.association.direction
        similar = vectors[some] @ vectors[others].T >= self.thresholds.cluster_cosine
        return similar & (direction[some] @ direction[others].T > 0)

    def _in_clusters(self, members: np.ndarray, vectors: np.ndarray, least: float) -> np.ndarray:
        """The indices of the terms whose cluster, taken as one term, has at least this share."""
        at = np.flatnonzero(members)
        at = at[np.argsort(-self.association.share[at], kind="stable")[:MAX_CLUSTERED]]
        if not len(at):
            return at
        count, cluster = connected_components(self._are_alike(at, at, vectors))
        membership = incidence(np.arange(len(at)), cluster, (len(at), count))
        pooled = self.labels.association((self.terms.outside_phrases[:, at] @ membership).sign())
        choices = float(CHOICES_PER_MEMBER) ** np.minimum(np.bincount(cluster), MAX_MEMBERS)
        significant = pooled.p < self.thresholds.alpha / (len(self.terms) * choices)
        return at[(significant & (pooled.share >= least))[cluster]]
