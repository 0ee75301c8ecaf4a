cimport cython
from libc.math cimport copysign, fabs, sqrt


ctypedef struct Crossing:
    double entry
    double leave
    int face


@cython.locals(i=int)
cdef void into_box(const double* box, const double* vector, double* out) noexcept nogil

@cython.locals(k=int)
cdef void eye_in_box(const double* box, const double* eye, double* out) noexcept nogil

@cython.locals(k=int, inverse=double, middle=double, reach=double, x=double, y=double)
cdef Crossing cross(
    const double* eye, const double* ray, const double* half, double margin
) noexcept nogil

@cython.locals(k=int)
cdef double meet(
    const double* eye, const double* ray, const double* half, Crossing hit, double* normal,
    double* point,
) noexcept nogil

cdef double beside(const double* point, const double* half) noexcept nogil

@cython.locals(k=int, level=int, gap=double, widest=double, along=double, x=double, y=double)
cdef double _miss_round(
    const double* eye, const double* ray, const double* half, double* normal, double* point
) noexcept nogil

@cython.locals(k=int, a=int, b=int, gap=double, widest=double, side=double, na=double, nb=double)
cdef double _miss(
    const double* eye, const double* ray, const double* half, double* normal, double* point
) noexcept nogil

@cython.locals(i=int, j=int, weight=double, soft=double)
cdef double _add(
    double* normal, double* point, double error, double sigma, double limit, double* system
) noexcept nogil

@cython.locals(i=int, j=int, k=int, factor=double, gain=double)
cdef double _solve(double* system, int free, double width, double* step) noexcept nogil

@cython.locals(i=int, j=int, a=int, b=int, scale=double)
cdef void _move(double* box, double* step) noexcept nogil


@cython.final
cdef class Sample:
    cdef const double[:, ::1] points
    cdef const double[:, ::1] rim
    cdef double eye[3]
    cdef double noise, blur
    cdef readonly int size
    cdef readonly double fitting, on_top, overhung, traced

    @cython.locals(
        n=int, i=int, k=int, hit=Crossing, error=double, outside=double, sigma=double,
        fitting=double, on_top=double, overhung=double, traced=double, behind=bint,
    )
    cdef double _cost(
        self, const double* box, const double* half, double slack, int stride, double* system
    ) noexcept

    cpdef double cost(self, const double[:, ::1] box, const double[::1] half) noexcept

    @cython.locals(k=int, axis=int, sign=int, least=double, cost=double)
    cpdef double firmness(
        self, const double[:, ::1] box, const double[::1] half, int axes, double shift
    ) noexcept

    @cython.locals(k=int, left=int, slack=double, width=double, cost=double)
    cpdef double refine(
        self, double[:, ::1] box, const double[::1] half, int free, bint rough
    ) noexcept

    @cython.locals(
        start=int, corner=int, n=int, i=int, k=int, count=int, stride=int, best=int,
        near=bint, height=double, highest=double, cost=double,
    )
    cpdef void place(
        self, double[:, :, ::1] boxes, const double[::1] half, int first, int last, double[::1] costs
    ) noexcept
