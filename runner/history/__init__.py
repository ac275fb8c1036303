"""Reading past and present runs. No reader's work grows with the length of the history."""

from runner.history.card import detail_of
from runner.history.runs import runs_of, summarise

__all__ = ["detail_of", "runs_of", "summarise"]
