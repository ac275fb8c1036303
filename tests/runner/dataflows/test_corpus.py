"""Other people's flows, unchanged. What each should give is worked out here, in plain Python."""

import csv
import io
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from factories.definitions.resources import Kind
from factories.definitions.sources import read_source
from factories.definitions.views import Dataset
from runner.catalog import CATALOG
from runner.copy.datasets.base import locate
from runner.dataflows.flow import read_flow
from runner.dataflows.inspection import analyse
from tests.support.needs import shared

LACKING = {
    "Consolidation_flow": "format: 'cdm' in a data flow",
    "denormOrders2": "'recreate' on a Cosmos DB container",
    **{
        f"dcsazure_AzureSQL_to_AzureSQL_{name}_df": "the data flow transformation 'call'"
        for name in ("discovery", "filtered_mask", "unfiltered_mask")
    },
}


def test_every_mapping_data_flow_compiles_or_is_refused_by_name():
    root, stopped, count = shared("corpus/v2"), {}, 0
    templates = [f for f in root.glob("arm-*/*.json") if b"MappingDataFlow" in f.read_bytes()]
    for path in [*(each.parent for each in root.glob("*/dataflow")), *templates]:
        definitions = read_source(path).folder.definitions
        for each in definitions.of_kind(Kind.DATA_FLOW):
            if each.type_name == "MappingDataFlow":
                count += 1
                for problem in analyse(each, definitions, CATALOG).problems:
                    assert problem.finding.unsupported, problem
                    assert (
                        stopped.setdefault(each.name, problem.finding.unsupported)
                        == problem.finding.unsupported
                    )
    assert (count, stopped) == (31, LACKING)


class Borrowed:
    """One flow of the corpus, on stand-ins. Its stores are reached through its own datasets."""

    def __init__(self, lab, path, name):
        definitions = read_source(shared(f"corpus/v2/{path}")).folder.definitions
        self._lab, self._definitions = lab, definitions
        self._flow = definitions.require(Kind.DATA_FLOW, name)
        lab.resources = [each for each in definitions if each is not self._flow]

    def _entry(self, step):
        flow = read_flow(self._flow)
        return flow.listed(flow.step(step))

    def _service(self, step):
        if (own := self._entry(step).get("linkedService")).present:
            return own.get("referenceName").text()
        name = self._entry(step).get("dataset").get("referenceName").text()
        dataset = self._definitions.require(Kind.DATASET, name)
        return dataset.properties.get("linkedServiceName").get("referenceName").text()

    def path(self, step):
        name = self._entry(step).get("dataset").get("referenceName").text()
        files = locate(Dataset.of(self._definitions.require(Kind.DATASET, name)), CATALOG)
        return files.path(files.name)

    def columns(self, step):
        return [each.name for each in read_flow(self._flow).step(step).inside("output")]

    def put(self, step, path, content):
        with self._lab.open(self._service(step)) as store:
            staged = store.stage(path, "0" * 32)
            staged.write(content.encode() if isinstance(content, str) else content)
            staged.finish()
            staged.commit()

    def put_rows(self, step, path, rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns(step))
        writer.writeheader()
        writer.writerows(rows)
        self.put(step, path, text.getvalue())

    def files(self, step, folder, start=""):
        with self._lab.open(self._service(step)) as store:
            found = {}
            for entry in store.list(folder, recursive=True):
                if entry.name.startswith(start):
                    with store.open(entry.path) as stream:
                        found[entry.path.removeprefix(f"{folder}/")] = stream.read()
        return found

    def texts(self, step, folder, start="part-"):
        return sorted(each.decode() for each in self.files(step, folder, start).values())

    def sql(self, step, text):
        return self._lab.sql(text, self._service(step))

    def run(self, **given):
        return self._lab.run(self._flow, given=given)


@pytest.fixture
def borrowed(lab):
    return lambda path, name: Borrowed(lab, path, name)


def gallery(name):
    return f"arm-gallery/{name}.json"


DOCS = "adfv2/adfdataflowdocs"


def test_movie_years(borrowed):
    flow = borrowed("adftools-big-sample", "MovieDemo")
    flow.put(
        "Movies",
        f"{DOCS}/movies.csv",
        "movieId,title,genres\n1,Heat (1995),Crime\n2,No year here,Drama\n",
    )
    flow.run()
    assert flow.texts("Output", DOCS) == ["1,Heat ,Crime,1995\n2,No yea,Drama,\n"]


def test_currencies(borrowed):
    flow = borrowed("adftools-big-sample", "Currency Converter")
    flow.put("USDCurrency", f"{DOCS}/Currency_USD.txt", "1\tUSD\td\t2\n1\tEUR\td\t9\n")
    flow.put("CADSource", f"{DOCS}/Currency_CAD.txt", "0.5\tCAD\td\t1.1\n")
    flow.run()
    assert flow.texts("USDSink", DOCS) == ["0.5¦CAD¦d¦1.1¦1.0\n", "1.0,USD,d,2.0,3.0\n"]


