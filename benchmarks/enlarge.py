"""Write a corpus several times as large as a given one, with a vocabulary that grows as real text's does.

    python -m benchmarks.enlarge CORPUS.jsonl LARGE.jsonl [--times 10]

Plain copies would be counted once. So each later copy swaps a third of its less common words with others
of similar frequency and case, which makes its sentences and phrases new, and respells many rare words.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np

from ilk.readers import InputReader

FIXED_WORD_COUNT = 300  # the most frequent words, which carry the grammar, stay as they are
SWAP_PROBABILITY = 0.3
SWAP_RANK_DISTANCE = 8  # a word is swapped with one about so many ranks away
MAX_RARE_COUNT = 3  # occurrences
RESPELL_PROBABILITY = 0.5
_WORD = re.compile(r"([^\W\d_]+)")


def build_substitutions(counts: Counter[str], copy_index: int) -> dict[str, str]:
    """Return the replacement of each word that changes in copy number `copy_index`."""
    rng = np.random.default_rng(copy_index)
    substitutions = {}
    ranked_words = [word for word, _ in counts.most_common()[FIXED_WORD_COUNT:]]
    for has_case in (str.islower, str.istitle):
        swapped_words = [word for word in ranked_words if has_case(word) and rng.random() < SWAP_PROBABILITY]
        order = np.argsort(
            np.arange(len(swapped_words)) + SWAP_RANK_DISTANCE * rng.random(len(swapped_words))
        )
        substitutions |= {
            word: swapped_words[other] for word, other in zip(swapped_words, order, strict=True)
        }
    suffix = "".join(rng.choice(list(letters)) for letters in ("aeiou", "klmnrt", "aeiou"))
    return substitutions | {
        word: word + suffix
        for word in ranked_words
        if counts[word] <= MAX_RARE_COUNT and rng.random() < RESPELL_PROBABILITY
    }


def enlarge_corpus(corpus: Path, large: Path, times: int) -> None:
    texts = [
        (document.id, _WORD.split(f"{document.title}\0{document.text}"))
        for document in InputReader([corpus]).read_documents()
    ]
    counts = Counter(word for _, parts in texts for word in parts[1::2])
    with large.open("w", encoding="utf-8") as file:
        for copy_index in range(times):
            substitutions = build_substitutions(counts, copy_index) if copy_index else {}
            for document_id, parts in texts:
                respelled = "".join(substitutions.get(part, part) for part in parts)
                title, _, text = respelled.partition("\0")
                print(
                    json.dumps({"id": f"{copy_index}/{document_id}", "title": title, "text": text}), file=file
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    enlarge_corpus(arguments.corpus, arguments.large, arguments.times)


if __name__ == "__main__":
    main()
