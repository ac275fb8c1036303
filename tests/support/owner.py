"""Signing in as the owner, with `world` then working on that person's draft."""

from functools import partial

from studio.access.links import owner_sign_in_path


def work_as_owner(client, world):
    client.get(owner_sign_in_path())
    owner = f"user/{client.session['_auth_user_id']}"
    world.save = partial(world.save, owner=owner)
