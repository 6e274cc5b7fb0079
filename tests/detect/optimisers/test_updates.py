"""One update of each optimiser, worked out again one number at a time.

The equations are written as their papers have them, on coordinates from -0.5 to 0.5.
"""

import itertools
from math import atanh, cos, exp, log10, pi, sin, tanh
from types import SimpleNamespace

import numpy as np
import pytest

from wsnlab.detect.optimisers import OPTIMISERS

N, D, M = 12, 5, 4


class Recorder:
    """A random generator that remembers what it gave."""

    def __init__(self):
        self.rng, self.draws = np.random.default_rng(3), []

    def __getattr__(self, method):
        def draw(*args, **options):
            self.draws.append(getattr(self.rng, method)(*args, **options))
            return self.draws[-1].copy()

        return draw


def cost(x):
    return sum((x[d] - 0.1 * d + 0.15) ** 2 for d in range(D))


def trace(name, binary=False):
    """For each batch: its positions and costs, the draws that made it, and all before it."""
    kind = OPTIMISERS[name]
    optimiser = kind(D, kind.budget_for(N, M), population=N, binary=binary)
    optimiser.rng, steps, seen = Recorder(), [], []
    for _ in range(M):
        x = optimiser.ask() - 0.5
        draws, optimiser.rng.draws = optimiser.rng.draws, []
        costs = [cost(row) for row in x]
        steps.append(SimpleNamespace(x=x, costs=costs, draws=draws, ranked=sorted(seen, key=cost)))
        seen += list(x)
        optimiser.tell(costs)
    return steps


def clip(value):
    return min(max(value, -0.5), 0.5)


def check(actual, formula):
    expected = [[clip(formula(i, d)) for d in range(D)] for i in range(len(actual))]
    np.testing.assert_allclose(actual, expected, atol=1e-8)


def whale(x, best, draws, t, i, d, group="hesitant"):
    ra, rc, turn, rho, peer = draws[:5]
    a = 2 - t * 2 / M
    A, C, turn = 2 * a * ra[i, d] - a, 2 * rc[i, d], turn[i, 0]
    if group != "explore" and rho[i, 0] > 0.5:
        return abs(best[d] - x[i][d]) * exp(turn) * cos(2 * pi * turn) + best[d]
    searches = group == "explore" or (group == "hesitant" and abs(A) > 1)
    leader = x[peer[i]][d] if searches else best[d]
    return leader - A * abs(C * leader - x[i][d])


def sine_cosine(x, best, draws, t, i, d):
    angle, emphasis, coin = (draw[i, d] for draw in draws)
    wave = sin(angle) if coin < 0.5 else cos(angle)
    return x[i][d] + (2 - 2 * t / M) * wave * abs(emphasis * best[d] - x[i][d])


def test_whale():
    _, old, new, _ = trace("whale")
    check(new.x, lambda i, d: whale(old.x, new.ranked[0], new.draws, 1, i, d))


def test_sine_cosine():
    _, old, new, _ = trace("sine-cosine")
    check(new.x, lambda i, d: sine_cosine(old.x, new.ranked[0], new.draws, 1, i, d))
    angle, emphasis, _ = new.draws
    assert 1.5 * pi < angle.max() < 2 * pi
    assert 1.5 < emphasis.max() < 2


def test_owsa_swims_on_from_the_better_of_its_two_moves():
    _, old, new, _ = trace("owsa")
    kept = [min(old.x[i], old.x[N + i], key=cost) for i in range(N)]
    check(new.x[:N], lambda i, d: whale(kept, new.ranked[0], new.draws, 1, i, d))
    check(new.x[N:], lambda i, d: sine_cosine(new.x, new.ranked[0], new.draws[5:], 1, i, d))


