from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from adfgen.cli import completion
from adfgen.cli.options import Window, entities_option, env_option, examples, format_option, local_option, window_option
from adfgen.cli.output import JSON_FORMAT, report, say, say_json

if TYPE_CHECKING:
    from adfgen.adf.resources import Resource, ResourceId
    from adfgen.cli.run_results import Results
    from adfgen.cloud.connection import Clients
    from adfgen.config.project import Project
    from adfgen.operate.follow import RunState
    from adfgen.operate.request import RunRequest
    from adfgen.workloads.environment import Workload

_LOCAL_POLL_SECONDS, _AZURE_POLL_SECONDS = 0.4, 10


@click.command(
    epilog=examples(
        "run erp --env dev --local --window 2026-03-01T10:00 2026-03-01T11:00",
        "run erp --env prod --entity SalesLT.Address",
        "run partner --env dev --local --file orders_20260301.csv",
    )
)
@click.argument("name", shell_complete=completion.workloads)
@env_option
@local_option
@window_option
@entities_option
@click.option(
    "--file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PATH",
    help="With --local: drop this file into a landing zone, and fire its trigger.",
)
@format_option()
def run(
    name: str,
    env: str,
    local: bool,
    window: Window | None,
    entities: tuple[str, ...],
    file: Path | None,
    output_format: str,
) -> None:
    """Run a source, a warehouse load or a workflow, and follow it to its end.

    With --local it first deploys to the embedded factory, which reads samples/ in place of the source.
    """
    from adfgen import api
    from adfgen.cli.local_deploy import deploy_locally
    from adfgen.model.diagnostics import AdfgenError, Diagnostic
    from adfgen.operate.overlap import overlap_warning
    from adfgen.operate.request import RunRequest, request_run, zone_trigger

    if file and (window or entities or not local):
        raise click.UsageError(
            "--file needs --local, and takes no --window or --entity. In Azure, upload it to the zone."
        )
    project = api.load_project()
    workload = project.workload(name, env)
    planned = (
        zone_trigger(project, workload)
        if file
        else request_run(project, env, workload, window, entities, datetime.now(UTC))
    )
    if isinstance(planned, RunRequest) and (doubt := overlap_warning(project, env, workload, planned)):
        report([Diagnostic("warning", doubt)])
    if local:
        deploy_locally(project, env)
    else:
        report(project.warnings)
    with api.connected(project, env, local=local) as clients:
        request = _drop(clients, project, env, planned, name, file)
        state = _follow(clients, env, request, local=local)
        lake = f"{api.STATE_FOLDER}/{env}/lake/" if local else ""
        results = _results(clients, project, env, workload, request, state, lake)

    if state.may_lag:
        report([Diagnostic("warning", "ADF has not yet listed all of the run's activities. The summary may be short.")])
    report(Diagnostic("warning", line) for line in results.warnings.splitlines())
    if output_format == "json":
        outcome = {"run_id": state.id, "pipeline": request.pipeline, "status": state.status, "message": state.message}
        say_json({"format": JSON_FORMAT, **outcome, **results.as_json})
    else:
        results.show()
    if state.status != "Succeeded":
        raise AdfgenError(f"the run ended as {state.status}. {results.failure or state.message}")


def _deployed(clients: "Clients", env: str, key: "ResourceId") -> "Resource":
    from adfgen.model.diagnostics import AdfgenError

    if found := clients.factory.read(key):
        return found
    clients.factory.read_properties()
    raise AdfgenError(f"the factory has no {key}. Run `adfgen deploy --env {env}` first.")


def _drop(
    clients: "Clients", project: "Project", env: str, planned: "RunRequest | ResourceId", zone: str, file: Path | None
) -> "RunRequest":
    """Where a trigger is planned, it says what is started."""
    from adfgen.operate.landing import fired_by

    if isinstance(planned, tuple):
        return planned
    assert file
    content, blob = file.read_bytes(), f"{zone}/{file.name}"
    request = fired_by(_deployed(clients, env, planned), project.environment(env).landing_container, blob, len(content))
    clients.landing.drop(blob, content)
    return request


def _follow(clients: "Clients", env: str, request: "RunRequest", *, local: bool) -> "RunState":
    from adfgen.adf.resources import Kind, ResourceId
    from adfgen.cli import run_view
    from adfgen.model.diagnostics import AdfgenError
    from adfgen.operate.follow import follow

    pipeline = _deployed(clients, env, ResourceId(Kind.PIPELINE, request.pipeline))
    run_id = clients.runs.start(*request)
    say(f"Started the run {run_id}.", err=True)
    states = follow(clients.runs, run_id, _LOCAL_POLL_SECONDS if local else _AZURE_POLL_SECONDS)
    try:
        return run_view.watch(states, request.pipeline, pipeline.properties.get("activities") or [])
    except KeyboardInterrupt:
        fate = "is cancelled" if local else "goes on in Azure; cancel it in ADF Studio if you must"
        raise AdfgenError(f"interrupted. The run {run_id} {fate}.") from None


def _results(
    clients: "Clients",
    project: "Project",
    env: str,
    workload: "Workload",
    request: "RunRequest",
    state: "RunState",
    lake: str,
) -> "Results":
    from adfgen.cli import run_results
    from adfgen.operate.landing import summarise_asset
    from adfgen.operate.load_summary import summarise_load
    from adfgen.operate.summary import summarise
    from adfgen.operate.workflow_summary import summarise_workflow
    from adfgen.workloads.ingest.model import Source
    from adfgen.workloads.landing.model import LandingZone
    from adfgen.workloads.workflow.model import Workflow

    environment, read = project.environment(env), clients.runs.read_activities
    if isinstance(workload, Source):
        root = lake + workload.sink.root(environment)
        return run_results.of_entities(summarise(state, request, root), state.status)
    if isinstance(workload, LandingZone):
        blob = f"{workload.name}/{request.parameters['fileName']}"
        return run_results.of_asset(summarise_asset(state, blob, environment, lake))
    if isinstance(workload, Workflow):
        by_name = {each.name: each for each in project.workloads(env)}
        return run_results.of_steps(list(summarise_workflow(workload, state.activities, by_name, read)), state.status)
    return run_results.of_tables(summarise_load(state, read), state.status)
