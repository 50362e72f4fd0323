"""The default model: `features` of the history, read by a `network` that gives the terms of the `hazard`."""
