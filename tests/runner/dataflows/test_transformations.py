import pytest

from tests.runner.dataflows.harness import flow, source

SALES = source("s", "id as integer, shop as string, amount as decimal(8,2)")
SHOPS = source("p", "shop as string, city as string")
BOTH = SALES + SHOPS


@pytest.fixture(autouse=True)
def _files(lab):
    lab.put(
        s="id,shop,amount,note\n1,b,1.10,x\n2,a,2.20,\n3,b,,z\n4,,4.00,\n",
        p="shop,city\nb,Bern\nb,Basel\nc,Chur\n",
    )


def ids(lab, script, step="x"):
    return [row[0] for row in lab.rows(script, step)]


def test_derived_columns_see_the_input_and_keep_their_place(lab):
    script = SALES + "s derive(id = id + 1, was = id, twice = :d, d := id * 2) ~> x"
    assert lab.rows(script)[0] == (2, "b", "1.10", "x", 1, 2)


def test_patterns_reach_drifted_columns(lab):
    rule = "each(match(type == 'string' && position > 2), upper($$) + '!' = $0 + $$)"
    shown = lab.preview(
        SALES + f"s derive({rule}) ~> d\nd select(mapColumn(each(patternMatch(`N.*`)))) ~> x"
    )
    assert [each.name for each in shown.columns] == ["NOTE!"]
    assert shown.rows[0] == ["notex"]


def test_without_drift_only_declared_columns_come(lab):
    script = (
        source("s", "id as long", "allowSchemaDrift: false") + "s derive(n = byName('note')) ~> x"
    )
    assert lab.rows(script)[0] == (1, None)


def test_a_null_condition_drops_the_row(lab):
    assert ids(lab, SALES + "s filter(amount > 2) ~> x") == [2, 4]


@pytest.mark.parametrize(
    ("disjoint", "expected"), [("false", [[1, 3], [2], [4]]), ("true", [[1, 3], [1, 2], [4]])]
)
def test_a_split_takes_the_first_match_or_every_match(lab, disjoint, expected):
    script = SALES + f"s split(shop == 'b', id < 3, disjoint: {disjoint}) ~> x@(one, two, rest)"
    assert [ids(lab, script, f"x@{each}") for each in ("one", "two", "rest")] == expected


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("inner", [1, 1, 3, 3]),
        ("left", [1, 1, 2, 3, 3, 4]),
        ("right", [1, 1, 3, 3, None]),
        ("outer", [1, 1, 2, 3, 3, 4, None]),
    ],
)
def test_joins(lab, kind, expected):
    assert ids(lab, BOTH + f"s, p join(s@shop == p@shop, joinType: '{kind}') ~> x") == expected


def test_a_left_join_stays_one_when_the_right_is_larger(lab):
    rows = lab.rows(BOTH + "p, s join(s@shop == p@shop, joinType: 'left') ~> x")
    assert [row[1:3] for row in rows] == [
        ("Bern", 1),
        ("Bern", 3),
        ("Basel", 1),
        ("Basel", 3),
        ("Chur", None),
    ]


@pytest.mark.parametrize(("pickup", "city"), [("first", "Basel"), ("last", "Bern")])
def test_a_lookup_keeps_one_match(lab, pickup, city):
    script = BOTH + (
        f"s, p lookup(s@shop == p@shop, multiple: false, pickup: '{pickup}', "
        "asc(city, true)) ~> l\n"
        "l select(mapColumn(city, found = isMatch())) ~> x"
    )
    assert lab.rows(script) == [(city, True), (None, False)] * 2


@pytest.mark.parametrize(("negate", "expected"), [("false", [1, 3]), ("true", [2, 4])])
def test_exists(lab, negate, expected):
    assert ids(lab, BOTH + f"s, p exists(s@shop == p@shop, negate: {negate}) ~> x") == expected


def test_a_union_by_name_fills_in_nulls(lab):
    assert lab.rows(BOTH + "s, p union(byName: true) ~> x")[3:5] == [
        (4, None, "4.00", None, None),
        (None, "b", None, None, "Bern"),
    ]


def test_aggregates(lab):
    totals = (
        "n = count(), m = count(amount), t = sum(amount), a = avg(amount), "
        "l = last(amount), k = last(amount, true), c = collect(amount), "
        "i = sumIf(id > 1, id), d = countDistinct(amount)"
    )
    rows = lab.rows(SALES + f"s aggregate(groupBy(shop), {totals}) ~> x")
    assert [row[0] for row in rows] == [None, "a", "b"]
    assert rows[2] == ("b", 2, 1, "1.10", "1.100000", None, "1.10", [1.1, None], 3, 1)


def test_an_aggregate_of_no_rows_has_one(lab):
    assert lab.rows(SALES + "s filter(false) ~> f\nf aggregate(n = count(), t = max(id)) ~> x") == [
        (0, None)
    ]


