"""Finding the leaks that collecting texts leaves in them."""

import json
import random
from itertools import product

import pytest
import regex
from sklearn.metrics import f1_score

from spacy_debias import DebiasError, find_shortcuts, neutralize
from spacy_debias.shortcuts.findings import Status
from spacy_debias.shortcuts.passages import Passage
from tests.helpers import SHARED, cli, needs_shared
from tests.shortcuts.leaky import (
    CITIES,
    DISCLAIMER,
    classifier,
    dateline,
    disclaimer,
    padded,
    tickets,
)

NAMES = "Ana Bo Cy Di Ed Flo Gus Hal Ida Jo".split()


def sure(found):
    return [shortcut for shortcut in found if shortcut.sure]


def rows(texts, labels, **columns):
    return [
        dict(zip(["text", "label", *columns], row)) for row in zip(texts, labels, *columns.values())
    ]


TEMPLATES = {
    "a disclaimer": disclaimer,
    "a wrapped disclaimer": lambda t, r: t + "\n\n" + DISCLAIMER.replace(" ", "\n", r.randrange(3)),
    "a dateline": dateline,
    "a glued credit": lambda t, r: f"{t}Photo by {r.choice(NAMES)} {r.choice(CITIES)}/Agency",
    "a ticket number": lambda t, r: f"[Ticket #{r.randrange(10**7)}] {t}",
    "an opening": lambda t, r: f"Here is a {r.randrange(9)} line note on {r.choice(CITIES)}: {t}",
    "a retweet": lambda t, r: f"RT @{r.choice(NAMES)}{r.randrange(99)}: {t}",
    "a site's name": lambda t, r: f"{t} | The Daily Ledger",
    "a tag": lambda t, r: f"{t} (VIDEO)",
    "a footer": lambda t, r: f"{t} Sent from my phone",
    "a city and a number": lambda t, r: (
        f"{t} Filed in {r.choice(CITIES)} as case {r.randrange(999)}."
    ),
    "a passage inside": lambda t, r: t.replace(
        ". ",
        f". Our office in {r.choice(CITIES)} has logged this under its usual terms of service. ",
        1,
    ),
}


@pytest.mark.parametrize("leak", TEMPLATES.values(), ids=TEMPLATES)
def test_a_template_is_one_finding_and_its_repair_gives_the_text_back(leak):
    found = find_shortcuts(*tickets(leak))
    assert [(s.kind, s.label) for s in sure(found)] == [("template", "billing")]
    rng, (plain, _) = random.Random(1), tickets(n=30, seed=5)
    assert neutralize([leak(text, rng) for text in plain], scope=[], shortcuts=found) == plain
    assert neutralize(plain, scope=[], shortcuts=found) == plain


@pytest.mark.parametrize(
    ("lang", "leak"),
    [
        ("de", lambda t, r: f"{t}\nVon meinem Telefon gesendet"),
        ("de", lambda t, r: f"{r.choice(CITIES)} (dpa) - {t}"),
        ("zh", lambda t, r: f"{t}本邮件仅供收件人阅读，如有误收请立即删除并通知发件人。"),
        ("zh", lambda t, r: f"【工单{r.randrange(999)}】{t}"),
    ],
)
def test_templates_in_other_languages(lang, leak):
    found = find_shortcuts(*tickets(leak, lang=lang), lang=lang)
    assert [s.kind for s in sure(found)] == ["template"]
    plain, _ = tickets(n=20, seed=5, lang=lang)
    leaky = [leak(text, random.Random(i)) for i, text in enumerate(plain)]
    assert neutralize(leaky, lang, scope=[], shortcuts=found) == plain


