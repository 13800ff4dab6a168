rule train:
    input:
        pipeline.inputs("train@{row}-{seed}", rules.shards.output, pipeline.starts),
    output:
        update(f"{WORK}/curves/{{row}}-{{seed}}.csv"),
    log:
        f"{WORK}/logs/train/{{row}}-{{seed}}.log",
    threads: pipeline.threads("{row}-{seed}")
    resources:
        mem_mb=16000,
        gpu=pipeline.gpus,
        runtime="2d",
    shell:
        pipeline.command("train@{wildcards.row}-{wildcards.seed}")


rule evaluate:
    input:
        pipeline.inputs("evaluate@{row}-{seed}", rules.train.output, rules.shards.output),
    output:
        update(f"{WORK}/runs/{{row}}-{{seed}}/seeds.txt"),
    log:
        f"{WORK}/logs/evaluate/{{row}}-{{seed}}.log",
    threads: pipeline.threads("{row}-{seed}")
    resources:
        mem_mb=8000,
        gpu=pipeline.gpus,
        runtime="12h",
    shell:
        pipeline.command("evaluate@{wildcards.row}-{wildcards.seed}")


rule export:
    input:
        pipeline.inputs("export@{row}", f"{WORK}/runs/{{row}}-{pipeline.seeds[0]}/seeds.txt"),
    output:
        update(f"{WORK}/onnx/{{row}}.onnx"),
    log:
        f"{WORK}/logs/export/{{row}}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime="10m",
    shell:
        pipeline.command("export@{wildcards.row}")
