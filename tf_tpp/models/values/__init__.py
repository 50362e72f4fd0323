"""Numbers on events, such as magnitudes and amounts: their `law`, what the history keeps of them, and `aftershocks`."""
