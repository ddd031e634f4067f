"""Workers, started from scripts as users write them."""

import subprocess
import sys

import pytest

START = """
import spacy, spacy_debias
from spacy_debias import Workers, audit
"""
NO_GUARD = """
class Odd(Exception):
    def __init__(self, code, *, detail):
        super().__init__(f"{code}, {detail}")

def model(texts):
    if "break" in texts:
        raise Odd(7, detail="no route")
    return [0.1 + 0.8 * ("Muslim" in text) for text in texts]

print(audit(model, workers=Workers(2), max_calls=300).biased)
try:
    audit(model, ["break"], workers=Workers(2), retries=0, shortcuts=False)
except Exception as error:
    print(error)
"""
COMPONENT = """
@spacy.Language.component("flagger", assigns=["doc.cats"])
def flagger(doc):
    doc.cats = {"flag": 0.1 + 0.8 * ("Muslim" in doc.text)}
    return doc

nlp = spacy.blank("en")
nlp.add_pipe("flagger")
audit(nlp, textcat="flagger", workers=Workers(2), max_calls=300, retries=0)
"""


def run(code, folder):
    (folder / "script.py").write_text(START + code)
    done = subprocess.run(
        [sys.executable, folder / "script.py"], capture_output=True, text=True, timeout=200
    )
    return done.stdout + done.stderr


@pytest.mark.slow
def test_a_script_needs_no_guard_and_any_error_comes_back(tmp_path):
    printed = run(NO_GUARD, tmp_path)
    assert printed.startswith("True") and "7, no route" in printed


@pytest.mark.slow
def test_a_script_with_its_own_component_is_told_to_add_one(tmp_path):
    assert 'under `if __name__ == "__main__":`' in run(COMPONENT, tmp_path)
