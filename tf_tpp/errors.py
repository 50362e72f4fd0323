"""The one exception that means "the input is wrong", as opposed to a fault in tf-tpp."""


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; commands print it alone and exit with status 2."""
