from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.cuts cimport Cutter


cdef struct Event:
    int before
    int what


cdef class LandmarkCut(Cutter):
    cdef vector[Event] events
    cdef vector[int] latest, taken, start, actions, worth
    cdef vector[char] refined, is_taken
    cdef unordered_map[word, int] numbers
    cdef vector[double] scores
    cdef long long refinements, trials
    cdef int head
    cdef bint keeping
    cdef double h

    cdef double refine(self, int node, word* state) except -1 nogil
    cdef double inherit(self, int node, int action) except -1 nogil
    cdef int keep(self, int cost) except -1 nogil
    cdef bint is_cut(self, int landmark, int cost) noexcept nogil
    cdef double recall(self) except -1 nogil
    cdef int try_rankings(self, word* state) except -1 nogil
