# Snakemake schedules the stages of dvc.yaml, and DVC judges and records each one.
# `snakemake --cores all` builds results/<corpus>/; docs/architecture.md explains the design.

import sys

sys.path.insert(0, f"{workflow.basedir}/workflow")
from bridge import Pipeline

pipeline = Pipeline(scheduling=workflow.is_main_process and not workflow.remote_exec)
WORK, RESULTS = f"work/{pipeline.corpus}", f"results/{pipeline.corpus}"


wildcard_constraints:
    row=r"[\w-]+",
    seed=r"\d+",


include: "workflow/rules/data.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/ship.smk"


rule all:
    default_target: True
    localrule: True
    input:
        rules.plan.output,
        rules.report.output,
        expand(rules.export.output, row=pipeline.params.get("export", [])),
        expand(rules.ship_export.output, row=pipeline.params.get("ship", [])),


onerror:
    pipeline.show_failures()
