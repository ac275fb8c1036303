"""A container's place among its iterations. It is pure, and stays small however many there are."""

from dataclasses import dataclass, field


@dataclass
class Loop:
    body: list[str | int]
    """The way from the container's `typeProperties` to its list of activities."""
    count: int
    at_once: int
    items_key: str = ""
    until_key: str = ""
    begun: int = 0
    running: list[int] = field(default_factory=list)
    failures: int = 0
    first_failure: str = ""
    earlier: list[str] = field(default_factory=list)
    """In a rerun: the same container's attempts whose results may be reused, newest first."""
    is_settled: bool = False
    """In a rerun: even its failures are taken over."""
    held: int = 0
    """How many activities in it, at any depth, are at a breakpoint."""
    seconds_left: float | None = None
    """Of its timeout, while there are any."""

    def begin_more(self) -> range:
        """Fill the free places, and give the iterations that go into them."""
        indexes = range(self.begun, min(self.count, self.begun + self.at_once - len(self.running)))
        self.running += indexes
        self.begun += len(indexes)
        return indexes

    def end_iteration(self, index: int, failure: str) -> None:
        self.running.remove(index)
        if self.until_key:
            self.failures, self.first_failure = 0, ""
        self.failures += bool(failure)
        self.first_failure = self.first_failure or failure

    def begin_no_more(self) -> None:
        self.count = self.begun

    @property
    def first_failed_item(self) -> int:
        """From 1. A ForEach's failure starts with `Item 3 of 10`."""
        return int(self.first_failure.split()[1])

    @property
    def is_over(self) -> bool:
        return not self.running and self.begun >= self.count
