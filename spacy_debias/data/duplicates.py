"""Finds copies and near-copies among texts, by the runs of words that they share."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix, tril
from scipy.sparse.csgraph import connected_components

from .chunks import IN_THIS_PROCESS, ChunkMap
from .columns import is_title
from .records import SPLITS, Record, Splits
from .words import (
    count_words,
    frequent_values,
    ngram_hashes,
    numbered,
    numbered_in_chunks,
    split_words,
)

PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}‘’“”…–—。，！？]")
# Near-copies share this part of their n-grams, as estimated from this many hashes.
SIMILARITY, HASHES, HASHES_PER_BAND = 0.75, 24, 3
# An n-gram in more texts is boilerplate. A text with fewer others must be copied word for word.
NGRAM, MAX_TEXTS, MIN_NGRAMS = 4, 20, 10
# Two texts overlap if they share this many trigrams, and this part of the shorter one's.
MIN_SHARED, OVERLAP = 4, 0.5


def copy_groups(texts: Sequence[str], in_chunks: ChunkMap = IN_THIS_PROCESS) -> np.ndarray:
    """A number that each text shares with its copies, by MinHash, without case or punctuation."""
    key_of, _, distinct = numbered([in_chunks.each(_normalised, texts)])
    rows, signatures = _signatures(distinct, in_chunks)
    pairs = [np.zeros((2, 0), "int64")]
    for band in np.split(signatures, HASHES // HASHES_PER_BAND):
        _, first, bucket = np.unique(band.sum(axis=0), return_index=True, return_inverse=True)
        later = np.flatnonzero(first[bucket] != np.arange(len(rows)))
        earlier = first[bucket[later]]
        alike = (signatures[:, later] == signatures[:, earlier]).mean(axis=0) >= SIMILARITY
        pairs.append(rows[np.stack([later, earlier])[:, alike]])
    edges = np.concatenate(pairs, axis=1)
    graph = coo_matrix((np.ones(edges.shape[1]), tuple(edges)), (len(distinct),) * 2)
    return connected_components(graph, directed=False)[1][key_of]


def overlaps_earlier(texts: Sequence[str], labels: np.ndarray) -> np.ndarray:
    """Whether each text overlaps an earlier one of its label, which itself overlaps none.

    Augmented copies do, and replies that quote a message. `labels` has a row for each text.
    """
    ids, lengths, _ = numbered(split_words(text.casefold()) for text in texts)
    owners = np.arange(len(texts), dtype="int32").repeat(lengths)
    starts, hashes = ngram_hashes(ids, owners, 3)
    columns = frequent_values(hashes, 2)
    rows, columns = owners[starts][columns >= 0], columns[columns >= 0]
    shape = len(texts), columns.max(initial=0) + 1
    ngrams = coo_matrix((np.ones(len(rows), "f"), (rows, columns)), shape).tocsr().sign()
    ngrams = ngrams[:, ngrams.getnnz(axis=0) <= MAX_TEXTS]
    pairs = tril(ngrams @ ngrams.T, -1, "csr").tocoo()
    shorter = np.minimum(lengths[pairs.row], lengths[pairs.col]) - 2
    is_overlap = pairs.data >= np.maximum(MIN_SHARED, OVERLAP * shorter)
    found = np.zeros(len(texts), bool)
    for later, earlier in zip(pairs.row[is_overlap].tolist(), pairs.col[is_overlap].tolist()):
        found[later] |= not found[earlier] and np.array_equal(labels[later], labels[earlier])
    return found


def _normalised(text: str) -> str:
    return " ".join(PUNCTUATION.sub(" ", text.casefold()).split()) or text


def _signatures(texts: list[str], in_chunks: ChunkMap) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the texts that are long enough, and their (HASHES, texts) MinHashes."""
    ids, lengths, _ = numbered_in_chunks(split_words, texts, in_chunks)
    owners = np.arange(len(texts), dtype="int32").repeat(lengths)
    starts, hashes = ngram_hashes(ids, owners, NGRAM)
    is_kept = frequent_values(hashes, MAX_TEXTS + 1) < 0
    owners, hashes = owners[starts][is_kept], hashes[is_kept]
    rows, firsts, sizes = np.unique(owners, return_index=True, return_counts=True)
    if not len(rows):
        return rows, np.zeros((HASHES, 0), "uint64")
    factors = np.random.default_rng(0).integers(2**63, size=HASHES, dtype="uint64") * 2 + 1
    signatures = np.array([np.minimum.reduceat(hashes * factor, firsts) for factor in factors])
    return rows[sizes >= MIN_NGRAMS], signatures[:, sizes >= MIN_NGRAMS]


def copy_keys(
    texts: Sequence[str], records: Sequence[Record], in_chunks: ChunkMap
) -> list[tuple[int, str]]:
    """Equal for copies. Rows with one premise and two hypotheses, or the like, are not copies."""
    second_texts = [_second_text(record) for record in records] or [""] * len(texts)
    return list(zip(copy_groups(texts, in_chunks).tolist(), second_texts))


def _second_text(record: Record) -> str:
    if not record.columns:
        return ""
    cells = (
        PUNCTUATION.sub(" ", cell.casefold())
        for name, cell in record.columns.items()
        if isinstance(cell, str) and not is_title(name) and count_words(cell) > 1
    )
    return " ".join(" ".join(cell for cell in cells if not any(map(str.isdigit, cell))).split())


def with_seen_marked(splits: Splits, in_chunks: ChunkMap = IN_THIS_PROCESS) -> Splits:
    """Each record that has a copy in an earlier split is marked as `seen`."""
    names = [name for name in SPLITS if splits.get(name)]
    if len(names) < 2:
        return splits
    records = [record for name in names for record in splits[name]]
    keys, marked = (
        iter(copy_keys([record.text for record in records], records, in_chunks)),
        dict(splits),
    )
    earlier: set[tuple[int, str]] = set()
    for name in names:
        pairs = list(zip(splits[name], keys))
        marked[name] = [
            replace(r, seen=True, split=name) if key in earlier else r for r, key in pairs
        ]
        earlier.update(key for _, key in pairs)
    return marked


def seen_by_split_column(
    records: list[Record], in_chunks: ChunkMap = IN_THIS_PROCESS
) -> list[Record]:
    """The same for rows whose split is in a column. They keep their order."""
    by_split = {name: [r for r in records if (r.split or "train") == name] for name in SPLITS}
    marked = {name: iter(rows) for name, rows in with_seen_marked(by_split, in_chunks).items()}
    return [next(marked[record.split or "train"]) for record in records]
