"""Events in memory, and the times, lengths and limits that describe them."""