def test_a_sort_decides_first_and_keys(lab):
    script = SALES + "s sort(desc(amount, false)) ~> o\n"
    assert [
        r[1] for r in lab.rows(script + "o aggregate(groupBy(k = id % 2), f = first(id)) ~> x")
    ] == [4, 1]
    rows = lab.rows(script + "o keyGenerate(output(k as long), startAt: 10L, stepValue: 5L) ~> x")
    assert [(row[0], row[-1]) for row in rows] == [(4, 10), (2, 15), (1, 20), (3, 25)]


def test_windows(lab):
    script = (
        SALES + "s window(asc(id, true), t = sum(id), f = last(amount, true), b = lag(id, 1, "
        "0), n = rowNumber()) ~> x"
    )
    assert lab.rows(script)[2][4:] == (6, "2.20", 2, 3)
    script = (
        SALES + "s window(over(shop), asc(id, true), startRowOffset: 0L, endRowOffset: 1L, "
        "t = sum(id)) ~> x"
    )
    assert {row[0]: row[-1] for row in lab.rows(script)} == {1: 4, 2: 2, 3: 3, 4: 4}


@pytest.mark.parametrize(("dense", "expected"), [("false", [1, 1, 3, 4]), ("true", [1, 1, 2, 3])])
def test_rank(lab, dense, expected):
    script = SALES + f"s rank(desc(shop, false), output(r as long), dense: {dense}) ~> x"
    assert [row[-1] for row in lab.rows(script)] == expected


@pytest.mark.parametrize(
    ("listed", "names"), [(", ['b', 'q']", ["b_t", "q_t"]), ("", ["a_t", "b_t", "null_t"])]
)
def test_pivot(lab, listed, names):
    script = (
        SALES
        + f"s pivot(pivotBy(shop{listed}), t = sum(id), columnNaming: '$V_$N', lateral: true) ~> x"
    )
    assert [each.name for each in lab.preview(script).columns] == names
    assert lab.rows(script) == [(4, None) if listed else (2, 4, 4)]


def test_unpivot_fails_on_a_value_that_does_not_fit(lab):
    script = (
        SALES
        + "s unpivot(output(k as string, v as string), ungroupBy(id), ignoreNullPivots: true) ~> x"
    )
    assert lab.rows(script)[2:5] == [(1, "note", "x"), (2, "shop", "a"), (2, "amount", "2.20")]
    wrong = script.replace("v as string", "v as double") + "\nx sink(store: 'cache') ~> c"
    assert "'v' is double and cannot hold b" in lab.fail(wrong)


ORDERS = "source(format: 'json', container: 'c', fileName: 'o.json') ~> o\n"


@pytest.mark.parametrize(("root", "empty"), [("", [(2, None, None)]), (", cart.lines", [])])
def test_flatten(lab, root, empty):
    lines = '[{"sku": "a", "tags": [1, 2]}, {"sku": "b"}]'
    lab.write(
        "o.json",
        f'[{{"id": 1, "cart": {{"lines": {lines}}}}}, {{"id": 2, "cart": {{"lines": []}}}}]',
    )
    script = (
        ORDERS + f"o foldDown(unroll(cart.lines.tags{root}), mapColumn(id, cart.lines.sku, "
        "t = cart.lines.tags)) ~> x"
    )
    assert lab.rows(script) == [(1, "a", 1), (1, "a", 2), (1, "b", None), *empty]


def test_parse_and_stringify_keep_a_decimals_digits(lab):
    text = r"""'{"n": 12345678901234567.89, "t": ["a\\"1"], "other": 1}'"""
    script = SALES + (
        f"s derive(j = iif(id == 1, {text}, 'no')) ~> d\n"
        "d parse(o = j ? (n as decimal(20,2), t as string[]), format: 'json') ~> q\n"
        "q stringify(back = o ? string, format: 'json') ~> x"
    )
    assert [row[-1] for row in lab.rows(script)[:2]] == [
        r'{"n":12345678901234567.89,"t":["a\"1"]}',
        None,
    ]


def test_delimited_text_is_parsed_and_written(lab):
    script = SALES + (
        """s parse(o = '7|"a|b"|' ? (n as integer, t as string, u as string), """
        """format: 'delimited', columnDelimiter: '|') ~> q\n"""
        "q stringify(back = o ? string, format: 'delimited', columnDelimiter: '|') ~> x"
    )
    assert lab.rows(script)[0][-2:] == ({"n": 7, "t": "a|b"}, '7|"a|b"|')


def test_casts_and_assertions_mark_rows(lab):
    script = (
        BOTH
        + (
            "s cast(output(note as integer), errors: true) ~> c\n"
            "c, p assert(expectUnique(s@shop, false, 'once'), "
            "expectExists(s@shop == p@shop, false, 'known')) ~> a\n"
        )
        + "a select(mapColumn(e = hasError('c'), o = hasError('once'), k = hasError('known'))) ~> x"
    )
    assert lab.rows(script) == [(True, True, False), (False, False, True)] * 2


