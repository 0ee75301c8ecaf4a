from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.relaxed cimport Relaxed


cdef class HAdd(Relaxed):
    cdef vector[int] needed, missing, supporter, chosen

    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
    cdef int explore(self, word* state, int until) except -1 nogil
    cdef long long relaxed_plan(self) except -1 nogil


cdef class HFF(HAdd):
    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
