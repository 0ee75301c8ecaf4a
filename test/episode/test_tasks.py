import random
from collections import Counter

import pytest

from blocks_planner.blocks.domain import state_of, towers_of
from blocks_planner.episode.tasks import block_names, random_scenario, random_towers
from blocks_planner.errors import InputError


@pytest.mark.parametrize(
    ("blocks", "sizes", "counts"),
    [
        ((5, 10), {5, 6, 7, 8, 9, 10}, {2, 3, 4}),
        (2, {2}, {1, 2}),
        ((3, 3), {3}, {2, 3}),
        (24, {24}, {3, 4}),
        (100, {100}, {10}),
    ],
)
def test_tasks_have_the_stated_shape(blocks, sizes, counts):
    scenarios = [random_scenario(seed, blocks) for seed in range(60)]
    assert {len(scenario.blocks) for scenario in scenarios} == sizes
    for scenes in ([s.start for s in scenarios], [towers_of(s.goal) for s in scenarios]):
        assert set(map(len, scenes)) == counts
        assert all(1 <= len(tower) <= 10 for towers in scenes for tower in towers)
    for scenario in scenarios:
        assert sorted(scenario.blocks) == sorted(atom.args[0] for atom in scenario.goal)
        assert not scenario.goal <= state_of(scenario.start)


def test_a_seed_fixes_the_task():
    assert random_scenario(7) == random_scenario(7)
    assert random_scenario(7).start != random_scenario(8).start


def test_cuts_are_equally_likely():
    rng = random.Random(0)
    cuts = Counter(tuple(map(len, random_towers("ABCDEF", rng, (3, 3), 3))) for _ in range(2100))
    assert len(cuts) == 7
    assert all(240 < times < 360 for times in cuts.values())


def test_names_go_on_past_z():
    assert block_names(28)[24:] == ["Y", "Z", "AA", "AB"]
    assert len(set(block_names(1000))) == 1000


@pytest.mark.parametrize("blocks", [1, (6, 5), 1001])
def test_impossible_sizes(blocks):
    with pytest.raises(InputError, match="2 to 1,000 blocks"):
        random_scenario(0, blocks)
