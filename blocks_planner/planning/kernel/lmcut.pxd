from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.relaxed cimport Relaxed
from blocks_planner.planning.kernel.space cimport Rows


cdef struct Rule:
    int missing
    int critical


cdef struct Landmark:
    int first
    int last
    int cost


cdef class LandmarkCut(Relaxed):
    cdef Rows adders
    cdef vector[Rule] fresh, rules
    cdef vector[int] left, parent_left, zone, cuts
    cdef vector[char] in_zone, in_cut
    cdef vector[Landmark] landmarks
    cdef vector[word] parent
    cdef bint inherited
    cdef double parent_h

    cdef int expanding(self, int node, word* state) except -1 nogil
    cdef int evaluate(self, word* states, int total, int via, double* values) except -1 nogil
    cdef double cut_all(self, word* state, bint keep) except -1 nogil
    cdef int explore(self, word* state) except -1 nogil
    cdef int find_cut(self) except -1 nogil
    cdef int lower(self, int first) except -1 nogil
    cdef int offer(self, int action) except -1 nogil
    cdef void choose(self, int action) noexcept nogil
