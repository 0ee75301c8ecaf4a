cimport cython
from libc.math cimport copysign, fabs

from blocks_planner.perception.alignment cimport Crossing, beside, cross, eye_in_box, into_box, meet


@cython.locals(hit=Crossing)
cdef bint _hits(
    const double* eye, const double* ray, const double* half, double margin
) noexcept nogil


@cython.final
cdef class Census:
    cdef readonly int area, top_area, facing, on_top, holes, through, past, ledge
    cdef readonly object window, surface, screen, lid, touching, ring, crowding

    @cython.locals(
        row=int, column=int, pixel=int, k=int, on=int, near=int, high=int, front=int,
        hit=Crossing, distance=double, aside=double, wide=double, lid=int,
        around=int, lists="int[:, ::1]",
    )
    cdef void _count(
        self,
        const float[:, ::1] depth,
        const float[:, ::1] slopes,
        int top,
        int bottom,
        int left,
        int right,
        const double[:, ::1] camera,
        const double[:, ::1] box,
        const double[::1] half,
        double margin,
    )
