"""Functions of text. Positions count characters, from 1."""

from sqlglot import exp

from runner.dataflows import patterns, sql
from runner.dataflows.functions.base import MANY, function, name_of, plain
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value, fill
from runner.dataflows.types import BINARY, BOOLEAN, INTEGER, STRING, array

S, N = STRING, INTEGER
_SOUNDS = ("AEIOUYBFPVCGJKQSXZDTLMNRHW", "000000111122222222334556")

plain("upper", "upper(replace($1, 'ß', 'SS'))", S, S)
plain("lower", "lower($1)", S, S)
plain("reverse", "array_to_string(list_reverse(string_split($1, '')), '')", S, S)
plain("length", "length($1)", N, S)
plain("ascii", "ascii($1)", N, S)
plain("char", "CASE WHEN $1 < 0 THEN '' ELSE chr($1 % 256) END", S, N)
for _name in ("trim", "ltrim", "rtrim"):
    plain(_name, f"{_name}($1, $2)", S, S, S, defaults=(" ",))
plain("left", "left($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)", S, S, N)
plain("right", "right($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)", S, S, N)
plain("dropLeft", "substr($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END + 1)", S, S, N)
plain("dropRight", "CASE WHEN $2 <= 0 THEN $1 ELSE left($1, -$2) END", S, S, N)
plain(
    "substring",
    """CASE WHEN $2 >= 0 THEN substr($1, greatest($2, 1), CASE WHEN $3 < 0 THEN 0 ELSE $3 END)
    WHEN $2 < 0 AND $3 IS NOT NULL THEN substr($1, greatest(length($1) + $2, 0) + 1,
        greatest($3 + least(length($1) + $2, 0), 0)) END""",
    *(S, S, N, N),
    defaults=(2**31 - 1,),
)
plain(
    "substringIndex",
    """CASE WHEN $3 = 0 OR $2 = '' THEN left($1, 0)
    WHEN $3 > 0 THEN list_aggr(list_slice(string_split($1, $2), 1, $3), 'string_agg', $2)
    ELSE list_aggr(list_slice(string_split($1, $2), $3, -1), 'string_agg', $2) END""",
    *(S, S, S, N),
    defaults=(1,),
)
plain("instr", "instr($1, $2)", N, S, S)
plain(
    "locate",
    """CASE WHEN $3 < 1 OR instr(substr($2, $3), $1) = 0 THEN 0
    ELSE instr(substr($2, $3), $1) + $3 - 1 END""",
    *(N, S, S, N),
    defaults=(1,),
)
for _name in ("lpad", "rpad"):
    _padded = f"CASE WHEN $3 = '' THEN left($1, greatest($2, 0)) ELSE {_name}($1, $2, $3) END"
    plain(_name, _padded, S, S, N, S)
plain("replace", "replace($1, $2, $3)", S, S, S, S, defaults=("",))
plain("translate", "translate($1, $2, $3)", S, S, S, S)
plain("split", "CASE WHEN $2 IS NOT NULL THEN string_split($1, $2) END", array(S), S, S)
plain("startsWith", "starts_with($1, $2)", BOOLEAN, S, S)
plain("endsWith", "ends_with($1, $2)", BOOLEAN, S, S)
plain("like", r"like_escape($1, $2, '\')", BOOLEAN, S, S)
plain("levenshtein", "levenshtein($1, $2)", N, S, S)
plain(
    "initCap",
    """array_to_string(list_transform(string_split(lower($1), ' '),
        LAMBDA word: upper(left(word, 1)) || substr(word, 2)), ' ')""",
    *(S, S),
)
plain("uuid", "CAST(uuid() AS TEXT)", S)
plain("unhex", "CASE WHEN regexp_full_match($1, '[0-9a-fA-F]*') THEN unhex($1) END", BINARY, S)
plain("hex", "lower(hex($1))", S, BINARY)


@function("soundex", 1)
def _soundex(call: Call) -> Value:
    text = call.value(0, S)
    # H and W do not part two letters of one sound. Vowels and all else do.
    codes = fill("translate(regexp_replace(upper($1), '[^A-Z]', 'A', 'g'), $2, $3)", text, *_SOUNDS)
    codes = fill(
        "CASE WHEN upper(left($1, 1)) IN ('H', 'W') THEN '0' ELSE '' END || $2", text, codes
    )
    for digit in "123456":
        codes = sql.call("regexp_replace", codes, f"{digit}+", digit, "g")
    template = """CASE WHEN regexp_matches($1, '^[A-Za-z]')
        THEN rpad(upper(left($1, 1)) || replace(substr($2, 2), '0', ''), 4, '0') ELSE $1 END"""
    return Value(fill(template, text, codes), S)


@function("concat", 1, MANY)
def _concat(call: Call) -> Value:
    joined, *rest = (exp.Paren(this=sql.tree(each)) for each in call.values(kind=S))
    result: sql.Sql = joined
    for each in rest:
        result = exp.DPipe(this=result, expression=each)
    return Value(result, S)


@function("concatWS", 2, MANY)
def _concat_with_separator(call: Call) -> Value:
    return Value(sql.call("concat_ws", *call.values(kind=S)), S)


@function("encode decode toBase64 fromBase64", 1, 2)
def _recode(call: Call) -> Value:
    if (charset := call.constant(1, S, "UTF-8")).upper() not in ("UTF-8", "UTF8"):
        raise call.at.lacks(f"the character set '{charset}' in {name_of(call)}()")
    template, given, result = {
        "encode": ("encode($1)", S, BINARY),
        "decode": ("decode($1)", BINARY, S),
        "toBase64": ("to_base64($1)", BINARY, S),
        "fromBase64": ("decode(from_base64($1))", S, S),
    }[name_of(call)]
    return Value(fill(template, call.value(0, given)), result)


def _regex(call: Call) -> str:
    return patterns.regex(call.constant(1, S), call.term.parts[1].at)


@function("rlike regexMatch", 2)
def _matches(call: Call) -> Value:
    return Value(sql.call("regexp_matches", call.value(0, S), _regex(call)), BOOLEAN)


@function("regexExtract", 2, 3)
def _extract(call: Call) -> Value:
    return Value(
        sql.call("regexp_extract", call.value(0, S), _regex(call), call.constant(2, N, 1)), S
    )


@function("regexReplace", 3)
def _replace(call: Call) -> Value:
    new = patterns.replacement(call.constant(2, S))
    return Value(sql.call("regexp_replace", call.value(0, S), _regex(call), new, "g"), S)


@function("regexSplit", 2)
def _split(call: Call) -> Value:
    return Value(sql.call("regexp_split_to_array", call.value(0, S), _regex(call)), array(S))
