cimport cython
from libc.math cimport fabs, sqrt


@cython.locals(k=int)
cdef bint _alike(const unsigned char* pixel, double* total, int count) noexcept nogil

@cython.locals(
    width=int, height=int, row=int, column=int, seed=int, pixel=int, other=int, head=int, tail=int,
    first=int, count=int, side=int, k=int,
)
cpdef int grow(
    const float[:, ::1] depth,
    const unsigned char[:, ::1] colour,
    const int[::1] sources,
    bint by_colour,
    double step,
    int least,
    const unsigned char[:, ::1] seeds,
    int shift,
    int[::1] labels,
    int[::1] pixels,
    int[::1] ends,
) noexcept

@cython.locals(
    row=int, pixel=Py_ssize_t, raised=bint, low=int, high=int, x=float, y=float, z=float,
    farthest=float, rise=float,
)
cpdef void mark_raised(
    const float[:, ::1] depth,
    const float[:, ::1] slopes,
    const double[::1] up,
    float lowest,
    const unsigned char[::1] taken,
    int[::1] labels,
) noexcept

@cython.locals(
    width=int, i=int, side=int, stride=int, pixel=int, other=int, count=int, k=int, beyond=int
)
cpdef int outline(
    const float[:, ::1] depth,
    const int[::1] labels,
    const unsigned char[::1] taken,
    const int[::1] pixels,
    double step,
    int reach,
    int[:, ::1] border,
) noexcept
