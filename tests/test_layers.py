import re

from tests.helpers import ROOT

LAYERS = [
    "corpus",
    "models",
    "attribution",
    "lexicon",
    "pipeline",
    "evaluation",
    "report",
    "workflow",
    "cli",
]


def test_imports_point_one_way():
    upward = [
        (path.name, target)
        for level, layer in enumerate(LAYERS)
        for path in (ROOT / "spacy_debias" / layer).glob("*.py")
        for target in re.findall(r"from \.\.(\w+)", path.read_text("utf8"))
        if target in LAYERS[level + 1 :]
    ]
    assert upward == [("extensions.py", "report")]
