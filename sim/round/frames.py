"""Before the steady phase: whose frame comes when, and who has something to send in it."""

import numpy as np

from wsnlab.sim.mobility.motion import Motion
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import Frames

NO_FLAGS = np.zeros((0, 0), bool)
NO_PATH, ONE_STAGE = np.zeros((0, 0), complex), np.array([2**62])


def plan_frames(round: Round, by_time: bool, motion: Motion | None) -> Frames:
    """Clusters that share batteries, or that move, must go in the order of time."""
    frames, timing = round.clusters["frames"], round.scenario.timing
    turns, path, ends = np.arange(len(frames)).repeat(frames), NO_PATH, ONE_STAGE
    if by_time or motion:
        frame = np.arange(1, len(turns) + 1) - (frames.cumsum() - frames).repeat(frames)
        slots = frame * round.clusters["slots"][turns]
        order = slots.argsort(kind="stable")
        turns = turns[order]
        if motion:  # a frame belongs to the step in which it ends
            path, steps = motion.path, len(motion.path) - 2
            step_ends = np.arange(steps + 1) * (timing.round_s / steps)
            ends = slots[order].searchsorted((step_ends - timing.setup_s) / timing.slot_s, "right")
            ends[-1] = len(turns)
    taken = arrived = NO_FLAGS
    if round.scenario.sensing:
        most = round.most_frames
        taken = np.zeros((len(round.tables.links), most), bool)
        arrived = np.zeros((len(frames), most), bool)
    return Frames(turns, _due(round), taken, arrived, path, ends)


def _due(round: Round) -> np.ndarray:
    protocol, size = round.scenario.protocol, round.network.size
    try:
        if (answer := protocol.wants_to_send(round)) is None:
            return NO_FLAGS
        due, most = np.asarray(answer), round.most_frames
        flags = due.dtype == bool or np.isin(due, (0, 1)).all()
        if not flags or due.shape not in ((size,), (size, most)):
            raise ValueError(
                f"it must return true or false for each of the {size} nodes, or a column of that "
                f"for each of {most} frames, not {answer!r:.40}"
            )
    except Exception as error:
        raise blaming(protocol, "wants_to_send", error) from error
    return np.array(due.reshape(size, -1), bool, order="C")
