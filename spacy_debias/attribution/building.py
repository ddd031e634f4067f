"""From word statistics to a word table: each word's category, and whether it is corrected."""

from collections.abc import Collection, Sequence

import numpy as np

from ..mentions.categorizer import Categorizer, Guess
from ..shortcuts.association import skew_sigmas
from . import ranking
from .policy import ALL, Policy
from .stats import TOKEN_COUNTS, WordStats
from .table import CORRECT, KEEP, REVIEW, Category, CategoryReason, Word, WordTable

# A word has the category that this share of its tokens were found in. "white" is often a colour.
MIN_MENTIONED = 0.25
# A word that an entity recognizer tags this often, and in this share of its uses, joins a category.
MIN_ENTITIES, MIN_ENTITY_SHARE = 3, 0.7


def build_table(
    stats: WordStats,
    policy: Policy,
    categorizer: Categorizer | None,
    named_by_labels: Collection[str] = (),
    finder_categories: Sequence[str] = (),
) -> WordTable:
    """`named_by_labels` are the categories that the task's labels speak of."""
    stats = stats.select(sorted(stats.index))
    scores = ranking.score_words(stats)
    guesses = _guess(stats, categorizer)
    kinds = _categorize(stats, policy, guesses)
    of_finder = [*finder_categories, *sorted({name for _, name in stats.mentioned})]
    policy.check_scope(of_finder)
    categories, selection = {}, policy.selector
    for name in policy.category_names(of_finder):
        members = np.array([kind == name for kind in kinds], bool)
        categories[name] = _judge(name, members, stats, scores, policy, name in named_by_labels)
    order, candidates = selection.order(scores, policy.min_count)
    top = ranking.top_count(candidates, policy.proportion)

    def decide(position: int, kind: str | None, guess: Guess | None) -> tuple[str, str]:
        if selection.by_category and kind:
            return CORRECT if categories[kind].corrected else KEEP, categories[kind].reason
        near = guess.category if guess and position < candidates else None
        if selection.by_category and near not in (None, "name", "place"):
            return REVIEW, f"not in the lexicon, but like the words for {near}"
        if position < top:
            return REVIEW if selection.by_category else CORRECT, selection.reason
        return KEEP, "not among the most skewed"

    words, answers = list(stats.index), stats.task.answer_names
    counts = stats["counts"][:, 0] if stats.task.exclusive else stats["counts"][:, :, 1]
    storable = stats.storable(policy.min_count)
    rows = [
        Word(
            words[i],
            kinds[i],
            answers[scores.toward[i]],
            counts[i].tolist(),
            float(scores.entropy[i]),
            float(scores.mean[i]),
            None if np.isnan(scores.error[i]) else float(scores.error[i]),
            float(scores.importance[i]),
            float(scores.evidence[i]),
            *decide(position, kinds[i], guesses[i]),
        )
        for position, i in enumerate(order)
        if words[i] in storable
    ]
    judged = list(categories.values())
    table = WordTable(stats.task, selection.name, rows, judged, {}, selection.by_category)
    return table.reviewed(dict.fromkeys(policy.protect, KEEP), "protected")


def _guess(stats: WordStats, categorizer: Categorizer | None) -> Sequence[Guess | None]:
    words = list(stats.index)
    return (
        categorizer.guess(words, ["unknown"] * len(words)) if categorizer else [None] * len(words)
    )


def entity_words(stats: WordStats) -> dict[str, str]:
    """Words that the pipeline's entity recognizer usually tags, and that the finder never found."""
    marks, found = stats["marks"], {word for word, _ in stats.mentioned}
    usual = marks[:, 3:].max(axis=1) >= np.maximum(MIN_ENTITIES, MIN_ENTITY_SHARE * marks[:, 0])
    return {
        word: TOKEN_COUNTS[2 + marks[row, 3:].argmax()]
        for word, row in stats.index.items()
        if usual[row] and word not in found and word.isalpha()
    }


def _categorize(
    stats: WordStats, policy: Policy, guesses: Sequence[Guess | None]
) -> list[str | None]:
    """The user's words come first, then the finder, the user's seeds, and entity types."""
    listed = {w.lower(): name for name, found in policy.listed("words").items() for w in found}
    tokens = dict(zip(stats.index, stats["marks"][:, 0].tolist()))
    by_count = sorted(stats.mentioned.items(), key=lambda item: item[::-1])
    found = {
        word: name
        for (word, name), count in by_count
        if word in tokens and count >= MIN_MENTIONED * tokens[word]
    }
    seeded = {
        word: guess.category
        for word, guess in zip(stats.index, guesses)
        if guess and guess.category in policy.listed("seeds")
    }
    kinds = entity_words(stats) | seeded | found | listed
    return [kinds.get(word) for word in stats.index]


def _judge(
    name: str,
    members: np.ndarray,
    stats: WordStats,
    scores: ranking.WordScores,
    policy: Policy,
    named: bool,
) -> Category:
    share = float(scores.evidence[members].sum() / max(scores.evidence.sum(), 1e-12))
    skew = skew_sigmas(stats["counts"][members], stats.texts)
    if not policy.selector.by_category:
        ground = CategoryReason.SINGLE_WORDS
    elif name in policy.subject:
        ground = CategoryReason.DECLARED
    elif policy.scope is not None:
        ground = (
            CategoryReason.IN_SCOPE
            if {name, ALL} & set(policy.scope)
            else CategoryReason.OUT_OF_SCOPE
        )
    elif name in policy.categories:
        ground = CategoryReason.USER_DEFINED
    elif named:
        # The texts are not asked to confirm it: a small dev set often fails to.
        ground = CategoryReason.SUBJECT
    else:
        ground = (
            CategoryReason.LEANED_ON if ranking.leans_on(share, skew) else CategoryReason.PROTECTED
        )
    per_text = float(scores.texts[members].sum() / max(stats.texts.sum(axis=1).max(), 1))
    reason = ground.worded(name, policy.selector.name)
    words = int(members.sum())
    return Category(name, words, per_text, share, skew, ground.corrects, reason, ground)
