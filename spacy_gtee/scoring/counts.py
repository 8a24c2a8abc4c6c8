"""Precision, recall and F1 from counts."""


def prf(correct: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "p": correct / predicted if predicted else 0.0,
        "r": correct / gold if gold else 0.0,
        "f": 2 * correct / (predicted + gold) if correct else 0.0,
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }
