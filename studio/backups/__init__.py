"""Backing up a home folder, and bringing one back."""


class BackupError(Exception):
    pass
