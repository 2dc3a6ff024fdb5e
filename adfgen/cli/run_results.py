"""Shows what a run did. Each function gives the run's keys for JSON, and what to say of it if it failed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from adfgen.cli.output import say
from adfgen.cli.run_view import print_results
from adfgen.model.diagnostics import count
from adfgen.operate.landing import AssetResult
from adfgen.operate.load_summary import LoadResult
from adfgen.operate.summary import EntityResult
from adfgen.operate.workflow_summary import StepResult


class Results(NamedTuple):
    as_json: dict[str, Any]
    show: Callable[[], None]
    failure: str | None
    warnings: str = ""
    """Of data quality rules and of local copies, in whole lines."""


def _failed(label: str, results: Sequence[tuple[Any, ...]]) -> str | None:
    names = ", ".join(each[0] for each in results if each[1] == "Failed")
    return f"{label}: {names}." if names else None


def of_entities(results: list[EntityResult], status: str) -> Results:
    def show() -> None:
        lines = [(*each[:3], " ".join(filter(None, (each.reason, each.path)))) for each in results]
        print_results("Entity", "Path or cause" if any(each.reason for each in results) else "Path", lines)
        landed = [result.rows or 0 for result in results if result.status == "Succeeded"]
        unchanged = sum(result.status == "Unchanged" for result in results)
        rest = f", {unchanged:,} unchanged" if unchanged else ""
        say(f"{status}: {count(sum(landed), 'row')} from {count(len(landed), 'entity', 'entities')}{rest}.")

    as_json = {"entities": [result._asdict() for result in results]}
    return Results(as_json, show, _failed("Entities that failed", results), "".join(each.warnings for each in results))


def of_tables(result: LoadResult, status: str) -> Results:
    def show() -> None:
        lines = [
            (each.table, each.status, each.rows, each.reason if each.files is None else count(each.files, "file"))
            for each in result.tables
        ]
        print_results("Table", "From", lines)
        for procedure in result.stood_in:
            say(f"Stood in for, and not run: {procedure}", fg="yellow")
        loaded = [table.rows or 0 for table in result.tables if table.status == "Succeeded"]
        done = f"{count(sum(loaded), 'row')} into {count(len(loaded), 'table')}"
        say(f"{status}: {done if result.tables or status != 'Succeeded' else 'no file was waiting'}.")

    as_json = {"tables": [table._asdict() for table in result.tables], "stood_in": result.stood_in}
    return Results(as_json, show, _failed("Tables that failed", result.tables))


def of_steps(results: list[StepResult], status: str) -> Results:
    def detail(step: StepResult) -> str:
        return step.reason or (f"{step.kind}, from {step.latest_folder}" if step.latest_folder else step.kind)

    def show() -> None:
        print_results("Step", "What", [(each.step, each.status, each.rows, detail(each)) for each in results])
        words = {"Succeeded": "succeeded", "StoodIn": "stood in for", "Failed": "failed", "Skipped": "skipped"}
        statuses = [each.status for each in results]
        say(f"{status}: {', '.join(f'{statuses.count(key)} {words[key]}' for key in words if key in statuses)}.")

    as_json = {"steps": [result._asdict() for result in results]}
    return Results(as_json, show, _failed("Steps that failed", results), "".join(each.warnings for each in results))


def of_asset(asset: AssetResult) -> Results:
    def show() -> None:
        facts = {
            "Asset": asset.asset_id,
            "Entity": asset.entity,
            "Date": asset.asset_date,
            "Moved to" if asset.status == "Rejected" else "Raw copy": asset.copy,
            "Table": asset.table,
        }
        if not (asset.status == "Rejected" and asset.is_deleted):
            facts["Landed file"] = "deleted" if asset.is_deleted else "left in the zone"
        for label, value in facts.items():
            if value:
                say(f"{label:<12} {value}")
        if asset.stood_in:
            say(f"Stood in for, and not run: {asset.stood_in}", fg="yellow")
        rows = "" if asset.rows is None else f"{count(asset.rows, 'row')} from "
        remark = asset.reason if asset.status in ("Left", "Repeated") else ""
        say(f"{asset.status}: {rows}{asset.file}. {remark}".strip())

    return Results({"asset": asset._asdict()}, show, asset.reason, asset.warnings)
