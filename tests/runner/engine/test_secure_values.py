import pytest

from factories.definitions.connection_strings import MASK
from runner.engine.secrecy import FEW, Secrets
from tests.support.control import activity, branch, call, set_to, variables
from tests.support.database import everything_stored
from tests.support.documents import after, pipeline, wait

SECRET = "@concat('hunter', '2secret')"


@pytest.mark.parametrize("side", ["secureInput", "secureOutput"])
def test_a_secure_return_value_is_stored_nowhere_in_the_clear(world, side):
    value = [{"key": "k", "value": {"type": "Expression", "content": SECRET}}]
    give = set_to("Give", "pipelineReturnValue", value, setSystemVariable=True, policy={side: True})
    check = branch(
        "Check",
        f"@equals(activity('Call').output.pipelineReturnValue.k, {SECRET[1:]})",
        [wait("Same")],
        **after("Call"),
    )
    run = world.run(pipeline("Child", give), pipeline("P", call("Call", "Child"), check))
    assert run.attempts.filter(name="Same").exists()
    if side == "secureInput":
        assert "hunter2secret" not in everything_stored()
    else:
        assert "hunter2secret" not in str(run.children.get().return_value)


def test_a_secure_input_stays_hidden_in_the_child_that_takes_it(world):
    child = pipeline("Child", wait("W"), parameters={"p": {"type": "String"}})
    hand_over = call("Call", "Child", parameters={"p": SECRET}, policy={"secureInput": True})
    run = world.run(child, pipeline("P", hand_over))
    assert run.attempts.get().output["pipelineName"] == "Child"
    assert "hunter2secret" not in everything_stored()


@pytest.mark.parametrize("tail", ["x" * 120, '"\\', "\n"])
@pytest.mark.parametrize(
    "seconds", ["@variables('text')", "@int(variables('text'))", "@json(variables('text'))"]
)
def test_an_error_quotes_no_part_of_a_secret(world, tail, seconds):
    hidden = {"secureInput": True, "secureOutput": True}
    keep = set_to("Keep", "text", f"@concat('hunter', '2secret', '{tail}')", policy=hidden)
    run = world.run(pipeline("P", keep, wait("W", seconds, **after("Keep")), **variables()))
    assert run.status == "Failed"
    assert "hunter2" not in everything_stored()


def test_a_secure_parameter_is_masked_in_the_record_and_in_an_error(world):
    refuse = activity("Refuse", "Fail", message="@pipeline().parameters.word", errorCode="1")
    declared = {"word": {"type": "SecureString", "defaultValue": "hunter2secret"}}
    run = world.run(pipeline("P", refuse, parameters=declared))
    assert run.attempts.get().error["message"] == MASK
    assert "hunter2secret" not in everything_stored()


def test_a_secure_output_is_masked_where_it_turns_up_again(world):
    keep = set_to("Keep", "text", SECRET, policy={"secureOutput": True})
    use = set_to("Use", "text", "@concat('is ', activity('Keep').output.value)", **after("Keep"))
    run = world.run(pipeline("P", keep, use, **variables()))
    assert run.attempts.get(name="Use").output["value"] == f"is {MASK}"


def test_an_expression_reads_the_real_error_though_people_see_it_masked(world):
    keep = set_to("Keep", "seen", "@createArray('1001', 'User')", policy={"secureOutput": True})
    refuse = activity("Refuse", "Fail", message="no", errorCode="1001", **after("Keep"))
    is_known = "@equals(activity('Refuse').error.errorCode, '1001')"
    handle = branch("If", is_known, [wait("Known")], **after(("Refuse", "Failed")))
    run = world.run(pipeline("P", keep, refuse, handle, **variables()))
    assert run.attempts.filter(name="Known").exists()
    assert run.attempts.get(name="Refuse").error["failureType"] == "UserError"


@pytest.mark.parametrize("others", [0, FEW * 2])
def test_few_secrets_and_many_are_masked_alike(db, others):
    secrets = Secrets("")
    secrets.add(["name", "name and more", "a/b c", *(f"other {n}" for n in range(others))])
    struck = Secrets(secrets.sealed).struck({"k": ["my name and more, a%2Fb%20c", "nam", 1]})
    assert struck == {"k": ["my **********, **********", "nam", 1]}
