"""The single-use addresses on which a WebHook activity is told that its work is done."""

import hashlib
import secrets

from factories.database import writing
from factories.definitions.node import Json
from factories.sealing import seal
from runner.engine.attempts import enqueue
from runner.engine.steps import lock_run
from runner.models import ActivityRun, Phase

PATH = "/callbacks/"
LARGEST_BODY = 4 * 2**20


def new_token() -> tuple[str, str]:
    """The token, and the digest that is stored in its place."""
    token = secrets.token_urlsafe(32)
    return token, _digest(token)


def receive(token: str, body: Json) -> bool:
    """False if no attempt waits for that token: it is wrong, used, or its attempt has ended."""
    waiting = ActivityRun.objects.filter(callback_digest=_digest(token))
    run_id = waiting.values_list("run_id", flat=True).first()
    if run_id is None:
        return False
    with writing():
        lock_run(run_id)
        attempt = waiting.first()
        if attempt is None:
            return False
        attempt.callback_digest, attempt.sealed_callback = "", seal(body)
        changed = ["callback_digest", "sealed_callback"]
        # If a worker still holds it, that worker finds the body when it pauses.
        if attempt.phase == Phase.PAUSED:
            enqueue(attempt)
            changed += ["phase", "status", "due_at"]
        attempt.save(update_fields=changed)
    return True


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
