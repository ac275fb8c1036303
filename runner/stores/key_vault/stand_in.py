"""`local/secrets.json`, which stands in for every vault.

{"db-password": "for any vault", "myvault": {"api-key": "for this vault only"}}
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from factories.definitions.errors import did_you_mean
from runner.errors import Failure
from runner.stores.base import LocalFolders

SECRETS_FILE = "secrets.json"
FAULT = "KeyVaultFailed"


class LocalSecrets:
    def __init__(self, local: LocalFolders, *, may_write: bool = True) -> None:
        self._may_write = may_write
        self._fixtures = local.fixtures
        self._file = local.fixtures / SECRETS_FILE

    def of_vault(self, vault_names: Sequence[str]) -> dict[str, str]:
        """By name in lower case: a vault's names ignore case."""
        entries = self.entries()
        wanted = {name.lower() for name in vault_names}
        sections = [{name: each for name, each in entries.items() if not isinstance(each, dict)}]
        sections += [
            each
            for name, each in entries.items()
            if isinstance(each, dict) and name.lower() in wanted
        ]
        secrets = {}
        for section in sections:
            for name, value in section.items():
                if value is None:
                    # `local init` leaves it so, to be filled in.
                    continue
                if not isinstance(value, str):
                    raise Failure(FAULT, f"{self._file}: put the value of '{name}' in quotes.")
                secrets[name.lower()] = value
        return secrets

    def missing(self, name: str, vault_names: Sequence[str]) -> Failure:
        # The file is about to be written, and could be committed before any run reads it.
        self.hide_from_git()
        near = did_you_mean(name, self.of_vault(vault_names))
        return Failure(
            FAULT,
            f"Local mode reads the vault '{vault_names[0]}' from {self._file}, which has no secret "
            f"'{name}'.{near} Add it as {json.dumps({name: '...'})}.",
        )

    def entries(self) -> dict[str, object]:
        from runner.stores.local.workspace import refuse_links, reporting

        if not self._file.exists():
            return {}
        refuse_links(self._file, self._fixtures.parent)
        self.hide_from_git()
        with reporting("read the local secrets"):
            content = self._file.read_bytes()
        try:
            entries = json.loads(content) if content.strip() else {}
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise Failure(FAULT, f"{self._file} is not JSON, at {place}: {error.msg}.") from None
        except UnicodeError:
            raise Failure(FAULT, f"{self._file} is not UTF-8. Save it as that.") from None
        if not isinstance(entries, dict):
            raise Failure(FAULT, f'{self._file} must hold an object, such as {{"name": "value"}}.')
        return entries

    def hide_from_git(self) -> None:
        """The rule goes beside `local/`, because runs change nothing in there."""
        if not self._may_write:
            return
        rules = self._fixtures.parent / ".gitignore"
        rule = f"/{self._fixtures.name}/{SECRETS_FILE}".encode()
        # Nothing can be committed from a folder that cannot be written.
        with suppress(OSError):
            written = rules.read_bytes() if rules.exists() else b""
            if not rules.is_symlink() and rule not in written.split():
                gap = b"\n" if written and not written.endswith(b"\n") else b""
                with rules.open("ab") as file:
                    file.write(gap + rule + b"\n")
