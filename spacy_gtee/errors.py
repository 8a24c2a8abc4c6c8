class InputError(ValueError):
    """A fault that the user can mend. The command line prints it as one line, with no traceback."""
