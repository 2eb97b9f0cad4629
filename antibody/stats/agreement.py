"""How well people agree with each other."""

from collections import Counter
from collections.abc import Sequence


def fleiss_kappa(ratings: Sequence[Sequence[str]]) -> float | None:
    """Agreement beyond chance, over items that each have two or more ratings.

    None when every rating is the same, since chance alone then explains it.
    """
    shares = Counter[str]()
    observed = 0.0
    for item in ratings:
        votes = Counter(item)
        observed += sum(n * (n - 1) for n in votes.values()) / (len(item) * (len(item) - 1))
        shares.update(votes)
    if len(shares) < 2:
        return None
    chance = sum((n / shares.total()) ** 2 for n in shares.values())
    return (observed / len(ratings) - chance) / (1 - chance)