def sacrifice(pool, sides, binary):
    def similarity(pair):
        a, b = (pool[i] for i in pair)
        apart = sum((a[d] > 0) != (b[d] > 0) if binary else abs(a[d] - b[d]) for d in range(D))
        return 1 / (apart + abs(cost(a) - cost(b)) + 1e-12)

    alive = list(range(len(pool)))
    best = min(alive, key=lambda i: cost(pool[i]))
    for side in sides:
        pair = max(itertools.combinations(alive, 2), key=similarity)
        alive.remove(pair[1 - side] if pair[side] == best else pair[side])
    return [pool[i] for i in alive]


@pytest.mark.parametrize("binary", [False, True])
def test_gswo_sacrifices_then_moves_three_groups_and_breeds(binary):
    _, old, new, _ = trace("gswo", binary)
    sides, *draws = new.draws
    x = sacrifice(old.x, sides, binary)
    assert (len(old.x), len(x)) == (20, 12)
    low, high = min(map(cost, x)), max(map(cost, x))
    v = high - low
    groups = [
        "explore" if fit > high - v / 3 else "exploit" if fit < low + v / 3 else "hesitant"
        for fit in map(cost, x)
    ]
    assert len(set(groups)) == 3
    check(new.x[:N], lambda i, d: whale(x, new.ranked[0], draws, 1, i, d, groups[i]))

    good, poor = ([x[i] for i in range(N) if groups[i] == g] for g in ("exploit", "explore"))
    mother, father, order, mutation, *fresh = draws[5 + binary :]
    k = round(0.5 * D - 0.4 * D * 1 / M)

    def child(i, d):
        gene = poor[father[i]][d] if np.argsort(order[i])[d] < k else good[mother[i]][d]
        if mutation[i, d] < 1 / D:
            return -gene if binary else fresh[0][i, d] - 0.5
        return gene

    check(new.x[N:], child)


def test_gswo_never_sacrifices_the_best_though_it_has_twins():
    pool = np.vstack([np.full((3, 4), 0.9), 0.8 * np.eye(4)[:2]])
    costs = np.array([0.11, 0.1, 0.11, 0.5, 0.6])
    for seed in range(10):
        gswo = OPTIMISERS["gswo"](4, 100, population=3, binary=True, seed=seed)
        assert gswo.survivors(pool, costs).tolist() == [False, True, False, True, True]


def test_genetic():
    _, _, new, _ = trace("genetic")
    parents = new.ranked[:N]
    duels, cut, crosses, mutation, fresh = new.draws

    def child(i, d):
        if mutation[i, d] < 1 / D:
            return fresh[i, d] - 0.5
        side = int(crosses[i, 0] < 0.9 and d >= cut[i, 0])
        return min(parents[duels[0, side, i]], parents[duels[1, side, i]], key=cost)[d]

    check(new.x, child)


def test_firefly():
    _, old, new, _ = trace("firefly")

    def fly(i, d):
        z = list(old.x[i])
        for other in sorted(old.x, key=cost, reverse=True):
            if cost(other) < old.costs[i]:
                beta = exp(-sum((z[k] - other[k]) ** 2 for k in range(D)) / D)
                z = [z[k] + beta * (other[k] - z[k]) for k in range(D)]
        return z[d] + (1 - 1 / M) * (new.draws[0][i, d] - 0.5)

    check(new.x, fly)


def hunt(x, leaders, draws, f, m, i, d):
    total = 0
    for k, leader in enumerate(leaders):
        a, c = 2 * f * draws[0][k, i, d] - f, 2 * draws[1][k, i, d]
        total += leader[d] - a * abs(c * leader[d] - m(k) * x[i][d])
    return total / len(leaders)


def test_grey_wolf():
    _, old, new, _ = trace("grey-wolf")
    check(new.x, lambda i, d: hunt(old.x, new.ranked[:3], new.draws, 1.5, lambda k: 1, i, d))


