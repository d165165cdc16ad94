"""Why an action said no. Each has words for a person, a code for a program, and the HTTP status that fits."""


class Refused(Exception):
    status = 400
    code = "invalid"

    def __init__(self, detail: str, code: str | None = None, status: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.status = status or self.status


class Invalid(Refused):
    pass


class NotSignedIn(Refused):
    status, code = 401, "not_authenticated"


class Forbidden(Refused):
    status, code = 403, "forbidden"


class NotFound(Refused):
    """Also for what the account may not see, so that its existence stays private."""

    status, code = 404, "not_found"


class Conflict(Refused):
    status, code = 409, "conflict"


class KeptLate(Conflict):
    """An answer that came too late to count. The server has it, so the sender need not keep its copy."""


class TooLarge(Refused):
    status, code = 413, "too_large"


class Throttled(Refused):
    status, code = 429, "throttled"


class Unavailable(Refused):
    """The database or the storage cannot take the change now. Nothing was written, and a retry is safe."""

    status, code = 503, "unavailable"
