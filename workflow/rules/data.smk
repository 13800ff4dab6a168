rule plan:
    localrule: True
    input:
        pipeline.inputs("plan"),
    output:
        update(f"{WORK}/plan/tables.json"),
    log:
        f"{WORK}/logs/plan.log",
    shell:
        pipeline.command("plan")


rule test_set:
    input:
        pipeline.inputs("test-set@{name}"),
    output:
        update(f"{WORK}/test-sets/{{name}}/manifest.json"),
    log:
        f"{WORK}/logs/test-set/{{name}}.log",
    threads: lambda wildcards: 16 if wildcards.name in pipeline.test_sets else 1
    resources:
        mem_mb=8000,
        runtime="1d",
    shell:
        pipeline.command("test-set@{wildcards.name}")


rule corpus:
    input:
        pipeline.inputs("corpus", expand(rules.test_set.output, name=pipeline.params["corpora"])),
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
