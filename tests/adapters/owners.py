"""Models of every kind, each with the calls by which its owner gets scores and decisions."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import spacy
import torch
import transformers
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from spacy.language import Language

from spacy_debias import find_mentions
from tests.helpers import BOW, TINY_BERT, classifier, pairs

TEXTS, LABELS = map(list, zip(*pairs("train", 200)))
SENTENCES = sorted({own for text in TEXTS for own in text.split(". ")})
# Nothing in these is corrected, once "SEP" is not taken for a name.
PLAIN = [
    *[text for text, found in zip(SENTENCES, find_mentions(SENTENCES)) if not found][::30],
    "The SOUP  was dreadful, wasn't it?",
    "great",
    "It was [SEP] fine, and [PAD] lovely. [SEP]",
    "The soup was lovely, and the table was dreadful. " * 12 + "It was excellent.",
]
# The networks read this many word pieces, which the last text exceeds.
POSITIONS = 40


class Owner(NamedTuple):
    """`scores` gives a row for each text, in the order of the model's labels."""

    model: Any
    scores: Any
    decisions: Any = None
    unsaved_because: str | None = None


def network(kind="bert", labels=3, **config):
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY_BERT)
    sizes = {
        "xlnet": {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16},
        "bart": dict.fromkeys(["d_model", "encoder_ffn_dim", "decoder_ffn_dim"], 16)
        | {"encoder_layers": 1, "decoder_layers": 1, "init_std": 0.5},
        "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2},
    }.get(kind, {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2})
    config = {"pad_token_id": 0, "eos_token_id": tokenizer.sep_token_id, **sizes, **config}
    if kind != "xlnet":
        # RoBERTa counts positions from just after its padding token.
        config["max_position_embeddings"] = POSITIONS + (kind == "roberta")
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), num_labels=labels, initializer_range=0.5, **config
    )
    tokenizer.padding_side = "left" if kind == "xlnet" else "right"
    return transformers.AutoModelForSequenceClassification.from_config(config).eval(), tokenizer


def pipeline_owner(model, tokenizer, unsaved_because=None, **options):
    cut = (
        {} if "max_length" in options or "xlnet" in str(type(model)) else {"max_length": POSITIONS}
    )
    own = transformers.pipeline(
        "text-classification", model, tokenizer=tokenizer, device="cpu", **options
    )

    def scores(texts, pipeline=own):
        rows = pipeline(texts, top_k=None, truncation=True, **cut)
        return [[one["score"] for one in sorted(row, key=lambda x: x["label"])] for row in rows]

    return Owner(own, scores, None, unsaved_because)


def transformer(kind="bert", config=None, **options):
    return lambda: pipeline_owner(*network(kind, **config or {}), **options)


def cut_from_the_left():
    model, tokenizer = network()
    tokenizer.truncation_side = "left"
    return pipeline_owner(model, tokenizer, truncation=True, max_length=POSITIONS)


def with_token_types():
    """As XLNet's tokenizer does, it gives the last piece a type of its own."""
    from tokenizers.processors import TemplateProcessing

    model, tokenizer = network()
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        single="$A:0 [SEP]:1", special_tokens=[("[SEP]", tokenizer.sep_token_id)]
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer,
        pad_token="[PAD]",
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
    )
    return pipeline_owner(model, tokenizer)


def half_precision():
    model, tokenizer = network()
    return pipeline_owner(model.to(torch.bfloat16), tokenizer)


def with_lora():
    from peft import LoraConfig, get_peft_model

    model, tokenizer = network()
    lora = LoraConfig(task_type="SEQ_CLS", target_modules=["value"], init_lora_weights=False)
    return pipeline_owner(get_peft_model(model, lora).eval(), tokenizer)


def with_an_added_adapter():
    from peft import LoraConfig

    model, tokenizer = network()
    model.add_adapter(LoraConfig(target_modules=["value"], init_lora_weights=False))
    return pipeline_owner(model.eval(), tokenizer)


class Cooled(transformers.BertForSequenceClassification):
    def forward(self, *inputs, **options):
        output = super().forward(*inputs, **options)
        output.logits = output.logits / 3
        return output


def network_subclass():
    model, tokenizer = network()
    model.__class__ = Cooled
    return pipeline_owner(model, tokenizer, "Cooled")


class Cleaning(transformers.TextClassificationPipeline):
    """It changes nothing in most texts, so no trial could show that it matters."""

    def preprocess(self, inputs, **options):
        return super().preprocess(inputs.replace("SOUP", "a bad start"), **options)


def scikit(final, labels=LABELS, around=lambda model: model):
    def make():
        model = around(make_pipeline(TfidfVectorizer(), final)).fit(TEXTS, labels)

        def scores(texts, model=model):
            if has_probabilities:
                found = model.predict_proba(texts)
                return np.array(found)[:, :, 1].T if isinstance(found, list) else found
            margins = model.decision_function(texts)
            return softmax(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins, axis=1)

        has_probabilities = hasattr(model, "predict_proba")
        has_pairs = getattr(final, "decision_function_shape", "") == "ovo"
        # A tie of votes between pairs is decided by `predict`.
        return Owner(model, None if has_pairs else scores, model.predict)

    return make


def thresholded(threshold, **options):
    return partial(FixedThresholdClassifier, threshold=threshold, **options)


