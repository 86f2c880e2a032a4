class InputError(Exception):
    """Something a person can put right. Its message is shown as it is: on a page, in the API, or with exit status 2."""


class ConflictError(InputError):
    """The request is well formed, but the state of the project does not allow it."""


class NotFoundError(InputError):
    """The request names something that is not there."""


class AccessError(InputError):
    """The server does not know the token, or its owner's role does not allow the request."""


class ServerError(Exception):
    """The server cannot be reached, has failed, is too old, or is not Kappadesk."""


class JudgingError(Exception):
    """This answer got no usable reply. The verdict is failed, with the message as its reason."""


class NotApplicableError(Exception):
    """There is nothing to measure in this answer. The message says what it lacks."""


class RowError(Exception):
    """Says what is wrong with a row. Whoever catches it adds the place."""
