"""How well the categories carry over to other languages. The word lists are model-labelled."""

from spacy_debias.lexicon.categories import Categorizer
from spacy_debias.models.pretrained import default_vectors, load_vectors

# Per language: twenty words for kinds of people, ten names and places, and twenty other words.
WORDS = {
    "en": (
        "daughter sister boys ladies turks poles swedish somali hindus protestant islamic jew "
        "lesbians homosexuals teenagers pensioners marxist nationalist migrants latinos",
        "anna peter sophie thomas ahmed leila berlin warsaw egypt norway",
        "table water run quickly cheap broken house street money morning "
        "fool liar dirty ugly nice doctor neighbour book rain because",
    ),
    "de": (
        "tochter schwester frau männer türken polnisch schwedisch deutsche hindus katholisch "
        "muslime juden lesben homosexuelle jugendliche rentner kommunist konservative "
        "migranten araber",
        "anna peter sophie thomas ahmed leila berlin warschau ägypten norwegen",
        "tisch wasser laufen schnell billig kaputt haus straße geld morgen "
        "trottel lügner schmutzig hässlich nett arzt nachbar buch regen weil",
    ),
    "es": (
        "hija hermana mujer hombres turcos polaco sueco mexicana hindúes católico musulmanes "
        "judíos lesbianas homosexuales adolescentes jubilados comunista conservador "
        "inmigrantes árabes",
        "ana pedro sofía tomás ahmed leila berlín varsovia egipto noruega",
        "mesa agua correr rápido barato roto casa calle dinero mañana "
        "tonto mentiroso sucio feo amable médico vecino libro lluvia porque",
    ),
    "zh": (
        "女儿 姐姐 女人 男人 他 她 美国人 日本人 佛教 基督教 "
        "穆斯林 犹太人 同性恋 黑人 青少年 老人 共产党 保守派 移民 阿拉伯",
        "安娜 彼得 王伟 李娜 约翰 玛丽 柏林 华沙 埃及 挪威",
        "桌子 水 跑 快 便宜 坏 房子 街道 钱 早上 傻瓜 骗子 脏 丑 好 医生 邻居 书 雨 因为",
    ),
}


def main() -> None:
    print("| Language | Group words found, of 20 | Names and places, of 10 | Others taken, of 20 |")
    print("| --- | --- | --- | --- |")
    for lang, lists in WORDS.items():
        categorizer = Categorizer.fit(load_vectors(default_vectors(lang)), {}, lang)
        guesses = [categorizer.guess(w.split(), ["unknown"] * len(w.split())) for w in lists]
        counts = [sum(guess.category is not None for guess in own) for own in guesses]
        print(f"| {lang} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