def test_an_assertion_can_fail_the_flow(lab):
    script = (
        SALES + "s assert(expectTrue(amount < 3, true, 'small', null, "
        "'row ' + toString(id)), abort: true) ~> a\n"
    )
    assert "assertion 'small': row 4" in lab.fail(script + "a sink(store: 'cache') ~> c")


def test_a_cache_is_looked_up_and_returned(lab):
    script = BOTH + (
        "s select(mapColumn(a = c#lookup(shop).city, n = size(c#mlookup(shop)), "
        "z = c#outputs()[3].city)) ~> x\n"
        "p sink(store: 'cache', format: 'inline', keys: ['shop'], output: true) ~> c"
    )
    assert lab.rows(script)[:2] == [("Bern", 2, "Chur"), (None, None, "Chur")]
    assert lab.run(script)["output"]["c"]["value"] == [{"shop": "b", "city": "Bern"}]


def test_a_shared_step_is_worked_out_once(lab):
    script = (
        SALES
        + "s derive(u = uuid()) ~> d\nd select(mapColumn(v = u)) ~> e\nd, e exists(u == v) ~> x"
    )
    assert ids(lab, script) == [1, 2, 3, 4]


def test_parameters_are_source_text(lab):
    script = "parameters{ least as integer (9), test as boolean, tag as string }\n" + SALES
    script += "s filter(id >= $least && $test) ~> f\nf select(mapColumn(id, t = $tag)) ~> x"
    given = {"parameters": {"least": 2, "test": "shop == 'b'", "tag": "'o\\'k'"}}
    assert lab.preview(script, given=given).rows == [[3, "o'k"]]


def test_a_flowlet_runs_with_its_own_parameters(lab):
    inner = (
        "parameters{ by as integer (1) }\ninput(output(n as integer), order: 0, "
        "allowSchemaDrift: false) ~> i\n"
        "i derive(m = n * $by) ~> d\nd output(mapColumn(m)) ~> result"
    )
    lab.resources.append(flow(inner, "Times", "Flowlet"))
    script = "parameters{ by as integer (5) }\n" + SALES
    script += (
        "s compose(mapColumn(n = id), mapParameter(by = $by * 2), "
        "composition: 'Times') ~> x@(result)"
    )
    assert ids(lab, script, "x@result") == [10, 20, 30, 40]


def test_a_path_reaches_keys_and_items(lab):
    lab.write("o.json", '{"m": {"00 1": {"v": ["a", "b"]}}}')
    paths = """a = byPath('m["00 1"].v[2]'), b = byPath('m.00 1.v[1]'), c = hasPath('m.none')"""
    assert lab.rows(ORDERS + f"o select(mapColumn({paths})) ~> x") == [("b", "a", False)]


def test_skipping_duplicates_keeps_a_column_that_is_mapped_twice(lab):
    mapping = "mapColumn(a = id, b = id, a = shop), skipDuplicateMapInputs: true"
    assert lab.rows(SALES + f"s select({mapping}) ~> x")[0] == (1, 1)


def test_a_pivots_aggregate_needs_no_name(lab):
    shown = lab.preview(SALES + "s pivot(pivotBy(shop, ['a']), {} = count()) ~> x")
    assert ([each.name for each in shown.columns], shown.rows) == (["a"], [[1]])


def test_a_name_before_a_split_means_the_stream_that_went_around_it(lab):
    lab.put(s="k\n1\n2\n")
    script = source("s", "k as integer") + (
        "s split(k > 0) ~> p@(all)\ns filter(k > 1) ~> f\np@all, f exists(p@all@k == s@k) ~> x"
    )
    assert lab.rows(script) == [(2,)]


def test_several_values_can_be_unique_together(lab):
    lab.put(s="a,b\n1,1\n1,2\n1,2\n")
    script = source("s") + "s assert(expectUnique(a, b, false, 'u')) ~> c\n"
    found = lab.rows(script + "c select(mapColumn(e = hasError('u'))) ~> x")
    assert found == [(False,), (True,), (True,)]


def test_an_expression_that_was_left_empty_is_an_error(lab):
    [problem] = lab.problems(SALES + "s filter(ERROR_FUNCTION('')) ~> x")
    assert "left empty" in problem


def test_a_long_chain_of_steps_keeps_its_values_and_order(lab):
    steps = "".join(f"s{n} derive(id = id + 1) ~> s{n + 1}\n" for n in range(100))
    script = f"{SALES}s sort(desc(id)) ~> s0\n{steps}"
    assert ids(lab, script, "s100") == [104, 103, 102, 101]
