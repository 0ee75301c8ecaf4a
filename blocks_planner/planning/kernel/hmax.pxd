from libcpp.pair cimport pair
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.evaluator cimport Evaluator
from blocks_planner.planning.kernel.space cimport Masks, Rows

ctypedef pair[int, int] Span
ctypedef pair[long long, Span] Due


cdef struct Firing:
    word lanes
    int rule


cdef class HMax(Evaluator):
    cdef Rows pre, add
    cdef Masks readers
    cdef vector[int] cost, listed
    cdef vector[word] reached, arriving, fired, stale
    cdef vector[Firing] firings
    cdef priority_queue[Due] agenda
    cdef int used
    cdef word live

    cdef int evaluate(self, word* states, int total, double* values) except -1 nogil
    cdef void begin(self, word* states, int total) noexcept nogil
    cdef int fire(self, long long now) except -1 nogil
    cdef long long advance(self) noexcept nogil
