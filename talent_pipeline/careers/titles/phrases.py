"""Finds the phrases of a list in many titles at once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA

from talent_pipeline.careers.titles.words import Words, split

_UNKNOWN = 0  # the number of every word that is in no phrase
SHORTEST_ENDING = 4
SHORTEST_MISSPELT = 8  # letters; shorter words are too often one letter from another


class Phrases:
    """A trie over words. A phrase such as "*ologist" also stands for every unlisted word that ends so.

    A long word also stands for its misspellings by one letter, other than its first two or its last.
    """

    def __init__(self, phrases: Sequence[str]) -> None:
        words = split(phrases)
        self._numbers = {word: number for number, word in enumerate(words.distinct, 1)}
        self._width = len(self._numbers) + 1
        steps: dict[int, int] = {}  # node * width + word -> the next node; the root is 0
        nodes = [0] * len(phrases)
        for phrase, word in zip(words.title.tolist(), words.word.tolist(), strict=True):
            nodes[phrase] = steps.setdefault(nodes[phrase] * self._width + word + 1, len(steps) + 1)
        self._steps = pd.Index(list(steps))
        self._phrase_at = np.full(len(steps) + 1, -1)
        self._phrase_at[nodes] = np.arange(len(phrases))
        starred = np.array([phrase.startswith("*") for phrase in phrases])[words.title]
        self._endings = {words.distinct[word] for word in words.word[starred]}
        self._long_words: defaultdict[str, list[str]] = defaultdict(list)
        for long_word in (word for word in words.distinct if len(word) >= SHORTEST_MISSPELT):
            self._long_words[long_word[:2] + long_word[-1]].append(long_word)

    def find(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Where in `words` each match starts, and its phrase's number. A match inside a longer one is dropped."""
        number = np.array([self._number(word) for word in words.distinct], dtype=np.int64)[words.word]
        title = np.append(words.title, -1)
        phrase, end = np.full(len(number), -1), np.zeros(len(number), dtype=np.int64)
        start = np.flatnonzero((number != _UNKNOWN) & ~words.aside)
        at, node = start, np.zeros(len(start), dtype=np.int64)
        while len(start):
            node = self._steps.get_indexer(node * self._width + number[at]) + 1
            whole = self._phrase_at[node] >= 0
            phrase[start[whole]], end[start[whole]] = self._phrase_at[node[whole]], at[whole] + 1
            goes_on = (node > 0) & (title[at + 1] == title[start])
            start, at, node = start[goes_on], at[goes_on] + 1, node[goes_on]
        start = np.flatnonzero(phrase >= 0)
        start = start[np.diff(np.maximum.accumulate(end[start]), prepend=0) > 0]
        return start, phrase[start]

    def _number(self, word: str) -> int:
        if word in self._numbers:
            return self._numbers[word]
        for stem in dict.fromkeys((word, word.removesuffix("in"))):  # German's feminine
            for cut in range(len(stem) - SHORTEST_ENDING + 1):
                if stem[cut:] in self._endings:
                    return self._numbers[stem[cut:]]
        alike = self._long_words.get(word[:2] + word[-1], ())
        return next((self._numbers[known] for known in alike if OSA.distance(word, known) == 1), _UNKNOWN)


def best_of_each(words: Words, start: np.ndarray, rank: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For each title, the label (0 to 255) of its match of the highest rank; -1 if it has none."""
    best = np.full(words.count, -1)
    np.maximum.at(best, words.title[start], rank * 256 + label)
    return np.where(best < 0, -1, best % 256)
