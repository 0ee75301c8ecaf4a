cimport cython
from libcpp.vector cimport vector

from blocks_planner.planning.kernel.bits cimport word
from blocks_planner.planning.kernel.nodes cimport Nodes


@cython.final
cdef class States:
    cdef Nodes nodes, pieces
    cdef int width
    cdef vector[int] offsets
    cdef vector[word] keys, codes, loaded, loaded_key

    cdef int number(self, word* states, int total, int* nodes) except -1 nogil
    cdef int shorten(self, word* state, word* key) except -1 nogil
    cdef void load(self, int node, word* state) noexcept nogil
