"""Is a model any good? Goodness of fit, comparison with other models, and replayed forecasts."""
