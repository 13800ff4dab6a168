rule tables:
    input:
        pipeline.inputs(
            "tables",
            expand(rules.evaluate.output, row=pipeline.params["experiments"], seed=pipeline.seeds),
        ),
    output:
        update(f"{RESULTS}/table1.csv"),
    log:
        f"{WORK}/logs/tables.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime="10m",
    shell:
        pipeline.command("tables")


rule report:
    input:
        pipeline.inputs("report", rules.tables.output),
    output:
        update(f"{RESULTS}/report.html"),
    log:
        f"{WORK}/logs/report.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime="30m",
    shell:
        pipeline.command("report")
