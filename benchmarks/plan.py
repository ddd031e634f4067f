"""Which comparisons there are: the data sets, backbones, seeds and methods."""

from collections.abc import Iterator

# Smallest first.
PAPER_SETS = ("twitter", "arc", "scierc", "parties", "hyperpartisan", "amazon")
BIAS_SETS = ("stormfront", "planted", "edos", "imdb")
USES_IDENTITY_TERMS = ("stormfront", "edos")
SHARED = ("baseline", "prior", "corsair", "invariant", "paper", "no_stereotype_term")
PAPER_METHODS = (*SHARED, "keyword", "imbword", "ips", "longer", "balanced")
BIAS_METHODS = (*SHARED, "ips", "jtt", "masking")
MAIN_METHODS = ("baseline", "prior", "ips", "corsair", "paper", "invariant")
# These run on a sample of each set. trial.py has the sizes.
SAMPLED = ("textrcnn_small", "minilm_frozen")
# Any backbone of `fit` can be named too, with --backbones and --datasets.
COVERED = {
    "textcnn": BIAS_SETS + PAPER_SETS,
    "hybrid": ("stormfront",),
    **dict.fromkeys(SAMPLED, PAPER_SETS),
}
SEEDS = (0, 1, 2)
# The paper's Figure 3: methods and their proportions of stereotype words. Plain `paper` is 5%.
SWEEP = {f"paper@{step / 20:g}": step / 20 for step in range(2, 21)}


def planned(backbone: str, dataset: str, seed: int) -> Iterator[str]:
    if backbone != "textcnn":
        yield from ["invariant"] if backbone == "hybrid" else MAIN_METHODS
        return
    yield from BIAS_METHODS if dataset in BIAS_SETS else PAPER_METHODS
    if dataset in PAPER_SETS:
        yield "spacy_default"
    if (backbone, dataset, seed) == ("textcnn", "hyperpartisan", 0):
        yield from SWEEP
