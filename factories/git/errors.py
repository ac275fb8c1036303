from factories.drafts.base import DraftError


class GitError(DraftError):
    """It was refused or it failed, and no work was lost."""
