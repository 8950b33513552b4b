"""Find 3,000 synthetic product names in short, noisy posts, among names of other classes.

python -m benchmarks.catalogue WORK
"""

import argparse
import json
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

import ilk
from benchmarks.accuracy.tables import format_table
from benchmarks.corpora import build_cached_index
from ilk.evaluation.suite import GoldLabels, make_name_key
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon

DEFAULT_PRODUCT_COUNT = 3000
BRAND_COUNT = 120
FIRST_NAME_COUNT = 200
MIN_MENTIONS = 3
ZIPF_RANK_OFFSET = 10
SHARED_TEMPLATE_PROBABILITY = 0.3  # that a mention is in a sentence that fits every class
LOWERCASE_PROBABILITY = 0.15  # for each post
TYPO_PROBABILITY = 0.03  # for each word, also in names

TARGET_PRECISION = 0.9
SEED_COUNTS = (3, 3, 5, 5, 10)
HEADINGS = (
    "seeds",
    "rejections",
    f"recall at {TARGET_PRECISION:.0%} precision",
    "recall of all results",
    "precision of accepted",
    "recall of accepted",
    "seconds",
)

# Templates are separated by "|". {x} is the mentioned name, {y} another of its class, and {n} a number.
_TEMPLATES_BY_CLASS = {
    "product": "just bought the {x} for {n} bucks|my {x} stopped charging after {n} days|selling a used {x}, "
    "works fine|is the {x} worth the money|returned my {x} because it was {bad}|the {x} has a {good} battery|"
    "{x} in stock again|upgraded from the {x} to the {y}|{x} vs {y}, which one|firmware update broke my {x}|"
    "need a case for the {x}|unboxed the {x} {when}|{x} is {n}% off {when}|screen on my {x} is {bad}",
    "person": "thanks {x} for the {good} advice|{x} said it was {bad}|spoke to {x} from support {when}|"
    "ask {x}, she knows|met {x} and {y} {when}|review by {x} is {good}|{x} bought one {when}",
    "town": "pickup in {x} only|just moved to {x}|shipping to {x} took {n} days|drove from {x} to {y} {when}|"
    "weather in {x} is {bad}|any repair shop near {x}",
    "shop": "ordered from {x} {when}|{x} refused my refund|cheaper at {x} than at {y}|{x} has a sale {when}|"
    "just bought one at {x} for {n} bucks|staff at {x} were {good}|{x} has it in stock again",
    "game": "finished {x} {when}|{x} runs at {n} fps|is {x} worth the money|been playing {x} for {n} hours|"
    "{x} vs {y}, which one|just bought {x} for {n} bucks|the ending of {x} was {bad}",
    "order": "order {x} never arrived|my ticket {x} is still open|tracking says {x} was delivered {when}|"
    "please cancel {x}|refund for {x} took {n} days",
}
_SHARED_TEMPLATES = (
    "anyone know about {x}|{x} again|so {x} is {good}|thoughts on {x}|never again, {x}|what happened to {x}|"
    "still waiting on {x}|saw {x} mentioned {when}"
)
_SLOT_VALUES = {
    "good": "great solid decent amazing fine nice",
    "bad": "awful slow broken useless meh weird",
    "when": "today yesterday tonight recently again",
}
_PREFIXES = ["", "", "", "", "lol ", "ugh ", "FYI ", "OK so ", "update: ", "Help! ", "tbh "]
_SUFFIXES = [".", ".", "", "", "!!", "?", "...", " :)", " #fail", " thx"]
_PRODUCT_LINES = "Air Flow Wave Edge Core Pulse Nova Swift Prime Flex Spark Zoom Echo Glide Vista Bolt"
_PRODUCT_TIERS = "Pro Max Mini Lite Plus Ultra SE XL"

_SYLLABLE_ONSETS = "b br c d f g k l m n p r s st t tr v z"
_VOWELS = "a e i o u"
_FINAL_CONSONANTS = "n r x l s k m"


