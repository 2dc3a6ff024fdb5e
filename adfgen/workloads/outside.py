"""A config can call a pipeline that the user made in the factory. It must not be one of ours."""

from collections.abc import Collection, Iterable

from adfgen.adf.resources import Kind, ResourceId
from adfgen.model.diagnostics import Diagnostics
from adfgen.workloads.landing.model import LandingZone
from adfgen.workloads.workflow.model import PipelineStep, Workflow


def check_calls_are_outside(
    ours: Collection[ResourceId], workflows: Iterable[Workflow], zones: Iterable[LandingZone]
) -> None:
    diagnostics = Diagnostics()
    for workflow in workflows:
        for step in workflow.steps:
            if isinstance(step, PipelineStep) and ResourceId(Kind.PIPELINE, step.pipeline) in ours:
                diagnostics.error(
                    f"pipeline: adfgen generates {step.pipeline}, and this key is for a pipeline of your own. "
                    "Run a source with 'ingest', a load with 'load', or a workflow with 'workflow'.",
                    workflow.locate_in_step(step, "pipeline"),
                )
    for zone in zones:
        for name, entity in zone.entities.items():
            if not entity.is_ours_to_ingest and ResourceId(Kind.PIPELINE, entity.ingestion_pipeline) in ours:
                diagnostics.error(
                    f"ingestion_pipeline: adfgen generates {entity.ingestion_pipeline}, and this key is for a "
                    "pipeline of your own. Remove it to have adfgen ingest the files.",
                    zone.locate_in_entity(name, "ingestion_pipeline"),
                )
    diagnostics.warnings_or_raise()
