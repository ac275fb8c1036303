"""Git's own protocol, over whatever carries it."""

import tempfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta
from typing import Any, cast

from dulwich import errors
from dulwich.client import GitClient
from dulwich.object_format import SHA1
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ZERO_SHA, ObjectID, ShaFile
from dulwich.pack import PackData, PackInflater, UnresolvedDeltas, pack_objects_to_data
from dulwich.refs import Ref

from factories.definitions.masking import strike
from factories.git.errors import GitError
from factories.git.names import ref_of
from factories.git.objects import object_id
from factories.git.remotes import Heads, MovedOn, heads_in
from runner.errors import Failure

PATIENCE = timedelta(seconds=30)
"""For the list of branches."""
PATIENCE_FOR_A_PACK = timedelta(minutes=5)
LARGEST_PACK = 256 * 2**20

# Dulwich meets bad data with assertions and built-in errors too.
BAD_DATA = (
    errors.GitProtocolError,
    errors.FileFormatException,
    errors.ChecksumMismatch,
    errors.ApplyDeltaError,
    UnresolvedDeltas,
    zlib.error,
    AssertionError,
    LookupError,
    ValueError,
    EOFError,
    OSError,
)


class WireRemote(ABC):
    path: str
    secrets: set[str]

    @abstractmethod
    def _client(self) -> AbstractContextManager[GitClient]: ...

    @contextmanager
    def _talking(self) -> Iterator[GitClient]:
        try:
            with self._client() as client:
                yield client
        except Failure as failure:
            raise GitError(self._shown(failure.message)) from None
        except BAD_DATA as error:
            cause = self._shown(str(error) or type(error).__name__)
            raise GitError(f"The exchange with the remote failed: {cause}") from None

    def _shown(self, words: str) -> str:
        """The remote's own words could quote the credential."""
        return " ".join(strike(words, self.secrets).replace("\0", "").split())[:600]

    def fetch(
        self,
        wanted: Callable[[Heads], list[str]],
        held: list[str],
        receive: Callable[[Iterable[ShaFile]], None],
    ) -> Heads:
        def wants(refs: Any, depth: int | None = None) -> list[ObjectID]:
            return [object_id(each) for each in wanted(heads_in(refs))]

        with tempfile.SpooledTemporaryFile(LARGEST_PACK) as pack, self._talking() as client:

            def take(data: bytes) -> int:
                if pack.tell() + len(data) > LARGEST_PACK:
                    raise GitError(f"The remote sent over {LARGEST_PACK // 2**20} MB at once.")
                return pack.write(data)

            walker = ObjectStoreGraphWalker(map(object_id, held), lambda sha: [])
            # Version 2 would let the remote send us to other addresses.
            result = client.fetch_pack(
                self.path, cast(Any, wants), walker, take, protocol_version=0
            )
            if size := pack.tell():
                pack.seek(0)
                with closing(PackData.from_file(pack, SHA1, size)) as data:
                    data.check()
                    receive(PackInflater.for_pack_data(data))
        return heads_in(result.refs)

    def push(self, branch: str, old: str, new: str, objects: list[ShaFile]) -> None:
        ref, said = ref_of(branch), bytearray()

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            if refs.get(ref, ZERO_SHA) != (old.encode() or ZERO_SHA):
                raise MovedOn(branch)
            return {ref: object_id(new)}

        def pack(*haves_and_wants: object, **options: object) -> Any:
            return pack_objects_to_data(objects)

        with self._talking() as client:
            result = client.send_pack(self.path.encode(), update, pack, progress=said.extend)
        statuses = result.ref_status or {}
        if refusal := statuses.get(ref, None if statuses or not objects else "it gave no answer"):
            cause = self._shown(f"{refusal}. {said.decode(errors='replace')}")
            raise GitError(f"The remote refused the push to '{branch}': {cause}")
