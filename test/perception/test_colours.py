import numpy as np
import pytest

from blocks_planner.episode.tasks import block_names
from blocks_planner.perception.colours import COLOURS, colour_name, difference, rgb_of
from blocks_planner.sim.layout import palette


@pytest.mark.parametrize("count", [10, 30])
def test_a_paint_in_the_shade_is_nearest_to_itself(count):
    colours = list(palette(block_names(count), {}).values())
    for colour in colours:
        shaded = tuple(np.multiply(colour, 0.5))
        assert min(colours, key=lambda other: difference(shaded, other)) == colour


def test_each_named_colour_has_its_own_name():
    names = [name for name in COLOURS if name != "gray"]
    assert [colour_name(rgb_of(COLOURS[name])) for name in names] == names


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("#275e4e", "green"),
        ("#0d527b", "blue"),
        ("#821420", "red"),
        ("#46306e", "purple"),
        ("#26221f", "black"),
        ("#e6e0d8", "white"),
    ],
)
def test_dull_paints_have_the_names_that_people_give_them(code, name):
    assert colour_name(rgb_of(code)) == name
