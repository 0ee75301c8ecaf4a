cimport cython
from libc.math cimport fabs
from libc.stdlib cimport abs


@cython.locals(y=int, x=int, lowest=float, highest=float)
cdef bint _is_new(
    float value, const float[:, ::1] before, int row, int column, float step
) noexcept nogil

@cython.locals(row=int, column=int, at=int, tint=int, moved=bint)
cpdef void count_changes(
    const float[:, ::1] depth,
    const unsigned char[:, ::1] colour,
    const float[:, ::1] old_depth,
    const unsigned char[:, ::1] old_colour,
    float step,
    int shift,
    int[:, ::1] tiles,
    int[:, ::1] holes,
) noexcept

@cython.locals(y=int, x=int, row=int, column=int)
cpdef void copy_tiles(
    const unsigned char[:, ::1] new,
    unsigned char[:, ::1] old,
    const unsigned char[:, ::1] tiles,
    int height,
    int width,
) noexcept
