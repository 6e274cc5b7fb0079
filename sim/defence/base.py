"""What a defence is: evidence, a decision and a response. And how it is applied to records."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from wsnlab.sim.defence import Response
from wsnlab.sim.records.blocks import Columns
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.scenario.section import Plugin, ScenarioError, Share

IDENTIFIERS = ("round", "time", "node", "head")
TWIN_LIMIT_DB = 3.0  # how far below `twin_db` a name's gaps must add up


class Defence(Plugin):
    """A subclass sets `kind`, and supplies `evidence` and `decide`.

    Examples
    --------
    >>> class Silence(Defence):
    ...     kind, needs = "silence", ("is_ch", "packets_arrived")
    ...     def evidence(self, records, memory):
    ...         return (records["is_ch"] == 1) & (records["packets_arrived"] == 0)
    ...     def decide(self, totals):
    ...         return totals >= 2
    >>> judge = Judge(Silence())
    >>> heard = {"node": np.arange(2), "is_ch": np.ones(2), "packets_arrived": np.array([0, 9])}
    >>> judge(heard).tolist(), judge(heard).tolist()
    ([False, False], [True, False])
    """

    needs: ClassVar[Any] = ()  # the names of the features that it reads
    by_row: ClassVar[bool] = False  # no run affects another's flags, so many may come at once

    keep: Share = Field(
        default=1.0, description="Share of the evidence that is kept from one round to the next"
    )
    response: Response = Field(default_factory=Response)

    def evidence(self, records: Columns, memory: dict[str, Any]) -> np.ndarray:
        """A number, or a row of numbers, for each record of one round. NaN counts as 0.

        With `by_row`, the records are of several runs. `key` numbers each name of each run.
        """
        raise NotImplementedError

    def add(self, totals: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Each name's evidence so far, with this round's."""
        return self.keep * totals + evidence

    def decide(self, totals: np.ndarray) -> np.ndarray:
        """Whether to flag each name. A flagged name's totals start again from 0."""
        raise NotImplementedError


class Judge:
    """A defence at work in so many runs. It keeps each name's evidence."""

    def __init__(self, defence: Defence, runs: int = 1) -> None:
        self._defence, self._runs, self._memory = defence, runs, dict[str, Any]()
        self._needs = (*IDENTIFIERS, *defence.needs)
        self._totals: np.ndarray | None = None
        self._nearness = np.zeros(0)

    def __call__(self, records: Columns, run: np.ndarray | None = None) -> np.ndarray:
        """Whether each record is flagged. `run` has each one's run, from 0 and in order."""
        defence, rows, hook = self._defence, len(records["node"]), "evidence"
        run = np.zeros(rows, int) if run is None else run
        key = records["node"].astype(int) * self._runs + run
        try:
            given = {name: records[name] for name in self._needs if name in records}
            evidence = defence.evidence(given | {"run": run, "key": key}, self._memory)
            evidence = np.nan_to_num(np.asarray(evidence, float))
            if evidence.shape[:1] != (rows,):
                raise ValueError(f"it must return a number for each of the {rows} records")
            known = self._with_room(int(key.max()) + 1, evidence.shape[1:])
            hook = "add"
            known[key] = totals = defence.add(known[key], evidence)
            hook = "decide"
            flagged = np.asarray(defence.decide(totals))
            if flagged.shape != (rows,) or flagged.dtype != bool:
                raise ValueError(f"it must return true or false for each of the {rows} records")
        except Exception as error:
            if type(error).__module__.startswith("wsnlab."):
                raise
            if isinstance(error, KeyError) and error.args and error.args[0] in tuple(records):
                raise ScenarioError(
                    f"The defence {defence.kind} reads {error}. Add that to its `needs`."
                ) from error
            raise blaming(defence, hook, error) from error
        if defence.response.twin_db:  # Page's cumulative sum
            nearer = np.nan_to_num(defence.response.twin_db - records["twin_db"])
            self._nearness[key] = nearness = np.maximum(self._nearness[key] + nearer, 0)
            flagged = flagged | (nearness > TWIN_LIMIT_DB)
        known[key[flagged]] = self._nearness[key[flagged]] = 0
        return flagged

    def _with_room(self, keys: int, shape: tuple[int, ...]) -> np.ndarray:
        if self._totals is None:
            self._totals = np.zeros((0, *shape))
        if (more := keys - len(self._totals)) > 0:
            self._totals = np.concatenate([self._totals, np.zeros((more, *shape))])
            self._nearness = np.append(self._nearness, np.zeros(more))
        return self._totals