class _NameGenerator:
    """Generates random names that are distinct across all classes."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._used_keys: set[str] = set()
        self._brands = self.generate_unique(self._generate_word, BRAND_COUNT)
        self._first_names = self.generate_unique(self._generate_word, FIRST_NAME_COUNT)

    def _choose_word(self, words: str) -> str:
        return self._rng.choice(words.split())

    def _generate_word(self) -> str:
        syllable_count = self._rng.randint(2, 3)
        syllables = [
            self._choose_word(_SYLLABLE_ONSETS) + self._choose_word(_VOWELS) for _ in range(syllable_count)
        ]
        return ("".join(syllables) + self._choose_word(_FINAL_CONSONANTS)).capitalize()

    def _generate_letters(self, count: int) -> str:
        return "".join(self._rng.choices("BCDGHKLMRSTVWXZ", k=count))

    def generate_product(self) -> str:
        brand = self._rng.choice(self._brands)
        line = self._choose_word(_PRODUCT_LINES)
        tier = self._choose_word(_PRODUCT_TIERS)
        generation = self._rng.randint(2, 15)
        model_number = self._rng.randint(10, 99) * 10
        variants = [
            f"{brand} {self._generate_letters(1)}{model_number}",
            f"{brand} {line} {generation}",
            f"{brand} {line} {generation} {tier}",
            f"{brand} {line} {tier}",
            f"{brand} {self._generate_letters(2)}-{model_number}{self._generate_letters(1)}",
            f"{brand} {line}{self._choose_word(_PRODUCT_LINES)}",
            f"{brand} {model_number}",
            f"{self._generate_word()} {tier}",
            f"{self._generate_letters(2)}-{model_number}0",
            f"{self._generate_word()}{line}",
        ]
        return self._rng.choice(variants)

    def generate_person(self) -> str:
        return f"{self._rng.choice(self._first_names)} {self._generate_word()}"

    def generate_town(self) -> str:
        return self._rng.choice(["{}", "{}ville", "Port {}", "{} Falls"]).format(self._generate_word())

    def generate_shop(self) -> str:
        return f"{self._generate_word()} {self._choose_word('Store Outlet Direct Electronics Depot')}"

    def generate_game(self) -> str:
        return f"{self._generate_word()} {self._choose_word('Quest Saga Wars Rising II 2 3 Online')}"

    def generate_order(self) -> str:
        return f"{self._generate_letters(2)}-{self._rng.randint(1000, 9999)}"

    def generate_unique(self, generate_name: Callable[[], str], count: int) -> list[str]:
        """Call `generate_name` until it has returned `count` names that were not used before."""
        names: list[str] = []
        while len(names) < count:
            name = generate_name()
            name_key = make_name_key(name)
            if name_key not in self._used_keys:
                self._used_keys.add(name_key)
                names.append(name)
        return names


def generate_names(product_count: int, rng: random.Random) -> dict[str, list[str]]:
    """Return the names of each class, the most frequent first. One third of all names are products."""
    generator = _NameGenerator(rng)
    other_class_size = product_count * 2 // 5
    return {
        "product": generator.generate_unique(generator.generate_product, product_count),
        "person": generator.generate_unique(generator.generate_person, other_class_size),
        "town": generator.generate_unique(generator.generate_town, other_class_size),
        "shop": generator.generate_unique(generator.generate_shop, other_class_size),
        "game": generator.generate_unique(generator.generate_game, other_class_size),
        "order": generator.generate_unique(generator.generate_order, other_class_size),
    }


def _add_noise(text: str, rng: random.Random) -> str:
    def add_typo(match: re.Match[str]) -> str:
        word = match[0]
        deleted_index = rng.randrange(1, len(word))
        return word[:deleted_index] + word[deleted_index + 1 :] if rng.random() < TYPO_PROBABILITY else word

    text = rng.choice(_PREFIXES) + re.sub("[A-Za-z]{4,}", add_typo, text) + rng.choice(_SUFFIXES)
    return text.lower() if rng.random() < LOWERCASE_PROBABILITY else text[0].upper() + text[1:]


def generate_posts(names_by_class: dict[str, list[str]], rng: random.Random) -> Iterator[str]:
    """Yield a post for each mention. Mention counts follow Zipf's law, down to about MIN_MENTIONS."""
    for class_name, names in names_by_class.items():
        for rank, name in enumerate(names):
            mention_count = MIN_MENTIONS + len(names) // (rank + ZIPF_RANK_OFFSET)
            for _ in range(mention_count):
                is_shared = rng.random() < SHARED_TEMPLATE_PROBABILITY
                templates = _SHARED_TEMPLATES if is_shared else _TEMPLATES_BY_CLASS[class_name]
                template = rng.choice(templates.split("|"))
                slot_values = {slot: rng.choice(words.split()) for slot, words in _SLOT_VALUES.items()}
                text = template.format(x=name, y=rng.choice(names), n=rng.randint(2, 90), **slot_values)
                yield _add_noise(text, rng)


