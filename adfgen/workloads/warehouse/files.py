"""The steps that load one file of a table, as ADF expressions."""

from dataclasses import dataclass
from typing import Any

from adfgen.adf import limits
from adfgen.adf.names import parquet_column_name
from adfgen.adf.quoting import Expr, all_of, any_of, call
from adfgen.sql.dialects import TSQL, tsql_text
from adfgen.workloads.alerts.paths import first_error
from adfgen.workloads.control.procedures import Argument, as_text, procedure_call
from adfgen.workloads.warehouse.model import FileLog, Load, StartLog

COPY = "ADLS_to_Warehouse"

_TABLE = Expr("pipeline().parameters.table_name")
_RUN = Expr("pipeline().parameters.run_id")
_ACTION = Expr("item().load_action")
_ROWS = Expr(f"activity('{COPY}').output?.rowsCopied")
_STAGE = call("concat", "stage_", Expr("pipeline().RunId"))
_IS_STAGED = any_of(call("equals", _ACTION, "append"), call("equals", _ACTION, "upsert"))
_FOLDER_TEXTS = ("order_column", "expected_rows", "range_kind", "range_from", "range_to")
_FOLDER_NUMBERS = {"load_order": "Int64", "follows_others": "Int32", "is_covered_later": "Int32"}
_LOG_TYPES = {"file_count": "Int32", "row_count": "Int64", "logged_at": "DateTime"}


def logging_call(log: StartLog | FileLog, values: dict[str, Argument]) -> dict[str, Any]:
    arguments = {name: values[role] for name, role in log.parameters.items()}
    return procedure_call(
        log.procedure, arguments, {name: _LOG_TYPES.get(role, "String") for name, role in log.parameters.items()}
    )


@dataclass(frozen=True)
class TableLoader:
    load: Load
    selection: dict[str, Argument]
    """The arguments that pick this load's files in the control database."""
    origin: str
    """Whose folders these are, since projects and environments may share a warehouse."""
    source_has_rules: bool

    def template_data(self) -> dict[str, Any]:
        settings, steps = self.load.settings, self._steps_after_copy()
        schema: Argument = settings.schema_name
        table = _TABLE
        if self.load.uses_stage:
            schema, table = call("if", _IS_STAGED, "adfgen", schema), call("if", _IS_STAGED, _STAGE, _TABLE)
        this_table: dict[str, Argument] = {"positions": Expr("pipeline().parameters.positions"), "table_name": _TABLE}
        listed = Expr("activity('List_Files').output.value")
        return {
            "list_files": procedure_call("adfgen.list_files_to_load", self.selection | this_table),
            "files": listed if settings.source else Expr("pipeline().parameters.files"),
            "has_more": all_of(
                call("not", Expr("variables('has_failed')")),
                call("greaterOrEquals", call("length", listed), limits.LOOKUP_ROWS),
            ),
            "file": self._file,
            "sink_schema": schema,
            "sink_table": table,
            "pre_copy_script": self._pre_copy_script(),
            "steps": steps,
            "error": call("concat", self._file, ": ", first_error([COPY, *steps])),
            "drop_stage": self.load.uses_stage and procedure_call("adfgen.drop_stage", {"stage_name": _STAGE}),
        }

    @property
    def _file(self) -> Expr:
        return Expr("item().folder" if self.load.settings.source else "item().file_path")

    def _steps_after_copy(self) -> dict[str, dict[str, Any]]:
        settings = self.load.settings
        logged: dict[str, Argument] = {
            "load_name": self.load.name,
            "run_id": _RUN,
            "schema_name": settings.schema_name,
            "table_name": _TABLE,
            "file_name": self._file,
        }
        ours: dict[str, Argument] = logged | {"row_count": as_text(_ROWS)}
        steps = {}
        if self.load.uses_stage:
            steps["Publish_File"] = self._publishing(ours)
        if settings.logging:
            steps["Log_File"] = logging_call(
                settings.logging.file, logged | {"row_count": _ROWS, "logged_at": call("utcNow")}
            )
        elif not self.load.uses_stage:
            steps["Log_File"] = procedure_call("adfgen.log_load_file", ours)
        return steps

    def _publishing(self, logged: dict[str, Argument]) -> dict[str, Any]:
        settings = self.load.settings
        arguments = logged | {
            "load_action": _ACTION,
            "stage_name": _STAGE,
            "key_columns": as_text(Expr("item().key_columns")),
        }
        if settings.control:
            order = parquet_column_name(settings.delta_date_column or "")
            return procedure_call("adfgen.publish_file", arguments | {"order_column": order})
        arguments |= {"origin": self.origin} | {name: as_text(Expr(f"item().{name}")) for name in _FOLDER_TEXTS}
        arguments |= {name: Expr(f"item().{name}") for name in _FOLDER_NUMBERS}
        arguments["passed_runs"] = as_text(Expr("item().passed_runs")) if self.source_has_rules else ""
        return procedure_call("adfgen.publish_folder", arguments, _FOLDER_NUMBERS)

    def _pre_copy_script(self) -> Expr:
        """Empties what the copy writes to, for a retry too."""
        schema = self.load.settings.schema_name
        script = _truncate(schema, _TABLE)
        if self.load.uses_our_procedures:
            script = call("concat", f"EXEC adfgen.empty_table {tsql_text(schema)}, N'", _in_quotes(_TABLE), "'")
        if self.load.uses_stage:
            return call("if", _IS_STAGED, _truncate("adfgen", _STAGE), script)
        return call("if", call("equals", _ACTION, "follow"), "SELECT 1", script)


def _truncate(schema: str, table: Expr) -> Expr:
    """ADF does not say whether this runs before it creates a missing table, hence the guard."""
    name = call("concat", f"{TSQL.quote(schema)}.[", call("replace", table, "]", "]]"), "]")
    return call("concat", "IF OBJECT_ID(N'", _in_quotes(name), "', N'U') IS NOT NULL TRUNCATE TABLE ", name)


def _in_quotes(text: Expr) -> Expr:
    return call("replace", text, "'", "''")
