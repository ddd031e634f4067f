"""What a program written against an earlier release may use."""

import inspect
import sys

import pytest
import spacy
import typer

import spacy_debias
from spacy_debias.cli import app
from tests.helpers import clone, examples

READING = "text-column encoding sheet code gpu-id overwrite output"
JUDGING = f"{READING} label-column group-column terms positive-label"
FLAGS = {
    "fit": f"""{JUDGING} dev test method compare backbone encoder vectors lang base
        textcat seed set scope
        categories never-correct budget max-explained n-process scheduler title convert-only""",
    "audit": f"{JUDGING} min max categories vectors textcat budget max-explained",
    "evaluate": JUDGING,
    "predict": f"{READING} explain textcat n-process",
    "explain": "html textcat code gpu-id overwrite",
    "retrain": "words output code gpu-id",
    "sweep": "proportions code gpu-id",
    "package": "output name version code overwrite",
    "data": "source overwrite",
    "step": "code n-process gpu-id",
}
SETTINGS = {
    "stereotype_detector": (
        "textcat selection proportion min_count scope categories protect vectors engine budget "
        "pairs max_explained"
    ),
    "debiased_textcat": (
        "method detector model stereotype_model sigma alpha warm_start strength placeholders "
        "word_dropout scorer"
    ),
}


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    known = {flag for p in typer.main.get_command(app).commands[command].params for flag in p.opts}
    assert {f"--{flag}" for flag in FLAGS[command].split()} <= known


@pytest.mark.parametrize("factory", SETTINGS)
def test_config_keys(factory):
    assert set(SETTINGS[factory].split()) <= set(
        spacy.blank("en").get_factory_meta(factory).default_config
    )


def test_exports_and_their_arguments():
    assert all(getattr(spacy_debias, name) for name in spacy_debias.__all__)
    assert {"DebiasError", "DebiasedTextcat", "Stereotype", "StereotypeDetector"} <= set(
        spacy_debias.__all__
    )
    assert (
        list(inspect.signature(spacy_debias.debias).parameters)[:8]
        == "nlp train dev method textcat scope overrides seed".split()
    )
    assert list(inspect.signature(spacy_debias.calibrate).parameters)[:2] == ["pipe", "examples"]


def test_sigma_is_still_an_attribute_and_calibrate_returns_its_search(invariant):
    nlp = clone(invariant)
    pipe = nlp.get_pipe("debiased_textcat")
    sigma, macro_f1, curve, _ = spacy_debias.calibrate(pipe, examples(nlp, "dev"))
    assert (pipe.sigma, macro_f1) == (sigma, max(curve))
    pipe.sigma = 1.5
    assert clone(nlp).get_pipe("debiased_textcat").sigma == 1.5


def test_the_package_installs_no_import_hook():
    assert [hook for hook in sys.meta_path if hook.__module__.startswith("spacy_debias")] == []
