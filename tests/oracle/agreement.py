"""How well two engines' logits agree."""

import numpy as np


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def mean_kl(reference: np.ndarray, candidate: np.ndarray) -> float:
    p, q = log_probabilities(reference), log_probabilities(candidate)
    return float((np.exp(p) * (p - q)).sum(axis=1).mean())


def top_agreement(reference: np.ndarray, candidate: np.ndarray) -> float:
    return float((reference.argmax(axis=1) == candidate.argmax(axis=1)).mean())


def summary(reference: np.ndarray, candidate: np.ndarray) -> str:
    return (
        f"largest difference {np.abs(reference - candidate).max():.2g}, "
        f"mean KL {mean_kl(reference, candidate):.2g}, "
        f"same top token {top_agreement(reference, candidate):.1%} of {len(reference)}"
    )
