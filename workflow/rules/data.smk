rule corpus:
    input:
        pipeline.inputs("corpus"),
    output:
        update(f"{WORK}/corpus/manifest.json"),
    log:
        f"{WORK}/logs/corpus.log",
    threads: 16
    resources:
        mem_mb=8000,
        runtime="1d",
    shell:
        pipeline.command("corpus")


rule shards:
    input:
        pipeline.inputs("shards", rules.corpus.output),
    output:
        update(f"{WORK}/shards/index.json"),
    log:
        f"{WORK}/logs/shards.log",
    threads: 16
    resources:
        mem_mb=lambda wildcards, threads: 2500 * threads,
        runtime="6h",
    shell:
        pipeline.command("shards")
