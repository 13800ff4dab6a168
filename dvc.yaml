# The pipeline. `plan` turns params.yaml and the source into one recipe for each stage, so a
# stage's settings and imports reach it through its first dependency. See docs/architecture.md.

vars:
  - run: env PYTHONPATH=src python -m pianoscribe.stages

stages:
  plan:
    cmd: ${run} params.yaml work/${corpus}/plan
    deps:
      - src/pianoscribe
    params:
      - params.yaml:
    outs:
      - work/${corpus}/plan: {cache: false}

  corpus:
    cmd: ${run} work/${corpus}/plan/corpus.json work/scratch work/${corpus}/corpus
    deps:
      - work/${corpus}/plan/corpus.json
      - work/${corpus}/plan/source
    outs:
      - work/${corpus}/corpus

  shards:
    cmd: >-
      ${run} work/${corpus}/plan/shards.json work/${corpus}/corpus/manifest.json work/scratch
      work/${corpus}/shards
    deps:
      - work/${corpus}/plan/shards.json
      - work/${corpus}/corpus/manifest.json
    outs:
      # Hard links into work/scratch, which is their cache.
      - work/${corpus}/shards: {cache: false}

  train:
    matrix:
      row: ${experiments}
      seed: ${seeds}
    cmd: >-
      ${run} work/${corpus}/plan/train/${key}/recipe.json work/${corpus}/shards/index.json
      work/scratch work/${corpus}/train/${key}
    deps:
      - work/${corpus}/plan/train/${key}
      - work/${corpus}/shards/index.json
    outs:
      - work/${corpus}/train/${key}/weights.safetensors
      - work/${corpus}/train/${key}/training.json
    plots:
      - work/${corpus}/train/${key}/curve.csv: {x: step, y: dev_loss, title: "${key}"}

  evaluate:
    matrix:
      row: ${experiments}
      seed: ${seeds}
    cmd: >-
      ${run} work/${corpus}/plan/evaluate/${item.row}.json
      work/${corpus}/train/${key}/weights.safetensors work/${corpus}/shards/index.json
      work/${corpus}/runs/${key}
    deps:
      - work/${corpus}/plan/evaluate/${item.row}.json
      - work/${corpus}/train/${key}/weights.safetensors
      - work/${corpus}/shards/index.json
    outs:
      - work/${corpus}/runs/${key}

  export:
    foreach: ${export}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/export/${item}.json
        work/${corpus}/runs/${item}-${seeds[0]}/model.safetensors work/${corpus}/onnx/${item}.onnx
      deps:
        - work/${corpus}/plan/export/${item}.json
        - work/${corpus}/runs/${item}-${seeds[0]}/model.safetensors
      outs:
        - work/${corpus}/onnx/${item}.onnx

  tables:
    cmd: >-
      ${run} work/${corpus}/plan/tables.json work/${corpus}/corpus/manifest.json
      work/${corpus}/train work/${corpus}/runs results/${corpus}
    deps:
      - work/${corpus}/plan/tables.json
      - work/${corpus}/corpus/manifest.json
      - work/${corpus}/train
      - work/${corpus}/runs
    outs:  # In git, so not in DVC's cache.
      - results/${corpus}/table1.csv: {cache: false}
      - results/${corpus}/table1.md: {cache: false}
      - results/${corpus}/notes.csv: {cache: false}
      - results/${corpus}/notes.md: {cache: false}
      - results/${corpus}/pedals.csv: {cache: false}
      - results/${corpus}/pedals.md: {cache: false}
      - results/${corpus}/timing.csv: {cache: false}
      - results/${corpus}/timing.md: {cache: false}
      # Runs that were not built here are read back from these.
      - results/${corpus}/runs.csv: {cache: false, persist: true}
      - results/${corpus}/recordings.csv: {cache: false, persist: true}
      - results/${corpus}/errors.csv: {cache: false, persist: true}
      - results/${corpus}/deviations.csv: {cache: false, persist: true}
      - results/${corpus}/curves.csv: {cache: false, persist: true}
      - results/${corpus}/about.json: {cache: false}
    metrics:
      - results/${corpus}/metrics.json: {cache: false}

  report:
    cmd: >-
      ${run} work/${corpus}/plan/report.json src/pianoscribe/report/page.html
      work/${corpus}/shards/index.json work/${corpus}/runs results/${corpus}
    deps:
      - work/${corpus}/plan/report.json
      - src/pianoscribe/report/page.html
      - work/${corpus}/shards/index.json
      - work/${corpus}/runs
      - results/${corpus}/table1.csv
      - results/${corpus}/notes.csv
      - results/${corpus}/pedals.csv
      - results/${corpus}/timing.csv
      - results/${corpus}/errors.csv
      - results/${corpus}/deviations.csv
      - results/${corpus}/curves.csv
      - results/${corpus}/about.json
    outs:
      - results/${corpus}/report.html
      - results/${corpus}/example.png: {cache: false}

  # The model in the package. These stages exist only for the rows that `ship` lists.
  library:
    foreach: ${ship}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/library.json work/${corpus}/plan/pianos
        work/${corpus}/plan/rooms work/${corpus}/plan/midi work/${corpus}/ship/${item}.npz
      deps:
        - work/${corpus}/plan/library.json
        - work/${corpus}/plan/pianos
        - work/${corpus}/plan/rooms
        - work/${corpus}/plan/midi
      outs:
        - work/${corpus}/ship/${item}.npz

  ship-train:
    foreach: ${ship}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/train/${item}/recipe.json work/${corpus}/shards/index.json
        work/scratch work/${corpus}/ship/${item} work/${corpus}/ship/${item}.npz
      deps:
        - work/${corpus}/plan/train/${item}
        - work/${corpus}/shards/index.json
        - work/${corpus}/ship/${item}.npz
      outs:
        - work/${corpus}/ship/${item}/weights.safetensors
        - work/${corpus}/ship/${item}/training.json
      plots:
        - work/${corpus}/ship/${item}/curve.csv: {x: step, y: dev_loss, title: "${item}"}

  ship-export:
    foreach: ${ship}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/export/${item}.json
        work/${corpus}/ship/${item}/weights.safetensors work/${corpus}/ship/${item}/model.onnx
      deps:
        - work/${corpus}/plan/export/${item}.json
        - work/${corpus}/ship/${item}/weights.safetensors
      outs:
        - work/${corpus}/ship/${item}/model.onnx
