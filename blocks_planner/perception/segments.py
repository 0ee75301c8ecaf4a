# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Cuts what stands on the table into segments. The ``.pxd`` beside it has the C types.

A pixel is its index in the flattened image. Its label is ``LOW``, ``RAISED`` or, from 1 up, the
number of its segment.
"""

import cython
from cython.cimports.libc.math import fabs, sqrt

LOW = cython.declare(cython.int, -1)  # the table, no depth, or the image's border
RAISED = cython.declare(cython.int, 0)
CRUMB = cython.declare(cython.int, -2)  # raised, in a segment that is too small to keep
FARTHEST = cython.declare(cython.double, 100)  # metres; more stands for no depth
COLOUR_NOISE = cython.declare(cython.double, 8)  # levels of 255 that a pixel may be off its paint
TINT = cython.declare(cython.double, 0.05)  # and this share of its brightness more
SHADE = cython.declare(cython.double, 2.2)  # how many times brighter one face may be than another
DARK = cython.declare(cython.double, 30)  # levels below which a ratio of brightness means little


def mark_raised(depth, slopes, up, lowest, taken, labels):
    """Label the free pixels that are over ``lowest`` along ``up``, in the camera's frame."""
    height, width, flat = depth.shape[0], depth.shape[1], cython.address(depth[0, 0])
    x, y, z, farthest, low, high = up[0], up[1], up[2], FARTHEST, LOW, RAISED
    lean, used, out = (
        cython.address(slopes[0, 0]),
        cython.address(taken[0]),
        cython.address(labels[0]),
    )
    for pixel in range(height * width):
        # Without a branch, several pixels are taken at once.
        rise = flat[pixel] * (lean[2 * pixel] * x + lean[2 * pixel + 1] * y + z)
        raised = (flat[pixel] > 0) & (flat[pixel] < farthest) & (rise > lowest) & (used[pixel] == 0)
        out[pixel] = high if raised else low
    labels[:width] = LOW
    labels[(height - 1) * width :] = LOW
    for row in range(height):
        labels[row * width] = labels[(row + 1) * width - 1] = LOW


def grow(depth, colour, sources, by_colour, step, least, seeds, shift, labels, pixels, ends):
    """Label the ``RAISED`` pixels by region growing, and return the number of segments.

    Neighbours join if their depths are within ``step`` and, ``by_colour``, if the new one has the
    segment's paint. Segment n is ``pixels[ends[n - 1]:ends[n]]``, of at least ``least`` pixels.
    Segments start only in the tiles that ``seeds`` marks, which are 2 ** ``shift`` pixels wide.
    """
    total = cython.declare(cython.double[3])
    sides = cython.declare(cython.int[4])
    flat = cython.address(depth[0, 0])
    width = depth.shape[1]
    sides[0], sides[1], sides[2], sides[3] = -1, 1, -width, width
    count = tail = ends[0] = 0
    for seed in range(labels.shape[0]):
        if labels[seed] != RAISED or not seeds[seed // width >> shift, seed % width >> shift]:
            continue
        first = head = tail
        labels[seed], pixels[tail] = count + 1, seed
        tail += 1
        for k in range(3):
            total[k] = colour[sources[seed], k]
        while head < tail:
            pixel = pixels[head]
            head += 1
            for side in range(4):
                other = pixel + sides[side]
                if labels[other] != RAISED or fabs(flat[other] - flat[pixel]) > step:
                    continue
                paint = cython.address(colour[sources[other], 0])
                if by_colour and not _alike(paint, total, tail - first):
                    continue
                labels[other], pixels[tail] = count + 1, other
                tail += 1
                for k in range(3):
                    total[k] += paint[k]
        if tail - first >= least:
            count += 1
            ends[count] = tail
        else:
            for k in range(first, tail):
                labels[pixels[k]] = CRUMB
            tail = first
    return count


def outline(depth, labels, taken, pixels, step, reach, border):
    """List where ``pixels`` border on another segment or a ``taken`` pixel; return how often.

    A row of ``border`` is the pixel, its neighbour, and what lies beyond: the pixel that is
    ``reach`` out, past a rounded edge, or a nearer one of something in front.
    """
    sides = cython.declare(cython.int[4])
    flat = cython.address(depth[0, 0])
    width = depth.shape[1]
    sides[0], sides[1], sides[2], sides[3] = -1, 1, -width, width
    count = 0
    for i in range(pixels.shape[0]):
        pixel = pixels[i]
        for side in range(4):
            stride = sides[side]
            if labels[pixel + stride] == labels[pixel] and not taken[pixel + stride]:
                continue
            beyond = pixel + stride
            for k in range(1, 2 * reach + 2):
                other = pixel + k * stride
                if not 0 <= other < labels.shape[0]:
                    break
                if labels[other] == labels[pixel] and not taken[other]:
                    beyond = -1  # a speck or a hole in the segment, and not its border
                    break
                if flat[other] > 0:
                    beyond = other
                    if k >= reach or flat[other] < flat[pixel] - step:
                        break
            if beyond >= 0:
                border[count, 0], border[count, 1], border[count, 2] = pixel, pixel + stride, beyond
                count += 1
    return count


def _alike(pixel, total, count):
    """Whether light and shade could make ``pixel`` of the mean colour ``total`` / ``count``."""
    own = mean = shared = 0.0
    for k in range(3):
        own += pixel[k] * pixel[k]
        mean += total[k] * total[k]
        shared += pixel[k] * total[k]
    off = own - shared * shared / (mean + 1)
    own, mean = sqrt(own), sqrt(mean) / count
    if own + DARK > SHADE * (mean + DARK) or mean + DARK > SHADE * (own + DARK):
        return False
    return off < (COLOUR_NOISE + TINT * own) * (COLOUR_NOISE + TINT * own)
