# What the workflow builds. docs/experiments.md explains every key.

corpus: demo  # one of the corpora below
seeds: [0]    # each experiment is trained once with each

features:
  sample_rate: 16000
  hop: 512
  lowest_hz: 32.70
  bins: 252
  bins_per_octave: 36

corpora:
  demo:
    reader: demo
    title: the synthetic demo (a check of the workflow, not a result on MAPS)
    seed: 0
    pianos: 6
    pieces: 5
    seconds: 25
  maps:
    reader: maps
    title: MAPS
    path: null  # a folder or zip that you have; null downloads into data/maps
    url: https://zenodo.org/api/records/18160555/files/{piano}.zip/content
    leaky: false  # true keeps dev and test pieces in training, as the paper did
    exclude: []
  maps-subset:
    reader: maps
    title: MAPS subset
    path: data/maps-subset
    exclude: []
  maestro:
    reader: maestro
    title: MAESTRO
    path: null  # a folder or zip that you have; null downloads into data/maestro
    url: https://storage.googleapis.com/magentadata/datasets/maestro/v3.0.0/maestro-v3.0.0.zip
    exclude: []
  folder:
    reader: folder
    title: my recordings
    path: data/folder
    held_out: 0.2  # the share of pieces for dev and test together
    exclude: []

# A row is its `base` with the keys given. `per_corpus` changes it, and the rows that build on
# it, on one corpus alone.
experiments:
  # Wang's Table 1, in the paper's order.
  dnn:
    model: dnn
    units: 256
    loss: mse
    dropout: 0.2
    batch: 100
    learning_rate: 0.001
    epochs: 50
    patience: 20
    per_corpus:
      demo: {scaling: log, run: 4, steps: 2400, check_every: 400, dev_batches: 20}
      maps-subset: {steps: 40000, check_every: 4000}
  dnn-dropout-03: {base: dnn, dropout: 0.3}
  dnn-units-125: {base: dnn, units: 125}
  cnn:
    model: cnn
    window: 7
    filters: 50
    dense: [1000, 200]
    loss: mse
    dropout: 0.5
    l2: 0.0001
    batch: 256
    run: 8
    learning_rate: 0.0001
    epochs: 65
    patience: 20
    per_corpus:
      demo:
        {filters: 12, dense: [256], dropout: 0.1, l2: 0.00001, learning_rate: 0.002, steps: 500,
         check_every: 125, dev_batches: 6}
      maps-subset: {steps: 10000, check_every: 1000, dev_batches: 30}
  cnn-dropout-02: {base: cnn, dropout: 0.2}
  cnn-rate-001: {base: cnn, learning_rate: 0.001}
  cnn-l2-half: {base: cnn, l2: 0.00005}
  cnn-l2-none: {base: cnn, l2: 0}
  cnn-window-9: {base: cnn, window: 9}
  cnn-bce: {base: cnn, loss: bce}
  cnn-bce-l2-half: {base: cnn, loss: bce, l2: 0.00005}
  cnn-bce-l2-none: {base: cnn, loss: bce, l2: 0}

  # Beyond the paper: a tuned CNN, its future work, and its unfinished data-mismatch experiment.
  cnn-tuned:
    base: cnn
    scaling: log
    loss: bce
    sounding_weight: 2
    dropout: 0.1
    l2: 0
    colour_db: 4
    weight_decay: 0.1
    learning_rate: 0.002
    schedule: decay
    per_corpus:
      maps-subset: {steps: 5000, check_every: 500, dev_batches: 60}
  bilstm:
    model: bilstm
    embedding: 512
    units: 128
    scaling: log
    loss: bce
    dropout: 0.2
    colour_db: 4
    weight_decay: 0.1
    batch: 1024
    run: 64
    learning_rate: 0.003
    schedule: decay
    epochs: 30
    patience: 20
    per_corpus:
      demo: {embedding: 256, units: 48, batch: 512, run: 32, steps: 400, check_every: 100}
      maps-subset: {steps: 3000, check_every: 500, dev_batches: 30}
  cnn-tuned-real-dev: {base: cnn-tuned, dev_to_train: 0.5}

  # Yan's semi-CRF, and what it is compared with.
  semicrf-poster:
    model: poster
    channels: [48, 64, 92, 128]
    units: 256
    scorer: 360
    plane: 270
    attributes: 512
    clip_seconds: 20
    batch: 2
    learning_rate: 0.0006
    schedule: one-cycle
    weight_decay: 0.0001
    clip_percentile: 80
    steps: 180000
    check_every: 3000
    dev_batches: 50
    per_corpus:
      demo:
        {channels: [8, 8], units: 64, scorer: 128, plane: 8, attributes: 32, clip_seconds: 0.5,
         batch: 6, optimizer: muon, learning_rate: 0.008, schedule: decay, steps: 400,
         check_every: 100, dev_batches: 6}
      maps-subset:
        {channels: [16, 16, 32], units: 96, scorer: 128, plane: 16, attributes: 64, clip_seconds: 0.75,
         batch: 6, augment: true, optimizer: muon, learning_rate: 0.004, steps: 1500,
         check_every: 300, dev_batches: 15}
  semicrf:
    model: semicrf
    width: 48
    augment: true
    mix: {invented: 0.3, no_piano: 0.02}
    clip_seconds: 3
    batch: 4
    optimizer: muon
    learning_rate: 0.008
    schedule: decay
    weight_decay: 0.02
    clip_percentile: 90
    steps: 60000
    check_every: 500
    dev_batches: 25
    keep: last
    per_corpus:
      demo:
        {width: 32, dilations: [1, 2, 4], augment: false, mix: {}, clip_seconds: 2, batch: 3,
         learning_rate: 0.015, steps: 400, check_every: 100, dev_batches: 6}
      maps-subset: {batch: 3, steps: 1800, check_every: 300, dev_batches: 15}
      folder: {steps: 3000}
  semicrf-inner-product: {base: semicrf, model: inner_product}
  onsets-frames: {base: semicrf, model: onsets_frames}

