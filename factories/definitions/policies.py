"""How often an activity is tried, and for how long. The two versions count differently."""

from dataclasses import dataclass
from datetime import timedelta

from factories.definitions.fields import Settings, choice, flag, integer, no_effect, timespan
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Activity

_NONE = timedelta()


@dataclass(frozen=True)
class Attempts:
    timeout: timedelta | None
    per_round: int = 1
    pause: timedelta = _NONE
    rounds: int = 1
    pause_between_rounds: timedelta = _NONE

    def pause_after(self, attempt: int) -> timedelta | None:
        """The wait after that attempt fails, counting from 0. None if it was the last."""
        made = attempt + 1
        if made >= self.per_round * self.rounds:
            return None
        return self.pause if made % self.per_round else self.pause_between_rounds


class SlicePolicy(Settings):
    """An activity's `policy` in version 1."""

    concurrency = integer("concurrency", "Slices that run at once.", most=10).default(1)
    order = choice(
        "executionPriorityOrder", "Which due slice runs next.", "OldestFirst", "NewestFirst"
    ).default("OldestFirst")
    retry = integer("retry", "Attempts in one round, with no pause.", most=10).default(0)
    long_retry = integer("longRetry", "Rounds of attempts.", most=10).default(1)
    long_retry_interval = timespan("longRetryInterval", "The pause between rounds.").default(_NONE)
    timeout = timespan("timeout", "The limit for one attempt. Zero means none.").default(_NONE)
    delay = timespan("delay", "Added to a slice's due time.").default(_NONE)
    style = no_effect("style", "The output dataset's availability decides.")

    @property
    def attempts(self) -> Attempts:
        return Attempts(
            timeout=self.timeout or None,
            per_round=max(1, self.retry),
            rounds=max(1, self.long_retry),
            pause_between_rounds=self.long_retry_interval,
        )


class RunPolicy(Settings):
    """An activity's `policy` in version 2."""

    timeout = timespan("timeout", "The limit for one attempt.").default(timedelta(hours=12))
    retry = integer("retry", "Further attempts after a failure.").default(0)
    retry_interval = integer(
        "retryIntervalInSeconds", "The pause before each of them.", most=86_400
    ).default(30)
    secure_input = flag("secureInput", "Hide the input from Monitor.").default(False)
    secure_output = flag("secureOutput", "Hide the output from Monitor.").default(False)

    @property
    def attempts(self) -> Attempts:
        pause = timedelta(seconds=self.retry_interval)
        return Attempts(timeout=self.timeout or None, per_round=self.retry + 1, pause=pause)


class RunLimits(Settings):
    """A version 2 pipeline's `properties`."""

    concurrency = integer("concurrency", "Runs at once. The others are queued.", least=1).optional()


def policy_of(activity: Activity, adf_version: AdfVersion) -> SlicePolicy | RunPolicy:
    return (SlicePolicy if adf_version == 1 else RunPolicy)(activity.node.get("policy"))
