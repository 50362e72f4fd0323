"""Judging models by fitting them anew: against each other, and by replayed forecasts."""
