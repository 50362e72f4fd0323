"""Reading event files as people have them: file → table → times, marks and sequences → `Events`."""

from tf_tpp.reading.reader import read_events

__all__ = ["read_events"]
