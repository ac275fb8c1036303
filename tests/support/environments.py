"""Giving the world's factory an environment, as its owner would under Manage."""

from factories.environments.environment import LIVE
from factories.environments.stored import environment_of, parsed, revised, store_environment
from factories.lifecycle import create_factory


def give_environment(world, text, name=LIVE, **variables):
    world.environment = name
    world.factory = world.factory or create_factory("test-factory", 2)
    environment = revised(environment_of(world.factory, name), parsed(name, text), variables)
    store_environment(world.factory, environment, text)


def on_runtime(service, runtime):
    reference = {"referenceName": runtime, "type": "IntegrationRuntimeReference"}
    service.document["properties"]["connectVia"] = reference
    return service
