"""What a fitted model answers: scores, the next event, simulated futures and count forecasts."""
