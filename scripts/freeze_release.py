"""Freezes what a release promises, as tests/releases/<version>/. An earlier release's folder is never written again."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import adfgen
from scripts import promises

REPO = Path(__file__).resolve().parent.parent

_COMMANDS = """\
adfgen render --check  # exits 1
adfgen render --no-such-option  # exits 2
adfgen render
adfgen validate --format json
adfgen diff --format json
adfgen cost --env dev --format json
adfgen preview erp --env dev --window 2026-03-01T10:00 2026-03-01T11:00 --format json
adfgen plan --env dev --local --exit-code --format json  # exits 3
adfgen run erp --env dev --local --window 2026-03-01T10:00 2026-03-01T11:00 --format json
adfgen run partner --env dev --local --file samples/partner/orders_20260301.csv --format json
adfgen run partner --env dev --local --file samples/crm/dbo.Visit.csv  # exits 1
adfgen run staging --env dev --local --format json
adfgen run nightly --env dev --local --window 2026-03-01T03:00 2026-03-02T03:00 --format json
adfgen backfill erp --env dev --local --from 2026-03-01T11:00 --to 2026-03-01T12:00 --dry-run --format json
adfgen status --env dev --local --exit-code --format json  # exits 3
adfgen report --env dev --local --format json
"""
_OVERRIDE = """\
{% extends "builtin/pipeline/ingest.json.j2" %}
{% block extra_columns %}
{"name": "origin", "value": {{ [project, environment.name, source.name, source.type, sink.format, name] | join(" ") }}},
{% endblock %}
"""


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _copy_configs(configs: Path) -> None:
    shutil.copytree(REPO / "tests/golden/render", configs, ignore=shutil.ignore_patterns("generated"))
    shutil.copytree(REPO / "ingest_configs", configs / "example/ingest_configs")
    shutil.copy(REPO / "adfgen.yaml", configs / "example")
    _write(configs / "example/templates/pipeline/ingest.json.j2", _OVERRIDE)


def freeze(folder: Path, scratch: Path) -> None:
    folder.mkdir(parents=True)
    _write(folder / "interface.txt", promises.to_text(promises.interface()))
    _copy_configs(folder / "configs")
    cases = shutil.copytree(folder / "configs", scratch / "configs").iterdir()
    _write(folder / "generated.txt", promises.to_text(each for case in cases for each in promises.rendered(case)))

    root = shutil.copytree(folder / "configs/example", scratch / "example")
    shutil.copytree(REPO / "samples", root / "samples")
    _write(folder / "commands.txt", _COMMANDS)
    _write(folder / "used.txt", promises.to_text(promises.used(root, _COMMANDS.splitlines())))
    shutil.make_archive(str(folder / "used_project"), "zip", _without(root, "generated", ".git"))


def _without(root: Path, *folders: str) -> Path:
    return shutil.copytree(root, root.with_name("kept"), ignore=shutil.ignore_patterns(*folders))


if __name__ == "__main__":
    # Every command is local. Should one ever not be, it finds no identity.
    for name in [name for name in os.environ if name.startswith("AZURE")]:
        del os.environ[name]
    os.environ["AZURE_TOKEN_CREDENTIALS"] = "EnvironmentCredential"
    with TemporaryDirectory() as temporary:
        freeze(REPO / "tests/releases" / adfgen.__version__, Path(temporary))
