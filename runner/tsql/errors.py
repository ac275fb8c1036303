"""Why a statement did not run."""

REFUSAL = "The SQL stand-in cannot run "


class SqlError(Exception):
    """The statement is wrong. The wording follows SQL Server's, which people search for."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


class MissingTable(SqlError):
    """The statement names a table that is not there."""


class Refused(SqlError):
    """The statement may be sound, but the stand-in cannot promise the real server's answer."""

    def __init__(self, feature: str, advice: str = "", line: int | None = None) -> None:
        super().__init__(f"{REFUSAL}{feature}. {advice}".rstrip(), line)
