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
      maps-subset: {steps: 10000, check_every: 1000, dev_batches: 60}
  cnn-dropout-02: {base: cnn, dropout: 0.2}
  cnn-rate-001: {base: cnn, learning_rate: 0.001}
  cnn-l2-half: {base: cnn, l2: 0.00005}
  cnn-l2-none: {base: cnn, l2: 0}
  cnn-window-9: {base: cnn, window: 9}
  cnn-bce: {base: cnn, loss: bce}
  cnn-bce-l2-half: {base: cnn, loss: bce, l2: 0.00005}
  cnn-bce-l2-none: {base: cnn, loss: bce, l2: 0}

  # Yan's semi-CRF, and what it is compared with.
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
    steps: 3000
    check_every: 500
    dev_batches: 25
    keep: last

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
    base: semicrf
    width: 64
    mix: {sampled: 0.62, invented: 0.1, no_piano: 0.03}
    clip_seconds: 4
    learning_rate: 0.006
    weight_decay: 0.03
    steps: 16000
    check_every: 1000
