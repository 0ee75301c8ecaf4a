import numpy as np
import pytest

from blocks_planner.episode.tasks import block_names
from blocks_planner.errors import InputError
from blocks_planner.perception.colours import NO_BLOCK, Palette
from blocks_planner.sim.layout import palette


@pytest.mark.parametrize("count", [1, 10, 24, 30])
def test_each_block_keeps_its_label_in_the_shade(count):
    colours = palette(block_names(count), {})
    shades = np.linspace(0.4, 1, 7)[:, None, None] * list(colours.values())
    assert (Palette(colours).label((255 * shades).astype(np.uint8)) == np.arange(count)).all()


def test_greys_pale_colours_and_strange_hues_are_no_block():
    pixels = np.array([(0, 0, 0), (128, 130, 126), (255, 255, 255), (250, 220, 220), (0, 200, 0)])
    assert (Palette({"A": (0.9, 0.1, 0.1)}).label(pixels.astype(np.uint8)) == NO_BLOCK).all()


@pytest.mark.parametrize(
    ("colours", "words"),
    [
        ({"A": (1, 0, 0.05), "B": (0.5, 0.03, 0)}, "cannot tell A from B: their hues are 7°"),
        ({"A": (1, 0, 0), "W": (0.95, 0.95, 0.95)}, "cannot tell W from the arm"),
        ({"K": (0.1, 0, 0)}, "cannot tell K from the arm"),
        (palette(block_names(31), {}), "1 to 30 blocks apart, not 31"),
    ],
)
def test_colours_that_cannot_be_told_apart_are_refused(colours, words):
    with pytest.raises(InputError, match=words):
        Palette(colours)
