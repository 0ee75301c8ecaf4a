cimport cython
from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word


@cython.final
cdef class Rows:
    cdef vector[int] start, items

    cpdef list row(self, int i)
    cpdef Rows inverted(self, int columns)


@cython.final
cdef class Masks:
    cdef vector[int] start, index
    cdef vector[word] bits


@cython.final
cdef class Space:
    cdef readonly list atoms, actions
    cdef readonly dict number
    cdef object paced
    cdef readonly int width
    cdef Rows pre, add, by_first, by_pair
    cdef Masks needs, adds, deletes
    cdef vector[int] cost, goal, second
    cdef vector[word] init, goal_bits, found

    cdef vector[word] pack(self, state)
    cdef frozenset unpack(self, word* state)
    cdef bint is_goal(self, word* state) noexcept nogil
    cdef int applicable(self, word* state, int* actions) noexcept nogil
    cdef void progress(self, word* state, int action, word* after) noexcept nogil
