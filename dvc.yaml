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
