from hypothesis import settings

pytest_plugins = [
    "tests.support.servers",
    "tests.support.world",
    "tests.support.commands",
    "tests.support.desk",
    "tests.support.web",
    "tests.support.mail",
    "tests.support.monitoring",
    "tests.support.file_share",
    "tests.support.records.fixtures",
    "tests.support.file_stores",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
