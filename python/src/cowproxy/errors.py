class CowproxyError(RuntimeError):
    """A failure that the user can mend. `kind` is that of the HTTP API, such as `not-found`."""

    def __init__(self, kind: str, message: str, remedy: str) -> None:
        super().__init__(kind, message, remedy)
        self.kind = kind
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message.removesuffix('.')}. {self.remedy}"
