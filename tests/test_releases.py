"""What was written for, or stored by, any release still works. Each is a folder of releases/, which never changes."""

import json
import shutil

import pytest

from adfgen.testing import Rehearsal
from scripts import promises
from tests.audited import audit_rows, hour, marks, succeeds
from tests.shared_files import REPO

pytestmark = pytest.mark.parametrize("release", sorted((REPO / "tests/releases").iterdir()), ids=lambda path: path.name)

LOCALLY = ("--env", "dev", "--local")


def gone(frozen, kept):
    return sorted(set(promises.from_text(frozen.read_text("utf-8"))) - set(kept))


@pytest.fixture
def used(release, bare):
    """The example project as that release left it, after a run of each workload."""
    shutil.unpack_archive(release / "used_project.zip", bare.root)
    bare.run("render")
    return bare


def test_no_command_key_rule_template_or_python_name_is_gone(release):
    assert gone(release / "interface.txt", promises.interface()) == []


def test_its_configs_still_give_every_name_and_path(release, tmp_path):
    cases = shutil.copytree(release / "configs", tmp_path / "configs").iterdir()
    assert gone(release / "generated.txt", (each for case in cases for each in promises.rendered(case))) == []


def test_its_commands_still_give_their_exit_codes_json_paths_and_columns(release, bare):
    shutil.unpack_archive(release / "used_project.zip", bare.root)
    shutil.rmtree(bare.root / ".adfgen")
    commands = (release / "commands.txt").read_text("utf-8").splitlines()
    assert gone(release / "used.txt", promises.used(bare.root, commands)) == []


def test_its_manifests_are_run_by_todays_pipelines_into_the_same_paths(used):
    rehearsal, stored = Rehearsal.of_project(used.root), used.root / ".adfgen/dev/lake"
    shutil.copytree(stored / "config", rehearsal.lake / "config", dirs_exist_ok=True)
    succeeds(rehearsal.run_source("erp", hour(10)))
    succeeds(
        rehearsal.drop_file(
            "partner", "orders_20260301.csv", (used.root / "samples/partner/orders_20260301.csv").read_bytes()
        )
    )

    def landed(lake):
        return {
            path.relative_to(lake)
            for top in ("bronze/erp", "bronze/partner", "raw")
            for path in (lake / top).rglob("*")
        }

    assert landed(stored) <= landed(rehearsal.lake)


def test_its_local_factory_is_deployed_to_without_making_anything_anew(used):
    before = set(used.files(".adfgen/dev/factory"))
    assert "left over" not in used.run("plan", *LOCALLY).output
    used.run("deploy", *LOCALLY, "--prune")
    used.run("plan", *LOCALLY, "--exit-code")

    assert before <= set(used.files(".adfgen/dev/factory"))
    assert json.loads(used.run("status", *LOCALLY, "--format", "json", exit_code=None).stdout)["format"] == 1


def test_its_control_database_and_warehouse_carry_on(used):
    rehearsal = Rehearsal.of_project(used.root, state=used.root / ".adfgen/dev")
    assert (len(audit_rows(rehearsal)), marks(rehearsal)) == (7, ["3"])
    assert len(rehearsal.sql("SELECT * FROM adfgen.quality_results")) == 3
    with (used.root / "samples/crm/dbo.Visit.csv").open("a") as visits:
        visits.write("4,2,/new\n")

    def run(*arguments):
        return json.loads(used.run("run", *arguments, *LOCALLY, "--format", "json").stdout)

    assert run("crm", "--entity", "Visit")["entities"][0]["rows"] == 1
    assert run("partner", "--file", "samples/partner/orders_20260301.csv")["asset"]["status"] == "Repeated"
    assert run("staging")["tables"] == []
    assert len(rehearsal.sql("SELECT * FROM stg.SalesLT_Product", "dw")) == 3
    used.run("report", *LOCALLY)
