"""Short texts that stand for huge ones, and comparing what became of them."""


def nested(form, times, innermost="1"):
    for _ in range(times):
        innermost = form.replace("X", innermost)
    return innermost


def steps(form, count=40, between=""):
    """`{new}` counts from 1, and `{old}` is one behind it."""
    return between.join(form.format(old=number, new=number + 1) for number in range(count))


def not_refused(cases, said):
    """Each case is an input and some words of its refusal. `said` has the messages, by name."""
    return {
        name: said.get(name, "nothing")[-300:]
        for name, (_, words) in cases.items()
        if words not in said.get(name, "")
    }