def compute_recall_at_precision(gains: Sequence[float], member_count: int) -> float:
    """Return the recall of the longest prefix of a ranking whose precision reaches TARGET_PRECISION."""
    hit_counts = np.cumsum(gains)
    is_precise = hit_counts >= TARGET_PRECISION * np.arange(1, len(hit_counts) + 1)
    return float(hit_counts[is_precise].max(initial=0) / member_count)


def _measure_request(
    corpus: ilk.Corpus, gold_labels: GoldLabels, seeds: list[str], negatives: list[str]
) -> list[str]:
    """Return a table row with the columns of HEADINGS."""
    member_count = len(gold_labels.compute_ideal_gains(seeds))
    start_time = time.perf_counter()
    entities = corpus.expand(seeds, negatives=negatives, top=member_count * 3 // 2, evidence=0).entities
    elapsed_seconds = time.perf_counter() - start_time
    gains_by_rank = gold_labels.compute_gains([entity.name for entity in entities], seeds)
    accepted_gains = [gain for rank, gain in gains_by_rank.items() if entities[rank].accepted]
    metrics = (
        compute_recall_at_precision(list(gains_by_rank.values()), member_count),
        sum(gains_by_rank.values()) / member_count,
        sum(accepted_gains) / max(len(accepted_gains), 1),
        sum(accepted_gains) / member_count,
    )
    metric_cells = [f"{metric:.3f}" for metric in metrics]
    return [f"{len(seeds):,}", f"{len(negatives):,}", *metric_cells, f"{elapsed_seconds:.1f}"]


def _sample_requests(
    products: list[str], other_names: list[str], rng: random.Random
) -> list[tuple[list[str], list[str]]]:
    """Return (seeds, negatives) pairs: several with a few frequent products, and one with many labels."""
    frequent_products = products[: len(products) // 10]
    small_requests = [(rng.sample(frequent_products, seed_count), []) for seed_count in SEED_COUNTS]
    many_seeds = rng.sample(products, len(products) // 6)
    many_negatives = rng.sample(other_names, len(other_names) // 3)
    return [*small_requests, (many_seeds, many_negatives)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a directory for the corpus and its index")
    parser.add_argument("--products", type=int, default=DEFAULT_PRODUCT_COUNT)
    parser.add_argument("--seed", type=int, default=0, help="of the random number generator")
    options = parser.parse_args(arguments)

    rng = random.Random(options.seed)
    names_by_class = generate_names(options.products, rng)
    posts = list(generate_posts(names_by_class, rng))
    rng.shuffle(posts)
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "catalogue.jsonl").write_text(
        "".join(json.dumps({"text": post}) + "\n" for post in posts)
    )
    index_directory = build_cached_index(options.work, "catalogue", options.work)

    products = names_by_class.pop("product")
    other_names = [name for names in names_by_class.values() for name in names]
    gold_labels = GoldLabels([[name] for name in products])
    corpus = ilk.open(index_directory)
    corpus.expand(products[0])  # the first request loads the index, so it is not timed
    rows = [
        _measure_request(corpus, gold_labels, seeds, negatives)
        for seeds, negatives in _sample_requests(products, other_names, rng)
    ]
    lexicon = IndexDirectory(index_directory).open_version().get_component(Lexicon)
    term_fraction = np.mean([bool(lexicon.find_candidate_terms(name)) for name in products])
    title = f"{len(products):,} products in {len(posts):,} posts; {term_fraction:.1%} of them are terms"
    print(format_table(title, HEADINGS, rows))


if __name__ == "__main__":
    main()
