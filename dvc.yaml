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
      - work/${corpus}/plan: {cache: false, persist: true}

  # Idle for each corpus that the chosen one does not list under `test_sets`.
  test-set:
    foreach: ${corpora}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/test-sets/${key}/recipe.json work/scratch
        work/${corpus}/test-sets/${key}
      deps:
        - work/${corpus}/plan/test-sets/${key}
        - work/${corpus}/plan/test-sources/${key}
      outs:
        - work/${corpus}/test-sets/${key}

  corpus:
    cmd: >-
      ${run} work/${corpus}/plan/corpus/recipe.json work/${corpus}/test-sets work/scratch
      work/${corpus}/corpus
    deps:
      - work/${corpus}/plan/corpus
      - work/${corpus}/plan/source
      - work/${corpus}/test-sets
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
      ${run} work/${corpus}/plan/train/${key}/recipe.json work/${corpus}/shards/training.json
      work/scratch work/${corpus}/train/${key}
    deps:
      - work/${corpus}/plan/train/${key}
      - work/${corpus}/shards/training.json
    outs:
      - work/${corpus}/train/${key}
    plots:
      - work/${corpus}/curves/${key}.csv: {x: step, y: dev_loss, title: "${key}"}

  evaluate:
    matrix:
      row: ${experiments}
      seed: ${seeds}
    cmd: >-
      ${run} work/${corpus}/plan/evaluate/${key}.json work/${corpus}/train/${key}
      work/${corpus}/shards/index.json work/${corpus}/runs/${key}
    deps:
      - work/${corpus}/plan/evaluate/${key}.json
      - work/${corpus}/plan/given/${item.row}
      - work/${corpus}/train/${key}
      - work/${corpus}/shards/index.json
    outs:
      - work/${corpus}/runs/${key}

  tables:
    cmd: >-
      ${run} work/${corpus}/plan/tables.json work/${corpus}/corpus/manifest.json
      work/${corpus}/train work/${corpus}/runs results/${corpus}
    deps:
      - work/${corpus}/plan/tables.json
      - work/${corpus}/corpus/manifest.json
      - work/${corpus}/train
      - work/${corpus}/runs
    # These are in git, and not in DVC's cache. They stay until the stage replaces them.
    outs:
      - results/${corpus}/table1.csv: &in-git {cache: false, persist: true}
      - results/${corpus}/table1.md: *in-git
      - results/${corpus}/notes.csv: *in-git
      - results/${corpus}/notes.md: *in-git
      - results/${corpus}/pedals.csv: *in-git
      - results/${corpus}/pedals.md: *in-git
      - results/${corpus}/timing.csv: *in-git
      - results/${corpus}/timing.md: *in-git
      - results/${corpus}/runs.csv: *in-git
      - results/${corpus}/recordings.csv: *in-git
      - results/${corpus}/errors.csv: *in-git
      - results/${corpus}/deviations.csv: *in-git
      - results/${corpus}/curves.csv: *in-git
      - results/${corpus}/about.json: *in-git
    metrics:
      - results/${corpus}/metrics.json: *in-git

  report:
    cmd: >-
      ${run} work/${corpus}/plan/report.json src/pianoscribe/report/page.html
      work/${corpus}/shards/index.json work/${corpus}/runs results/${corpus}
    deps:
      - work/${corpus}/plan/report.json
      - src/pianoscribe/report/page.html
      - src/pianoscribe/page
      - work/${corpus}/shards/index.json
      - work/${corpus}/runs
      - results/${corpus}/runs.csv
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
      - results/${corpus}/example.png: *in-git

  export:
    foreach: ${export}
    do:
      cmd: >-
        ${run} work/${corpus}/plan/export/${item}.json
        work/${corpus}/runs/${item}-${seeds[0]}/model.safetensors work/${corpus}/onnx/${item}.onnx
      deps:
        - work/${corpus}/plan/export/${item}.json
        - work/${corpus}/runs/${item}-${seeds[0]}
      outs:
        - work/${corpus}/onnx/${item}.onnx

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
        ${run} work/${corpus}/plan/train/${item}/recipe.json work/${corpus}/shards/training.json
        work/scratch work/${corpus}/ship/${item} work/${corpus}/ship/${item}.npz
      deps:
        - work/${corpus}/plan/train/${item}
        - work/${corpus}/shards/training.json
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
