"""The two ways in which work ends early."""


class LiveError(Exception):
    """Something did not do what it should. Other pages go on."""


class StoppedError(Exception):
    """A signal asked the suite to stop. Only the cleanup follows."""