def lengths(texts):
    return expit(np.array([len(text) % 7 - 2.5 for text in texts]))


def function(model, scores=None):
    return lambda: Owner(model, scores or model)


def two_columns(texts):
    return np.column_stack([1 - lengths(texts), lengths(texts)])


def overshooting(texts):
    """fastText adds 1e-5 to each probability."""
    return two_columns(texts).round() + 1e-5


def topics(texts):
    return [[0.9, 0.8] if "lovely" in text else [0.5, 0.5] for text in texts]


topics.multi_label = True


@Language.component("by_length")
def by_length(doc):
    doc.cats = dict(zip("ab", two_columns([doc.text])[0].tolist()))
    return doc


def spacy_owner(nlp):
    return Owner(nlp, lambda texts: [list(doc.cats.values()) for doc in nlp.pipe(texts)])


def spacy_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("by_length")
    return spacy_owner(nlp)


THREE, FIVE = ([len(text) % count for text in TEXTS] for count in (3, 5))


def svc_with_probabilities():
    """Its probabilities are fitted apart from its decisions, and contradict some of them."""
    labels = [label if i % 3 else "negative" for i, label in enumerate(LABELS)]
    model = make_pipeline(TfidfVectorizer(), SVC(probability=True, C=0.3, random_state=0))
    return Owner(model.fit(TEXTS, labels), None, model.predict)


def setfit_model(targets, head=None, **options):
    from sentence_transformers import SentenceTransformer
    from setfit import SetFitModel

    body = SentenceTransformer(TINY_BERT, device="cpu")
    model = SetFitModel(body, LogisticRegression() if head is None else head, **options)
    if targets is not None:
        model.fit(TEXTS, targets, num_epochs=1)
    return model


def setfit_owner():
    def make():
        model = setfit_model([int(own == "positive") for own in LABELS], labels=["bad", "good"])
        return Owner(model, lambda texts, own=model: own.predict_proba(texts, as_numpy=True))

    return make


OWNERS = {
    "hf bert": transformer(),
    "hf sigmoid": transformer(function_to_apply="sigmoid"),
    "hf multi-label": transformer(config={"problem_type": "multi_label_classification"}),
    "hf multi-label, softmax": transformer(
        config={"problem_type": "multi_label_classification"}, function_to_apply="softmax"
    ),
    "hf one label": transformer(config={"labels": 1}),
    "hf max_length": transformer(truncation=True, max_length=6),
    "hf no special tokens": transformer(add_special_tokens=False),
    "hf cut from the left": cut_from_the_left,
    "hf token types": with_token_types,
    "hf roberta": transformer("roberta"),
    "hf xlnet": transformer("xlnet"),
    "hf bart": transformer("bart"),
    "hf gpt2": transformer("gpt2", {"pad_token_id": None}),
    "hf bfloat16": half_precision,
    "hf lora": with_lora,
    "hf added adapter": with_an_added_adapter,
    "hf network subclass": network_subclass,
    "hf pipeline subclass": transformer(pipeline_class=Cleaning, unsaved_because="Cleaning"),
    "sklearn logistic": scikit(LogisticRegression()),
    "sklearn margins": scikit(LinearSVC()),
    "sklearn margins of three": scikit(LinearSVC(), THREE),
    "sklearn multi-label": scikit(OneVsRestClassifier(LogisticRegression()), np.eye(3)[THREE]),
    "sklearn fixed threshold": scikit(LogisticRegression(), around=thresholded(0.8)),
    "sklearn threshold in a step": scikit(thresholded(0.2)(LogisticRegression())),
    "sklearn threshold of the first label": scikit(
        LogisticRegression(), around=thresholded(0.8, pos_label="negative")
    ),
    "sklearn threshold on margins": scikit(LinearSVC(), around=thresholded(0.95)),
    "sklearn tuned threshold": scikit(
        LogisticRegression(),
        [int(label == "positive") for label in LABELS],
        partial(TunedThresholdClassifierCV, scoring="precision", cv=2),
    ),
    "sklearn threshold for each label": scikit(
        MultiOutputClassifier(thresholded(0.3)(LogisticRegression())), np.eye(3, dtype=int)[THREE]
    ),
    "sklearn ties at the threshold": scikit(KNeighborsClassifier(5), around=thresholded(0.2)),
    "sklearn pairs of three": scikit(SVC(decision_function_shape="ovo"), THREE),
    "sklearn pairs of five": scikit(SVC(decision_function_shape="ovo"), FIVE),
    "sklearn one against one": scikit(OneVsOneClassifier(LinearSVC()), FIVE),
    "sklearn probabilities of an SVC": svc_with_probabilities,
    "setfit": setfit_owner(),
    "function rows": function(two_columns),
    "function fastText": function(overshooting),
    "function multi-label": function(topics),
    "function lambda": function(lambda texts: two_columns(texts)),
    "function bfloat16": function(
        lambda texts: torch.tensor(two_columns(texts).round()).bfloat16(),
        lambda texts: two_columns(texts).round(),
    ),
    "spacy textcat": lambda: spacy_owner(classifier(BOW, n=48, epochs=1)),
    "spacy multi-label": lambda: spacy_owner(
        classifier(BOW | {"exclusive_classes": False}, "textcat_multilabel", n=48, epochs=1)
    ),
    "spacy component": spacy_component,
}


@cache
def owner_of(kind):
    return OWNERS[kind]()
