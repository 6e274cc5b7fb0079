"""The names in use in a network: each node's own, and the false ones that attackers invent."""

from collections import Counter

import numpy as np


class Names:
    """A false name is a number from the count of nodes up. Its owner keeps it for the whole run.

    `owner` has the node behind each name. `place` has where it stands in a list sorted by name:
    anywhere, for a false one, which is not known to be false.
    """

    def __init__(self, nodes: int, rng: np.random.Generator) -> None:
        self.owner, self.place = np.arange(nodes), np.arange(nodes, dtype=float)
        self._nodes, self._rng = nodes, rng
        self._false: dict[tuple[int, int], int] = {}

    def false(self, senders: np.ndarray) -> list[int]:
        """A name for each entry. A node that is listed three times gets its first three."""
        used, names, new = Counter[int](), [], []
        for sender in senders.tolist():
            used[sender] += 1
            if (sender, used[sender]) not in self._false:
                self._false[sender, used[sender]] = self._nodes + len(self._false)
                new.append(sender)
            names.append(self._false[sender, used[sender]])
        if new:
            self.owner = np.append(self.owner, new)
            self.place = np.append(self.place, self._rng.uniform(-1, self._nodes, len(new)))
        return names
