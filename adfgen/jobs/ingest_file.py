"""Types the raw copy of one asset, checks it, and writes it to its entity's Delta table."""

from adfgen.jobs.engine import Engine, FileFaultError, Parameters, Row, count_rows, read_entity
from adfgen.jobs.rules import CHECKED, apply_rules
from adfgen.jobs.spark_text import literal, quote

PARAMETERS = (
    *("manifest", "entity", "version", "path", "table", "report"),
    *("asset_id", "asset_date", "source_file", "landed_at"),
)

AS_TEXT, ASSET = "as_text", "asset"
"""The views that the manifest's SQL reads, beside `CHECKED`."""

_FAULTS_SHOWN = 10
_WITHOUT_TEXT = ("binary", "array", "map", "struct", "variant")
# The id only breaks a tie: a file that waited is registered after those that followed it.
_IS_NEWER = (
    "source.meta_asset_date > target.meta_asset_date OR (source.meta_asset_date = target.meta_asset_date AND ("
    "source.meta_landed_datetime > target.meta_landed_datetime OR ("
    "source.meta_landed_datetime = target.meta_landed_datetime AND source.meta_asset_id >= target.meta_asset_id)))"
)


def run(engine: Engine, parameters: Parameters) -> Row:
    """A file that is at fault is a result, with `error` filled in, since another try cannot mend it."""
    entity = read_entity(engine, parameters)
    sql = entity["ingestion"]
    try:
        _read(engine, entity, parameters["path"])
    except FileFaultError as fault:
        return _refusal(str(fault))
    if error := _faults(engine, sql["value_checks"]):
        return _refusal(error)
    engine.define(CHECKED, sql["typed"])
    if error := _faults(engine, sql["key_checks"]):
        return _refusal(error)
    result = apply_rules(engine, entity["data_quality"], parameters["report"])
    return result | {"error": "" if result["failures"] else _write(engine, entity, parameters)}


def _refusal(error: str) -> Row:
    return {"rows": 0, "results": [], "failures": "", "warnings": "", "error": error}


def _read(engine: Engine, entity: Row, path: str) -> None:
    engine.read_files("landed", path, entity["reading"])
    kinds, texts = engine.columns("landed"), []
    for attribute, origin in zip(entity["attributes"], _origins(engine, entity, list(kinds)), strict=True):
        text = "CAST(NULL AS STRING)" if origin is None else _text_of(origin, kinds[origin])
        texts.append(f"{text} AS {quote(attribute['name'])}")
    engine.define(AS_TEXT, f"SELECT {', '.join(texts)} FROM landed")


def _origins(engine: Engine, entity: Row, found: list[str]) -> list[str | None]:
    """The file's column for each attribute."""
    reading, attributes = entity["reading"], entity["attributes"]
    if reading["format"] == "csv" and not reading["header"]:
        if len(found) != len(attributes):
            raise FileFaultError(
                f"The file has {len(found)} column{'s' * (len(found) != 1)}, "
                f"and the entity has {len(attributes)} attribute{'s' * (len(attributes) != 1)}."
            )
        return list(found)
    spellings = {name.strip().lower(): name for name in found}
    if len(spellings) < len(found):
        raise FileFaultError("The file has two columns whose names differ only in spaces or letter case.")
    origins = [spellings.get(each["name"].lower()) for each in attributes]
    # A file with none of them would give rows of nulls, even if each is optional.
    missing = [
        each["name"]
        for each, origin in zip(attributes, origins, strict=True)
        if not origin and not (each["optional"] and any(origins))
    ]
    # Only JSON without rows can be sound and yet name no column.
    if missing and not (reading["format"] == "json" and count_rows(engine, "landed") == 0):
        # Where the header is missing, the names are the values of a row.
        may_leak = reading["format"] == "csv" and any(each["encrypt"] for each in attributes)
        columns = "" if may_leak else f" Its columns are {', '.join(found)[:500]}."
        raise FileFaultError(f"The file lacks {', '.join(missing)}.{columns}")
    return origins


def _text_of(name: str, kind: str) -> str:
    if kind.startswith(_WITHOUT_TEXT):
        raise FileFaultError(f"The file's column {name} is binary or nested, which no type of attribute takes.")
    text = f"CAST({quote(name)} AS STRING)"
    if kind not in ("double", "float"):
        return text
    # Spark writes ten million as 1.0E7, which fits no integer or decimal. From 9E15 on, whole numbers are not exact.
    plain = f"regexp_replace(CAST(TRY_CAST({text} AS DECIMAL(38, 22)) AS STRING), '0{{1,21}}$', '')"
    return f"CASE WHEN ABS({quote(name)}) BETWEEN 0.00001 AND 9000000000000000 THEN {plain} ELSE {text} END"


def _faults(engine: Engine, checks: list[Row]) -> str:
    faults = []
    for check in checks:
        found = engine.rows(check["sql"])[0]
        for number, fault in enumerate(check["faults"]):
            if failed := found[f"failed_{number}"]:
                example = found.get(f"example_{number}")
                shown = "" if example is None else f", such as {example[:100]!r}"
                faults.append(f"{fault} in {failed:,} {'row' if failed == 1 else 'rows'}{shown}.")
    return " ".join(faults[:_FAULTS_SHOWN])


def _write(engine: Engine, entity: Row, parameters: Parameters) -> str:
    sql, table, asset = entity["ingestion"], parameters["table"], int(parameters["asset_id"])
    file, day = literal(parameters["source_file"]), literal(parameters["asset_date"])
    # Its prefix keeps ADF from rewriting the time.
    landed = literal(parameters["landed_at"].partition(":")[2])
    engine.define(ASSET, f"SELECT {asset} AS id, {day} AS day, {file} AS file, {landed} AS landed")
    engine.define("stored", sql["stored"])
    engine.open_table("existing", table, "stored")
    if list(engine.columns("existing").items()) != list(engine.columns("stored").items()):
        return "The table has other columns than the entity's attributes. Raise the entity's version."
    own_rows = f"meta_source_file = {file} AND meta_asset_id = {asset}"
    if sql["same_key"]:
        engine.merge(table, "stored", sql["same_key"], _IS_NEWER)
    elif entity["corrections"] == "add":
        engine.replace(table, own_rows, "stored")
    else:
        engine.replace(table, f"meta_source_file = {file} AND meta_asset_id <= {asset}", "stored")
        # Asked afterwards, so that it holds in whichever order two jobs commit.
        engine.open_table("existing", table, "stored")
        if engine.rows(
            f"SELECT 1 AS found FROM existing WHERE meta_source_file = {file} AND meta_asset_id > {asset} LIMIT 1"
        ):
            engine.define("no_rows", "SELECT * FROM stored LIMIT 0")
            engine.replace(table, own_rows, "no_rows")
    return ""
