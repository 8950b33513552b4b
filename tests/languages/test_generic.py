"""End-to-end tests of the generic analyzer in German, Spanish and Russian."""

import random

import pytest

import ilk
from ilk.storage.index_directory import IndexDirectory

# For each language: cities, fruits, sentence templates and people.
# In a template, x, y and z are cities, a and b are fruits, and n is a number.
CORPORA = {
    "de": (
        "Köln,München,Nürnberg,Lübeck,Essen,Bad Homburg,Gießen,Frankfurt am Main",
        "Äpfel,Birnen,Kirschen,Pflaumen,Trauben,Zitronen",
        [
            "Meine {who} wohnt seit {n} Jahren in {x}.",
            "Die {who} besucht {n} Städte wie {x}, {y} und {z}.",
            "Am {n}. Mai fuhr die {who} mit dem Zug nach {x}.",
            "Die {who} kauft auf dem Markt {n} {a} und {b}.",
        ],
        "Tante Lehrerin Ärztin Nachbarin",
    ),
    "es": (
        "Córdoba,Málaga,Cáceres,Burgos,La Coruña,Logroño,Santiago de Compostela,León",
        "manzanas,peras,cerezas,ciruelas,uvas,limones",
        [
            "Mi {who} vive en {x} desde hace {n} años.",
            "La {who} visita {n} ciudades como {x}, {y} y {z}.",
            "¿Viajó la {who} a {x} o a {y} hace {n} días?",
            "La {who} compra en el mercado {n} {a} y {b}.",
        ],
        "tía maestra médica vecina",
    ),
    "ru": (
        "Омск,Томск,Курск,Псков,Нижний Новгород,Ростов-на-Дону,Орёл,Челябинск",
        "яблоки,груши,вишни,сливы,персики,лимоны",
        [
            "Моя {who} уехала в {x} на {n} дней.",
            "Наша {who} {n} раз видела такие города, как {x}, {y} и {z}.",
            "Поезд номер {n} идёт в {x} или в {y}.",
            "Вчера {who} купила на рынке {a} и {b} за {n} рублей.",
        ],
        "тётя учительница сестра соседка",
    ),
}
EXPECTED_CITY_LABELS = {"de": "Städte", "es": "ciudades", "ru": "города"}


@pytest.mark.parametrize("code", CORPORA)
def test_classes_are_found_with_whole_names(tmp_path, code):
    city_names, fruit_names, templates, people = CORPORA[code]
    cities = city_names.split(",")
    fruits = fruit_names.split(",")
    rng = random.Random(0)

    def fill_template(template):
        slots = dict(zip("xyzab", rng.sample(cities, 3) + rng.sample(fruits, 2), strict=True))
        return template.format(who=rng.choice(people.split()), n=rng.randint(2, 28), **slots)

    texts = (" ".join(map(fill_template, rng.choices(templates, k=3))) for _ in range(150))
    corpus = ilk.build(texts, tmp_path / "index", workers=1)
    assert IndexDirectory(tmp_path / "index").open_version().metadata["language"] == code
    for members in (cities, fruits):
        expansion = corpus.expand(members[:2], top=len(members) - 2)
        assert {entity.name for entity in expansion.entities} == set(members[2:])
        for entity in expansion.entities:
            assert {snippet.text[snippet.start : snippet.end] for snippet in entity.evidence} == {entity.name}
    assert corpus.expand(cities[:3]).label == EXPECTED_CITY_LABELS[code]
    assert {raw_list.pattern for raw_list in corpus.lists(cities[0])} >= {"series"}
    assert {raw_list.pattern for raw_list in corpus.lists(fruits[0])} == {"pair"}
