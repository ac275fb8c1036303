"""What a branch and a root folder may be called, on any system that clones the repository."""

import re
from collections.abc import Iterable

from dulwich.refs import Ref, check_ref_format

from factories.git.errors import GitError
from factories.git.models import LONGEST_BRANCH_NAME

HEADS = b"refs/heads/"
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)', re.IGNORECASE
)


def ref_of(branch: str) -> Ref:
    return Ref(HEADS + branch.encode())


def is_branch_name(name: str) -> bool:
    return (
        0 < len(name) <= LONGEST_BRANCH_NAME
        and name.isprintable()
        and name not in ("HEAD", "@")
        and not name.startswith(("-", "refs/"))
        and all(name.split("/"))
        and not _NOT_ON_WINDOWS.search(name)
        and check_ref_format(ref_of(name))
    )


def check_branch_name(name: str, taken: Iterable[str] = ()) -> None:
    if not is_branch_name(name):
        raise GitError(
            f"'{name[:LONGEST_BRANCH_NAME]}' cannot be a branch's name. Use up to "
            f"{LONGEST_BRANCH_NAME} letters, digits, - and _, with / between parts."
        )
    # Git keeps each branch as a file, and Windows ignores letter case.
    mine = f"{name.casefold()}/"
    for other in taken:
        theirs = f"{other.casefold()}/"
        if mine.startswith(theirs) or theirs.startswith(mine):
            raise GitError(f"There is already a branch named '{other}'. Choose another name.")


def root_folder(written: str) -> str:
    root = "/".join(filter(None, written.strip().replace("\\", "/").split("/")))
    root = "" if root == "." else root.removeprefix("./")
    is_gits_own = re.search(r"(^|/)(\.git|git~\d)(/|$)", root, re.IGNORECASE)
    if is_gits_own or _NOT_ON_WINDOWS.search(root) or not root.isprintable():
        raise GitError("The root folder must be a folder inside the repository, such as /adf.")
    return root
