rule library:
    input:
        pipeline.inputs("library@{row}"),
    output:
        update(f"{WORK}/ship/{{row}}.npz"),
    log:
        f"{WORK}/logs/library/{{row}}.log",
    threads: 16
    resources:
        mem_mb=4000,
        runtime="30m",
    shell:
        pipeline.command("library@{wildcards.row}")


rule ship_train:
    input:
        pipeline.inputs("ship-train@{row}", rules.library.output, rules.shards.output),
    output:
        update(f"{WORK}/ship/{{row}}/weights.safetensors"),
    log:
        f"{WORK}/logs/ship-train/{{row}}.log",
    threads: pipeline.threads("{row}")
    resources:
        mem_mb=16000,
        gpu=1,
        runtime="2d",
    shell:
        pipeline.command("ship-train@{wildcards.row}")


rule ship_export:
    input:
        pipeline.inputs("ship-export@{row}", rules.ship_train.output),
    output:
        update(f"{WORK}/ship/{{row}}/model.onnx"),
    log:
        f"{WORK}/logs/ship-export/{{row}}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime="10m",
    shell:
        pipeline.command("ship-export@{wildcards.row}")


rule ship:
    localrule: True
    input:
        expand(rules.ship_export.output, row=pipeline.params.get("ship", [])),
