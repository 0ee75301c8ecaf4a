from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.relaxed cimport Relaxed
from blocks_planner.planning.kernel.space cimport Rows


cdef struct Rule:
    int missing
    int critical


cdef class Cutter(Relaxed):
    cdef Rows adders
    cdef vector[Rule] fresh, rules
    cdef vector[vector[int]] rankings
    cdef int* ranked
    cdef vector[int] left, zone, cut
    cdef vector[char] in_zone, in_cut

    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
    cdef double cut_all(self, word* state) except -1 nogil
    cdef int keep(self, int cost) except -1 nogil
    cdef int explore(self, word* state) except -1 nogil
    cdef int find_cut(self) except -1 nogil
    cdef int lower(self) except -1 nogil
