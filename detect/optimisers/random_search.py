"""Random search: Bergstra and Bengio, 2012."""

from wsnlab.detect.optimisers.base import Batches, Optimiser


class RandomSearch(Optimiser):
    """Uniform random candidates: the floor that any optimiser should beat."""

    def search(self) -> Batches:
        while True:
            yield self.scatter()
