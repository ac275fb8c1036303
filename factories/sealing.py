"""Encryption of the documents that hold secrets. The key is kept apart from the database."""

import json
from typing import Any

from django.conf import settings

from factories.definitions.node import Json

_SEALED = "sealed:"


class WrongKey(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The stored secrets were encrypted with another key. Put the server's secrets.key in "
            "this home folder, or set HEADRACE_SECRETS_KEY to its contents."
        )


def seal(value: Json) -> str:
    from cryptography.fernet import Fernet

    return Fernet(settings.HEADRACE_SECRETS_KEY).encrypt(json.dumps(value).encode()).decode()


def unseal(sealed: str) -> Any:
    from cryptography.fernet import Fernet, InvalidToken

    try:
        return json.loads(Fernet(settings.HEADRACE_SECRETS_KEY).decrypt(sealed))
    except InvalidToken:
        raise WrongKey from None


def pack(value: Json, *, is_secret: bool) -> str:
    """For a column that no page shows. It is encrypted only if it needs to be."""
    return _SEALED + seal(value) if is_secret else json.dumps(value)


def unpack(packed: str) -> Any:
    return (
        unseal(packed.removeprefix(_SEALED)) if packed.startswith(_SEALED) else json.loads(packed)
    )