export: [semicrf]  # rows to write as ONNX too

# Long runs on rendered audio, for the model in the package. Only those listed in `ship` are stages.
ship: []
library:
  pianos: data/pianos
  rooms: data/rooms
  midi: data/midi
  # InsidePiano is no room; the rest are kept back as a check.
  held_out: [InsidePiano, vsco2, TerrysTypingRoom, SpokaneWomansClub, StMargaretsChurch]
shipping:
  leg-1:
    model: semicrf
    width: 64
    augment: true
    mix: {sampled: 0.65, invented: 0.1, no_piano: 0.03}
    phone: 0.15
    contrast_db: 54
    clip_seconds: 4
    batch: 4
    optimizer: muon
    learning_rate: 0.005
    weight_decay: 0.03
    clip_percentile: 90
    steps: 7000
    check_every: 1000
    dev_batches: 25
    keep: last
  leg-2:
    base: leg-1
    init: work/maps-subset/ship/leg-1/weights.safetensors
    learning_rate: 0.003
    schedule: decay
    settle: 0.15
    steps: 7000
  leg-3:
    base: leg-2
    init: work/maps-subset/ship/leg-2/weights.safetensors
    phone: 0.2
    cut: 0.2
    quirks: 0.35
    virtuosic: 0.2
    wettest_db: 12
    contrast_db: 58
    onset_weight: 2
    learning_rate: 0.0025
    settle: 1
    side_by_side: 2
    workers: 2
    steps: 14000
  leg-4:
    base: leg-3
    init: work/maps-subset/ship/leg-3/weights.safetensors
    mix: {sampled: 0.55, invented: 0.2, no_piano: 0.03}
    lone_notes: 0.12
    learning_rate: 0.0005
    steps: 1400
  leg-5:
    base: leg-4
    init: work/maps-subset/ship/leg-4/weights.safetensors
    line_out: 0.25
    lone_notes: 0.2
    steps: 700
  leg-6:
    base: leg-5
    init: work/maps-subset/ship/leg-5/weights.safetensors
    mix: {sampled: 0.65, invented: 0.1, no_piano: 0.03}
    line_out: 0.08
    lone_notes: 0.05
    phone: 0.3
    fade: 0.5
    sustain_weight: 3
    learning_rate: 0.002
    steps: 15500
  leg-7:
    base: leg-6
    init: work/maps-subset/ship/leg-6/weights.safetensors
    mix: {sampled: 0.55, invented: 0.2, no_piano: 0.03}
    line_out: 0.25
    lone_notes: 0.2
    learning_rate: 0.0003
    steps: 500
  leg-8:
    base: leg-7
    init: work/maps-subset/ship/leg-7/weights.safetensors
    mix: {sampled: 0.57, invented: 0.15, no_piano: 0.03}
    line_out: 0.15
    lone_notes: 0.1
    learning_rate: 0.001
    steps: 16300