def test_taxi_totals(borrowed):
    flow = borrowed("adftools-big-sample", "TaxiDemo")
    trips = [
        {"medallion": n, "hack_license": "h", "vendor_id": "AB"[n % 2], "passenger_count": n}
        | {"pickup_datetime": f"2013-01-0{n % 3 + 6} 15:11:48", "trip_time_in_secs": 90 * n}
        | {"trip_distance": n / 4}
        for n in range(1, 9)
    ]
    fares = [
        {f" {key}": each[key] for key in ("hack_license", "vendor_id", "pickup_datetime")}
        | {"medallion": each["medallion"], " payment_type": "CSH", " total_amount": 2.5}
        for each in trips[:-1]
    ]
    flow.put_rows("TripData", f"{DOCS}/trip_data_1.csv", trips)
    flow.put_rows("TripFare", f"{DOCS}/trip_fare_1.csv", fares)
    flow.run()
    vendors = ""
    for vendor in "AB":
        own = [each["medallion"] for each in trips[:-1] if each["vendor_id"] == vendor]
        vendors += f"{vendor},{sum(own):.1f},{sum(own) * 1.5},{sum(own) / 4},{len(own) * 2.5}\n"
    days, payments = (
        next(t for t in flow.texts("TripFare", DOCS) if t.startswith(s)) for s in ("Day", "CSH")
    )
    assert vendors in flow.texts("TripFare", DOCS)
    # 6 January 2013 was a Sunday. It has trips 3 and 6, and 1.125 rounds up.
    assert days.splitlines()[1] == "1,1.13,4.5,6.75,2.5"
    assert payments == "CSH,,,,,,18.0\n"


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def test_order_lines_are_counted_into_a_table(borrowed):
    flow, lines = borrowed("integration-training", "MappingOrderAggregation"), [1, 2, 1, 1, 4]
    headers = parquet(SalesOrderID=[1, 2, 3], SalesOrderNumber=["SO1", "SO2", "SO3"])
    flow.put("OrderHeader", "datawarehouse/Raw/OrderHeader.parquet", headers)
    details = parquet(SalesOrderID=lines, SalesOrderDetailID=list(range(5)))
    flow.put("OrderLineDetails", "datawarehouse/Raw/OrderDetailLines.parquet", details)
    flow.sql(
        "OrderSummary", "CREATE TABLE OrderSummary (SalesOrderNumber varchar(9), RecordCount int)"
    )
    flow.sql("OrderSummary", "INSERT INTO OrderSummary VALUES ('old', 1)")
    flow.run()
    expected = [(f"SO{order}", count) for order, count in Counter(lines).items() if order <= 3]
    assert flow.sql("OrderSummary", "SELECT * FROM OrderSummary ORDER BY 1") == expected


def test_search_log(borrowed):
    flow = borrowed(gallery("Data Flow Search Log Analytics"), "SearchLog")
    searches = [(15, "en", 150), (16, "en", 60), (6, "de", 900), (20, "de", 200)]
    text = "".join(
        f"1\t2/{day}/2012 11:53:16 AM\t{at}\tq\t{took}\tu\tu\n" for day, at, took in searches
    )
    flow.put("searchLog", "mycontainer/SampleData/USQL/SearchLog.tsv", text)
    flow.run()
    assert flow.sql("sinkIntoDW", "SELECT * FROM templatedemodata") == [("en", 210)]


MOVIES = "movie,title,genres,year,Rating,Rotton Tomato\n"


def test_distinct_rows(borrowed):
    flow = borrowed(gallery("Distinct Rows"), "DistinctRows")
    rows = ["1,a,g,1,1,1\n", "2,b,g,2,2,2\n", "1,c,g,3,3,3\n"]
    flow.put("MoviesCSV", "mycontainer/SampleData/moviesDB.csv", MOVIES + "".join(rows))
    flow.run()
    assert flow.texts("OutputDistinctData", "mycontainer/output") == [MOVIES + "".join(rows[:2])]


def test_fixed_width(borrowed):
    flow, line = (
        borrowed(gallery("Fixed Width Data Flow Pipeline"), "Fixed Width"),
        "abcdefghij" * 6,
    )
    flow.put("fixedsource1", "mycontainer/SampleData/fixed.txt", line)
    flow.run(parameters={"Field7": "'59,2'"})
    fields = [(1, 7), (8, 8), (15, 10), (25, 11), (36, 10), (46, 12), (59, 2)]
    [text] = flow.texts("sink1", "mycontainer/output", "mysinglefile.csv")
    assert text.splitlines()[1].split(",") == [
        line,
        *(line[at - 1 :][:size] for at, size in fields),
    ]


