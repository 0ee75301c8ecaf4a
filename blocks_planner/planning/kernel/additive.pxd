from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.relaxed cimport Relaxed


cdef struct Wait:
    long long offer
    int missing


cdef class HAdd(Relaxed):
    cdef vector[Wait] fresh, waits
    cdef vector[int] ready, supporter, chosen

    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
    cdef int explore(self, word* state, bint whole) except -1 nogil
    cdef long long relaxed_plan(self) except -1 nogil


cdef class HFF(HAdd):
    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
