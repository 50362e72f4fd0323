"""Pictures, drawn from plain arrays and tables. Matplotlib is slow to load, so results import these on first use."""
