import pytest

from factories.definitions.folder import UnreadableFactory
from factories.environments.environment import Environment
from factories.environments.options import read_options


def read(folder, text):
    (folder / "headrace.toml").write_text(text, encoding="utf-8-sig")
    return read_options(folder)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[environment.prod]", "Did you mean 'environments'?"),
        ("[environments.Prod]", "lower-case letters"),
        ("[environments.prod]\nsecret = {}", "Did you mean 'secrets'?"),
        ("[environments.prod.secrets]\nkey = 'hunter22'", "This is a secret"),
        ("[environments.prod.secrets.vault]\nkey = 'hunter22'", "This is a secret"),
        ("[environments.prod.linked_services.Db]\npassword = 'hunter22'", "This is a secret"),
        (
            "[environments.prod.linked_services.Db]\nconnectionString = 'Server=a;Pwd=hunter22'",
            "linked_services.Db.connectionString: This is a secret",
        ),
        ("[environments.prod.global_parameters]\ndbPassword = 'hunter22'", "This is a secret"),
        ("[environments.prod.global_parameters]\nsince = 2024-01-01", "Put this value in quotes"),
        ("[environments.prod.linked_services]\nDb = 'local'", 'Write "stand-in"'),
        ("[environments.prod.linked_services.Db.typeProperties]\na = 1", "no 'typeProperties'"),
        ("[environments.prod.service_principal]\ntenant = 'a'", "'client_id' is missing"),
        ("[environments.local.linked_services]\nDb = 'stand-in'", "Local mode reaches no real"),
        ("[stand_ins]\nhr = 'people'", 'such as "sql/hr-prod"'),
        ("[stand_ins]\n'sql/hr' = '../people'", "its new name alone"),
        ("culture = 7", "culture must be text"),
    ],
)
def test_a_fault_is_named_and_no_secret_is_quoted(tmp_path, text, said):
    with pytest.raises(UnreadableFactory) as refusal:
        read(tmp_path, text)
    assert said in str(refusal.value)
    assert "hunter22" not in str(refusal.value)


def test_an_unknown_environment_is_never_taken_for_the_real_stores(tmp_path):
    with pytest.raises(UnreadableFactory, match=r"no environment 'prd'\. Did you mean 'prod'"):
        read(tmp_path, "[environments.prod]").environment("prd")


def test_renamed_stand_ins_hold_everywhere_unless_an_environment_has_its_own(tmp_path):
    options = read(
        tmp_path,
        "[stand_ins]\n'sql/A' = 'x'\n'sql/b' = 'x'\n[environments.dev.stand_ins]\n'sql/b' = 'y'",
    )
    assert options.environment("local").stand_in_names == {"sql/a": "x", "sql/b": "x"}
    assert options.environment("dev").stand_in_names == {"sql/a": "x", "sql/b": "y"}


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        (r"\\FILES\Share\In", "/mnt/share/In"),
        ("//files/share/", "/mnt/share"),
        (r"\\files\share\hr\2024", "/srv/hr/2024"),
        (r"\\files\shared", None),
        (r"d:\Data", "/data/Data"),
    ],
)
def test_the_longest_matching_windows_path_gives_the_folder(path, folder):
    paths = {r"\\files\share": "/mnt/share/", r"\\files\share\HR": "/srv/hr", "D:\\": "/data"}
    assert Environment(settings={"paths": paths}).folder_for(path) == folder


def test_a_file_that_powershell_wrote_is_read(tmp_path):
    text = '# café\r\nculture = "de-DE"\r\n'
    (tmp_path / "headrace.toml").write_bytes(text.encode("utf-16"))
    assert read_options(tmp_path).culture == "de-DE"
    (tmp_path / "headrace.toml").write_bytes(text.encode("cp1252"))
    with pytest.raises(UnreadableFactory, match="not text in UTF-8 or UTF-16"):
        read_options(tmp_path)
