"""Control activities for tests."""


def _split(rest):
    own = {key: rest.pop(key) for key in ("dependsOn", "policy") if key in rest}
    return own, rest


def activity(name, type_name, **rest):
    own, settings = _split(rest)
    return {"name": name, "type": type_name, "typeProperties": settings, **own}


def variables():
    return {"variables": {"text": {"type": "String"}, "seen": {"type": "Array"}}}


def set_to(name, variable, value, **rest):
    return activity(name, "SetVariable", variableName=variable, value=value, **rest)


def append(name, variable, value, **rest):
    return activity(name, "AppendVariable", variableName=variable, value=value, **rest)


def for_each(name, items, *body, **rest):
    return activity(name, "ForEach", items=items, activities=list(body), **rest)


def until(name, condition, *body, **rest):
    return activity(name, "Until", expression=condition, activities=list(body), **rest)


def branch(name, condition, if_true, if_false=(), **rest):
    lists = {"ifTrueActivities": if_true, "ifFalseActivities": list(if_false)}
    return activity(name, "IfCondition", expression=condition, **lists, **rest)


def call(name, child, *, waits=True, parameters=None, **rest):
    reference = {"referenceName": child, "type": "PipelineReference"}
    return activity(
        name,
        "ExecutePipeline",
        pipeline=reference,
        waitOnCompletion=waits,
        parameters=parameters or {},
        **rest,
    )


def outputs(run, name):
    return [each.output for each in run.attempts.filter(name=name).order_by("position")]
