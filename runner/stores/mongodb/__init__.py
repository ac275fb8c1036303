"""MongoDB, Atlas, and Cosmos DB's API for MongoDB."""

from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.drivers import Driver
from runner.stores.mongodb.settings import MongoSettings

FAMILY = "MongoDB"

MONGODB = record_store(
    __name__,
    "MongoStore",
    FAMILY,
    names=("MongoDbV2", "MongoDbAtlas", "CosmosDbMongoDbApi", "MongoDb", "OnPremisesMongoDb"),
    help="Documents in the collections of a database, also in Atlas or Cosmos DB.",
    settings=MongoSettings,
    templates={
        1: ("OnPremisesMongoDb", {"server": "db.example.com", "databaseName": "sales"}),
        2: ("MongoDbV2", {"connectionString": "mongodb://db.example.com", "database": "sales"}),
    },
    evidence=Evidence.EMULATOR,
    tried_on="PyMongo, against SecantusDB. Never MongoDB's own server, a replica set or SRV.",
    driver=Driver("pymongo", "mongodb"),
)
