"""Encryption of the documents that hold secrets. The key is kept apart from the database."""

import hashlib
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.conf import settings

from factories.definitions.node import Json

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

_SEALED = "sealed:"


class WrongKey(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The stored secrets were encrypted with another key. Put the server's secrets.key in "
            "this home folder, or set HEADRACE_SECRETS_KEY to its contents."
        )


def seal(value: Json) -> str:
    return _cipher(settings.HEADRACE_SECRETS_KEY).encrypt(json.dumps(value).encode()).decode()


def unseal(sealed: str) -> Any:
    return json.loads(_opened(sealed, settings.HEADRACE_SECRETS_KEY))


def resealed(sealed: str) -> str:
    """With the first key. It stays as it is if it has that one already."""
    with suppress(WrongKey):
        _opened(sealed, _first_key())
        return sealed
    content = _opened(sealed, settings.HEADRACE_SECRETS_KEY)
    return _cipher(_first_key()).encrypt(content).decode()


def key_id(key: str | None = None) -> str:
    """Tells a key, by default the first, from others, and nothing else about it."""
    return hashlib.sha256((_first_key() if key is None else key).encode()).hexdigest()[:16]


def _first_key() -> str:
    keys: str = settings.HEADRACE_SECRETS_KEY
    return keys.partition(",")[0]


def _cipher(keys: str) -> "MultiFernet":
    """The first key encrypts, and any of them decrypts."""
    from cryptography.fernet import Fernet, MultiFernet

    return MultiFernet(map(Fernet, keys.split(",")))


def _opened(sealed: str, keys: str) -> bytes:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher(keys).decrypt(sealed)
    except InvalidToken:
        raise WrongKey from None


def pack(value: Json, *, is_secret: bool) -> str:
    """For a column that no page shows. It is encrypted only if it needs to be."""
    return _SEALED + seal(value) if is_secret else json.dumps(value)


def unpack(packed: str) -> Any:
    return (
        unseal(packed.removeprefix(_SEALED)) if packed.startswith(_SEALED) else json.loads(packed)
    )
