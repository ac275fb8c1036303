"""The four roles. Each can do all that the one before it can."""

from enum import IntEnum


class Role(IntEnum):
    READER = 1
    """Sees definitions, with their secrets masked, and runs."""
    OPERATOR = 2
    """Starts, cancels and reruns what is published, and previews data."""
    CONTRIBUTOR = 3
    """Changes definitions, debugs and publishes."""
    OWNER = 4
    """Decides who has access, and reads the audit log."""

    @property
    def label(self) -> str:
        return "Data Factory Contributor" if self is Role.CONTRIBUTOR else self.name.capitalize()

    @classmethod
    def named(cls, text: str) -> "Role":
        for role in cls:
            if text.strip().casefold() in (role.name.casefold(), role.label.casefold()):
                return role
        raise ValueError(f"'{text}' is no role. Choose {', '.join(role.label for role in cls)}.")