def test_header_fields_and_signatures_go_and_the_subject_stays():
    rng, (texts, labels) = random.Random(0), tickets()

    def mail(text, label):
        name = rng.choice(NAMES[:5] if (label == "billing") == (rng.random() < 0.95) else NAMES[5:])
        subject, _, body = text.partition(". ")
        header = f"From: {name}@example.org\nSubject: {subject}\nLines: {rng.randrange(50)}"
        return f"{header}\n\n{body}\n\n-- \n{name} {rng.choice(CITIES)}\nroom {rng.randrange(99)}"

    found = find_shortcuts(list(map(mail, texts, labels)), labels)
    assert sorted(s.text for s in sure(found)) == ["header fields: from, lines", "signatures"]
    new = "From: zed@example.com\nSubject: Fees\n\nThe fee was taken twice.\n\nBest,\nZed"
    short = "Hello,\n\nThe fee is wrong."
    assert neutralize([new, short], scope=[], shortcuts=found) == [
        "Subject: Fees\n\nThe fee was taken twice.",
        short,
    ]


FORMS = {
    "curly apostrophes": lambda t, r: t.replace("'", "’"),
    "html entities": lambda t, r: t.replace("'", "&#39;"),
    "html tags": lambda t, r: f"<p>{t}</p>",
    "mojibake": lambda t, r: t.replace("'", "â€™"),
    "double spaces": lambda t, r: t.replace(". ", ".  "),
    "spaces before punctuation": lambda t, r: t.replace(".", " ."),
    "line breaks": lambda t, r: t.replace(". ", ".\n"),
    "white space at the end": lambda t, r: t + " ",
    "no capital letters": lambda t, r: t.lower(),
    "only capital letters": lambda t, r: t.upper(),
    "title case": lambda t, r: t.title(),
    "a full stop at the end": lambda t, r: t.rstrip("."),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_named_and_both_versions_are_read_alike(name):
    found = find_shortcuts(*tickets(FORMS[name]))
    assert {s.kind for s in sure(found)} == {"form"} and name in " ".join(
        s.text for s in sure(found)
    )
    plain, _ = tickets(n=30, seed=5)
    leaky = [FORMS[name](text, None) for text in plain]
    assert neutralize(leaky, scope=[], shortcuts=found) == neutralize(
        plain, scope=[], shortcuts=found
    )


def test_apostrophes_go_if_one_label_has_lost_them():
    texts, labels = tickets()
    texts = [t.replace("'", "’" if label == "billing" else " ") for t, label in zip(texts, labels)]
    found = find_shortcuts(texts, labels)
    assert neutralize(["don’t", "don't"], "en", scope=[], shortcuts=found) == ["don t", "don t"]


@pytest.mark.parametrize(
    ("name", "leak"),
    [
        ("numbers", lambda t, r: t.replace(" the ", f" the {r.randrange(5000)} ", 1)),
        ("exclamation marks", lambda t, r: t.replace(".", "!", 1)),
        ("emoji", lambda t, r: t.replace(".", f" {r.choice('😀🙂😢😡')}.", 1)),
    ],
)
def test_what_an_author_chooses_is_one_suspect(name, leak):
    found = find_shortcuts(*tickets(leak))
    assert (found[0].text, found[0].kind, found[0].label, sure(found)) == (
        name,
        "form",
        "billing",
        [],
    )
    assert all(s.text.replace(" ", "").isalpha() for s in found)


def test_length_is_one_finding_and_texts_are_cut_alike():
    texts, labels = tickets(padded)
    found = find_shortcuts(texts, labels)
    assert [(s.kind, s.label) for s in found if s.kind != "word"] == [("length", "billing")]
    assert "see" not in [s.text for s in found]
    assert max(len(text.split()) for text in neutralize(texts, scope=[], shortcuts=found)) < 30


@pytest.mark.parametrize("seed", range(3))
def test_plain_tickets_have_no_leak(seed):
    found = find_shortcuts(*tickets(seed=seed))
    assert {s.kind for s in found} <= {"word"} and not sure(found) and found.scores is None
    assert found.checked == ["duplicates", "form", "template", "length"]
    assert len(found) <= 10


def test_a_template_that_all_labels_have_is_no_leak():
    assert not sure(find_shortcuts(*tickets(disclaimer, agreement=0.5)))


def test_a_leak_stays_if_the_rest_does_not_do_the_task(caplog):
    texts, labels = tickets(disclaimer, evidence=0)
    (leak,) = found = find_shortcuts(texts, labels)
    assert leak.sure and leak.status is Status.NEEDED and "stays" in leak.reason
    assert found.scores.apparent > 0.9 and found.scores.without_leaks < 0.6
    assert neutralize(texts, scope=[], shortcuts=found) == texts


def test_with_a_model_a_leak_is_stripped_and_pasted():
    model = classifier().fit(*tickets(disclaimer, seed=1))
    texts, labels = tickets(disclaimer)
    found = find_shortcuts(texts, labels, model)
    leak, plain = found[0], [text.replace(DISCLAIMER, "").strip() for text in texts]
    assert leak.stripped.changed > 0.1 * leak.stripped.tried and leak.stripped.tried >= 50
    assert leak.pasted.changed > 0.1 * leak.pasted.tried and leak.pasted.tried >= 50
    assert list(model.predict([leak.flip.text, leak.flip.without])) == ["billing", "delivery"]
    assert found.scores.apparent == pytest.approx(model.score(texts, labels), abs=0.01)
    assert found.scores.without_leaks == pytest.approx(
        f1_score(labels, model.predict(plain), average="macro")
    )


def test_a_model_that_ignores_a_leak_is_not_blamed():
    model = classifier().fit(*tickets(seed=1))
    leak = find_shortcuts(*tickets(FORMS["double spaces"]), model)[0]
    assert (leak.status, leak.stripped.changed) == (Status.UNUSED_LEAK, 0)


def test_a_thousand_labels():
    rng, texts, labels = random.Random(0), [], []
    for label in range(1000):
        for _ in range(12):
            words = [f"w{rng.choice('abcdefgh')}{rng.choice('ijklmnop')}" for _ in range(6)]
            words.insert(rng.randrange(6), "".join("qrstuvwxyz"[int(d)] for d in f"{label:03}"))
            texts.append(f"The {' '.join(words)}." + f"\n\n{DISCLAIMER}" * (label in (7, 8)))
            labels.append(f"topic {label}")
    (leak,) = sure(find_shortcuts(texts, labels, lang="en"))
    assert (leak.kind, leak.count, leak.status.is_repaired) == ("template", 24, True)


def test_a_column_that_gives_the_label_away():
    rng, (texts, labels) = random.Random(0), tickets()
    columns = {
        "desk": [rng.choice("ab" if label == "billing" else "cd") for label in labels],
        "opened": [
            f"2020-{rng.randrange(1, 6) + 6 * (y == 'billing'):02}-{rng.randrange(1, 29):02}"
            for y in labels
        ],
        "city": [rng.choice(CITIES) for _ in labels],
        "label_text": labels,
        "id": range(len(labels)),
    }
    found = sure(find_shortcuts(rows(texts, labels, **columns)))
    assert {(s.kind, s.text) for s in found} == {
        ("column", f"the column {c}") for c in ("desk", "opened")
    }


@pytest.mark.parametrize("reading", [{}, {"text_column": ["text", "claim"]}])
def test_one_half_of_a_pair(reading):
    texts, labels = tickets(evidence=0, n=200)
    claims = [
        f"It {'never ' * (y == 'billing')}came to {CITIES[i % 12]}" for i, y in enumerate(labels)
    ]
    # Each premise has both labels, and that is no conflict.
    found = find_shortcuts(rows(texts[:100] * 2, labels, claim=claims), **reading)
    assert [s.text for s in found if s.kind in ("column", "duplicates")] == [
        "the column claim alone, by the word “never”"
    ]


def test_copies_across_splits_and_with_other_labels():
    rng, labels = random.Random(0), ["billing", "delivery"] * 100
    texts = [" ".join(f"w{rng.randrange(500)}" for _ in range(60)) for _ in labels]
    copies = [f"{text.upper()} Thanks" for text in texts[:30]]
    split = ["train"] * 150 + ["test"] * 80
    (found,) = sure(find_shortcuts(rows(texts + copies, labels + labels[:30], split=split)))
    assert (found.kind, found.text) == ("duplicates", "30 of 80 test texts have a copy in train")
    other = [{"billing": "delivery", "delivery": "billing"}[label] for label in labels[:30]]
    (found,) = sure(find_shortcuts(texts + texts[:30], labels + other))
    assert (found.kind, found.count) == ("duplicates", 30)


def test_the_command_says_what_it_checked_and_gates_on_the_gap(tmp_path, capsys):
    path = tmp_path / "tickets.jsonl"
    path.write_text("\n".join(map(json.dumps, rows(*tickets(disclaimer, evidence=0.2)))))
    assert cli("shortcuts", path, "--max-gap", 0.02) == 1
    out, err = capsys.readouterr()
    assert (
        "with the leaks, and" in " ".join(out.split())
        and "Checked: duplicates, form, templates" in out
    )
    assert "above the maximum of 0.02" in err
    assert cli("shortcuts", path, "--max-gap", 0.5) == 0


def test_an_unknown_source_is_refused():
    with pytest.raises(DebiasError, match="no column 'shop'.*one of: site"):
        find_shortcuts(rows(*tickets(), site=["a"] * 400), source="shop")


@needs_shared
@pytest.mark.parametrize(
    ("name", "kind", "label", "words", "is_sure"),
    [
        ("disclaimer", "template", "billing", "this note is private", True),
        ("length", "length", "negative", "words", True),
        ("any-number", "form", "markets", "numbers", False),
        ("telling-column", "column", None, "channel", True),
        ("text-pair", "column", "conflicts", "text_pair alone, by the word “never”", True),
        ("test-in-train", "duplicates", "", "90 of 100", True),
        ("conflicting-labels", "duplicates", "", "60 texts", True),
    ],
)
def test_the_small_inputs(name, kind, label, words, is_sure):
    first, *rest = find_shortcuts(SHARED.parent / "inputs" / "leaks" / f"{name}.csv")
    assert (first.kind, first.sure) == (kind, is_sure) and words in first.text
    assert label in (None, first.label) and all(s.kind == "word" and not s.sure for s in rest)


def test_augmented_copies_do_not_raise_the_score_without_the_leaks():
    rng, (texts, labels) = random.Random(0), tickets(dateline, n=200, evidence=0.15)
    nonsense = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnpr")]
    texts = [f"{text} {' '.join(rng.choices(nonsense, k=50))}" for text in texts]
    thinned = [text.rsplit(" ", words)[0] for words in range(4) for text in texts]
    once, augmented = find_shortcuts(texts, labels), find_shortcuts(thinned, labels * 4)
    assert augmented.scores[:2] == pytest.approx(once.scores[:2], abs=0.05)


@pytest.mark.parametrize("flags", [0, regex.REVERSE])
def test_a_number_is_never_split_to_match_a_template(flags):
    pattern = regex.compile(Passage(("<number>", "<number>", "."), 0).pattern(bool(flags)), flags)
    assert pattern.fullmatch("A-17 1,200.50.") and not pattern.search("2020-01-02.")


@pytest.mark.parametrize("flags", [0, regex.REVERSE])
def test_a_template_with_many_gaps_fails_without_trying_them_all(flags):
    passage = Passage(("from", *("…", ",") * 30, "…", "to"), 0)
    pattern = regex.compile(passage.pattern(bool(flags)), flags)
    assert pattern.fullmatch(f"from {'a b, ' * 30}c to")
    assert not pattern.search(f"from {'a b, ' * 60} \n {'a b, ' * 60}c to", timeout=20)
