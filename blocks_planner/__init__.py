"""A robot arm that builds block towers, and finishes the job when things go wrong."""

__version__ = "0.1.0"