def test_ranked_movies_are_upserted(borrowed):
    flow = borrowed(gallery("Movies Analytics"), "AggregateMoviesDataFlow")
    rows = (
        "1,Mid,Drama|War,1990,1,70\n2,Top,Drama,1990,1,95\n3,Low,Drama|X,1990,1,15\n"
        "4,Old,Drama,1950,1,99\n"
    )
    flow.put("MoviesADLS", "sample-data/ready-demo/movies.csv", MOVIES + rows)
    flow.run()
    flow.run()
    expected = [("Drama", "1990", (70 + 95 + 15) / 3, "Top", "Low", 3)]
    assert flow.sql("SinkToDW", "SELECT * FROM ADF_Lab_Sink") == expected


def test_generic_type_2_dimension(borrowed):
    flow = borrowed(gallery("Generic Type 2 Slowly Changing Dimension"), "GenericSCDType2")
    flow.sql(
        "DimensionTableSink",
        """CREATE TABLE Dim ([Key] int, ID int, Player varchar(9), Team varchar(9), Salary int,
            Active int, ActiveStartTime datetime, ActiveEndTime datetime);
        INSERT INTO Dim VALUES (1, 10, 'Al', 'Red', 5, 1, '2020-01-01', NULL),
            (2, 11, 'Bo', 'Red', 6, 1, '2020-01-01', NULL)""",
    )
    flow.put(
        "GenericInput",
        "demo/in/a.csv",
        "ID,Player,Team,Salary\n10,Al,Red,5\n11,Bo,Blue,6\n12,Cy,Red,7\n",
    )
    table = {"Table": "Dim"}
    values = {
        "GenericInput": {"Folder": "in"},
        "ExistingDimensionTable": table,
        "DimensionTableSink": table,
    }
    flow.run(datasetParameters=values)
    query = "SELECT [Key], ID, Team, Active, IIF(ActiveEndTime IS NULL, 0, 1) FROM Dim ORDER BY 1"
    assert flow.sql("DimensionTableSink", query) == [
        (1, 10, "Red", 1, 0),
        (2, 11, "Red", 0, 1),
        (3, 11, "Blue", 1, 0),
        (4, 12, "Red", 1, 0),
    ]


def test_a_watermarked_query_goes_to_delta(borrowed, tmp_path):
    import deltalake

    flow = borrowed("arm-dataset-versioning/arm_template.json", "CopyWithVersion")
    flow.sql(
        "SqlDb",
        "CREATE TABLE loans (id int, issue_d datetime); INSERT INTO loans VALUES (1, "
        "'2020-01-01'), (2, '2021-01-01')",
    )
    flow.run(parameters={"SourceTableName": "'loans'", "OldwaterMarkVal": "'2020-06-01'"})
    for path, content in flow.files("DeltaLake", "datalake/lc_loan").items():
        (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / path).write_bytes(content)
    assert deltalake.DeltaTable(tmp_path / "copy").to_pyarrow_dataset().to_table()[
        "id"
    ].to_pylist() == [2]


def test_near_duplicates_are_set_apart(borrowed):
    flow = borrowed(gallery("Dedupe Pipeline"), "dedupeProb2")
    people = [(1, "Ann", "Smith", "555"), (2, "Anne", "Smyth", "555"), (3, "Bo", "Lee", "777")]
    keys = ("Emp ID", "First Name", "Last Name", "Phone No. ")
    rows = [dict(zip(keys, each, strict=True)) | {"Zip": each[3]} for each in people]
    flow.put_rows("sourceName", flow.path("sourceName"), rows)
    flow.run()
    # All three signs point at the last of a pair. The first gets only the name's 50 points.
    found = [
        [row[1::3] for row in csv.reader(io.StringIO(text)) if row[1].isdigit()]
        for step, name in (("sinkDupes", "dupes"), ("sinkNoDupes", "nodupes"))
        for text in flow.texts(step, flow.path(step), name)
    ]
    assert list(map(sorted, found)) == [[["2", "100"]], [["1", "50"], ["3", "0"]]]


def test_employees_get_history_and_their_file_is_purged(borrowed):
    flow = borrowed(gallery("Slowly Changing Dimension Type 2"), "DimEmployeeLoader2")
    flow.sql(
        "sinkNew",
        """CREATE TABLE DimEmp (EmpID int, surrogatekey varchar(20), Region varchar(9),
            Status varchar(9), EmpFunction varchar(9), Level varchar(9), Role varchar(9),
            StartDate date, EndDate date, iscurrent int, processtime datetime);
        INSERT INTO DimEmp (EmpID, Region, iscurrent) VALUES (1, 'East', 1)""",
    )
    rows = [{"EmpID": n, "Region": "West", "StartDate": "02/03/2020"} for n in (1, 2, None)]
    flow.put_rows("Employees1", "mycontainer/SampleData/Emps/today/a.csv", rows)
    flow.run()
    query = "SELECT EmpID, Region, StartDate, iscurrent FROM DimEmp ORDER BY 1, 2"
    # The flow retires by EmpID alone, so that sink must come before the inserts.
    assert flow.sql("sinkNew", query) == [
        (1, "East", None, 0),
        (1, "West", "2020-02-03", 1),
        (2, "West", "2020-02-03", 1),
    ]
    assert flow.files("Employees1", "mycontainer") == {}
