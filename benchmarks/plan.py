"""Which comparisons there are: the data sets, backbones, seeds and methods."""

# By their number of words, smallest first.
PAPER_SETS = ("twitter", "arc", "scierc", "parties", "hyperpartisan", "amazon")
BIAS_SETS = ("stormfront", "planted", "edos", "imdb")
MAIN_METHODS = ("baseline", "prior", "corsair", "ips", "paper", "no_stereotype_term", "invariant")
# Any other backbone of `fit`, set or contender can be named on the command line.
COVERED = {
    "textcnn": BIAS_SETS + PAPER_SETS,
    "hybrid": ("stormfront",),
    "textrcnn": PAPER_SETS,
    "roberta": PAPER_SETS[:4],
}
SEEDS = (0, 1, 2)
# The sets on which the paper's other ways of choosing words are compared.
SMALL_SETS = PAPER_SETS[:3]


def seeds_for(backbone: str, dataset: str) -> tuple[int, ...]:
    """Three where a run takes minutes."""
    is_slow = backbone == "textrcnn" or (backbone == "roberta" and dataset not in SMALL_SETS)
    return SEEDS[:1] if is_slow else SEEDS


def planned(backbone: str, dataset: str) -> tuple[str, ...]:
    if backbone == "hybrid":
        return ("invariant",)
    if dataset in ("stormfront", "planted"):
        return (*MAIN_METHODS, "jtt", "masking")
    if dataset in BIAS_SETS:
        return ("baseline", "prior", "invariant")
    if backbone == "textcnn" and dataset in SMALL_SETS:
        return (*MAIN_METHODS, "keyword", "imbword")
    return MAIN_METHODS