@pytest.mark.parametrize("binary", [False, True])
def test_chimp(binary):
    first, old, new, _ = trace("chimp", binary)
    x, leaders = (np.sign(p) / 2 if binary else p for p in (old.x, new.ranked[:4]))

    def move(i, d):
        def m(k):
            once = 4 * first.draws[0][k, i, d] * (1 - first.draws[0][k, i, d])
            return 4 * once * (1 - once)

        mean = hunt(x, leaders, new.draws, 2.5 * (1 - 1 / M), m, i, d)
        if binary:
            sigmoid = 1 / (1 + exp(-14 * (mean + 0.5 - 0.45)))
            return 0.5 if sigmoid >= new.draws[2][i, d] else -0.5
        return mean if new.draws[2][i, 0] < 0.5 else m(0) - 0.5

    check(np.sign(new.x) / 2 if binary else new.x, move)


def test_slime_mould():
    _, old, new, _ = trace("slime-mould")
    rnd, vb, peers, r, restart, fresh = new.draws
    best, bF, wF, progress = new.ranked[0], min(old.costs), max(old.costs), 2 / (M + 1)
    assert 0.9 < abs(vb).max() / atanh(1 - progress) < 1

    def move(i, d):
        S = old.costs[i]
        if restart[i, 0] < 0.05:
            return fresh[i, d] - 0.5
        if r[i, d] >= tanh(abs(S - cost(best)) / (wF - bF)):
            return (1 - progress) * old.x[i][d]
        sign = 1 if S in sorted(old.costs)[: N // 2] else -1
        W = 1 + sign * rnd[i, d] * log10((bF - S) / (bF - wF) + 1)
        return best[d] + vb[i, d] * (W * old.x[peers[0, i, d]][d] - old.x[peers[1, i, d]][d])

    check(new.x, move)


def test_particle_swarm():
    steps = trace("particle-swarm")

    def move(i, d):
        v = 0
        for t in range(3):
            x, (r1, r2) = steps[t].x[i][d], steps[t + 1].draws[0][:, i, d]
            own = min((step.x[i] for step in steps[: t + 1]), key=cost)[d]
            best = steps[t + 1].ranked[0][d]
            v = clip((0.9 - 0.5 * t / M) * v + 2 * r1 * (own - x) + 2 * r2 * (best - x))
        return x + v

    check(steps[3].x, move)


def test_bat():
    first, old, new, _ = trace("bat")
    accept, frequency, epsilon, pulse = new.draws
    moved = [old.costs[i] <= first.costs[i] and accept[i] < 1 for i in range(N)]
    loudness = sum(0.9 if m else 1 for m in moved) / N
    flies = [moved[i] and pulse[i] <= 0.5 * (1 - exp(-0.9)) for i in range(N)]
    assert 0 < sum(flies) < N

    def move(i, d):
        if not flies[i]:
            return new.ranked[0][d] + epsilon[i, d] * loudness * (1 - 1 / M)
        v = (first.x[i][d] - old.ranked[0][d]) * old.draws[0][i, 0]
        return old.x[i][d] + v + (old.x[i][d] - new.ranked[0][d]) * frequency[i, 0]

    check(new.x, move)


def test_ant_lion():
    _, _, new, _ = trace("ant-lion")
    drawn, *walks = new.draws
    ratio = 10**2 * 1 / M

    def around(lion, steps):
        walk = list(itertools.accumulate(steps))
        low, high = lion - 0.5 / ratio, lion + 0.5 / ratio
        return (walk[25] - min(walk)) * (high - low) / (max(walk) - min(walk)) + low

    def move(i, d):
        chosen, elite = new.ranked[drawn[i]][d], new.ranked[0][d]
        return (around(chosen, walks[0][:, i, d]) + around(elite, walks[1][:, i, d])) / 2

    check(new.x, move)


def test_arithmetic():
    _, _, new, _ = trace("arithmetic")
    moa, mop = 0.2 + 1 * (0.9 - 0.2) / M, 1 - 1**0.2 / M**0.2

    def move(i, d):
        best, (r1, r2) = new.ranked[0][d], new.draws[0][:, i, d]
        if r1 > moa:
            return best / mop * 0.5 if r2 < 0.5 else best * mop * 0.5
        return best - mop * 0.5 if r2 < 0.5 else best + mop * 0.5

    check(new.x, move)
