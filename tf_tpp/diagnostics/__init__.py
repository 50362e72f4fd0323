"""Looking into one fitted model: whether it fits some events."""
