"""The scale in which effects add: log1p for demand, and the raw one for what can go below zero."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Link:
    multiplicative: bool

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return np.log1p(np.maximum(raw, 0)) if self.multiplicative else raw

    def inverse(self, linked: np.ndarray) -> np.ndarray:
        return np.expm1(np.maximum(linked, 0)) if self.multiplicative else linked

    def shift(self, raw: np.ndarray, effect: np.ndarray) -> np.ndarray:
        """Raw values with an effect added in this scale."""
        return np.where(effect == 0, raw, self.inverse(self(raw) + effect))

    def gain(self, linked: np.ndarray) -> np.ndarray:
        """In log1p, a value near zero moves less than a large one when demand doubles."""
        return 1 - np.exp(-np.maximum(linked, 0)) if self.multiplicative else np.ones(len(linked))
