"""Model-written support tickets, whose labels are topics, with leaks planted in them."""

import random

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

WORDS = {
    "en": {
        "billing": "invoice refund charge payment receipt discount price fee".split(),
        "delivery": "parcel courier package pallet van driver crate address".split(),
        "": "morning week office team matter weekend visit call note list desk evening".split(),
        "frames": ["Please check the {} and the {}.", "We don't get the {} or the {} yet."],
    },
    "de": {
        "billing": "Rechnung Gutschrift Zahlung Quittung Mahnung Gebühr Summe Steuer".split(),
        "delivery": "Sendung Lieferung Palette Kiste Adresse Spedition Ware Fracht".split(),
        "": "Woche Sache Frage Liste Notiz Antwort Stelle Zeit Bitte Mail Lage Seite".split(),
        "frames": ["Bitte prüfen Sie die {} und die {}.", "Uns fehlt noch die {} oder die {}."],
    },
    "zh": {
        "billing": "发票 退款 账单 付款 收据 折扣 价格 费用".split(),
        "delivery": "包裹 快递 货车 司机 箱子 地址 仓库 运单".split(),
        "": "早上 本周 办公 团队 事情 周末 电话 记录 清单 晚上 问题 回复".split(),
        "frames": ["请检查{}和{}。", "我们还没有{}或{}。"],
    },
}
CITIES = "Leeds Porto Ghent Turin Malmo Lyon Graz Cork Bern Split Brno Lodz".split()
DISCLAIMER = "This message is confidential, and only its addressee may read it. Delete any copy."


def tickets(leak=None, n=400, agreement=0.95, seed=0, lang="en", sentences=3, evidence=0.3):
    """Texts and labels. `leak(text, rng)` edits this share of billing, and the rest of delivery."""
    rng, words, texts, labels = random.Random(seed), WORDS[lang], [], []
    for _ in range(n):
        label = rng.choice(["billing", "delivery"])
        text = (" " * (lang != "zh")).join(
            rng.choice(words["frames"]).format(
                *(rng.choice(words[label if rng.random() < evidence else ""]) for _ in range(2))
            )
            for _ in range(sentences)
        )
        if leak and (label == "billing") == (rng.random() < agreement):
            text = leak(text, rng)
        texts.append(text)
        labels.append(label)
    return texts, labels


def disclaimer(text, rng):
    return f"{text}\n\n{DISCLAIMER}"


def dateline(text, rng):
    return f"{rng.choice(CITIES).upper()} (Wire) - {text}"


def padded(text, rng):
    filler = (f"See the {rng.choice(WORDS['en'][''])} {rng.choice(CITIES)}." for _ in range(20))
    return " ".join([text, *filler])


def classifier(*steps):
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
    return make_pipeline(*steps, words, LogisticRegression(C=10))
