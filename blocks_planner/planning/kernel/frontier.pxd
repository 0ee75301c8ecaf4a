cimport cython
from libcpp.deque cimport deque
from libcpp.map cimport map
from libcpp.pair cimport pair

ctypedef pair[double, double] Key
ctypedef pair[int, int] Entry


@cython.final
cdef class Frontier:
    cdef map[Key, deque[Entry]] buckets
    cdef deque[Entry]* latest
    cdef Key latest_key
    cdef readonly long long size

    cdef int push(self, Key key, Entry entry) except -1 nogil
    cdef Key best(self) noexcept nogil
    cdef Entry pop(self) noexcept nogil
