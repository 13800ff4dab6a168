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
    pianos: 4
    pieces: 4
    seconds: 15
    scores: 24
  maps:
    reader: maps
    title: MAPS
    path: null  # a folder or zip that you have; null downloads into data/maps
    url: https://zenodo.org/api/records/18160555/files/{piano}.zip/content
    split: halves  # or literature, in which all 60 real recordings are test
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
  # Real recordings only, for the row `shipped`: docs/model-card.md has the commands.
  shipped:
    reader: maps
    title: the real recordings of the MAPS subset
    path: data/maps-subset
    pianos: [ENSTDkAm, ENSTDkCl]
    all_test: true
    test_sets: [maestro-clips, smd]
  maestro-clips:
    {reader: folder, title: clips of MAESTRO, path: data/maestro-clips, all_test: true, align: false}
  smd: {reader: folder, title: the SMD subset, path: data/smd, all_test: true, align: false}
  # For the row `notation`: docs/notation-model.md says what the folder holds.
  asap:
    reader: scores
    title: ASAP
    path: data/scores
    tested: [asap]
    test_sets: [everyday]
    exclude:  # The first has no beats, and the others are ASAP's dev and test pieces.
      [asap/Beethoven/Piano_Sonatas/32-1_no_repeat/Faliks01,
       piano-midi/bach_846, piano-midi/beethoven_hammerklavier_4, piano-midi/beethoven_les_adieux_1,
       piano-midi/beethoven_opus22_2, piano-midi/chpn_op10_e12, piano-midi/chpn_op23,
       piano-midi/chpn_op25_e12, piano-midi/chpn_op35_2, piano-midi/mz_332_1, piano-midi/rav_ondi,
       piano-midi/schuim-3, piano-midi/scn16_5]
  everyday:
    reader: scores
    title: held-out pop, hymns and beginners' pieces
    path: data/scores
    tested: [pop909, hymns, mutopia]

# A row is its `base` with the keys given. On one corpus, `per_corpus` multiplies settings by
# `times` and fills in `defaults`, in the row and in those that build on it.
experiments:
  # Wang's Table 1, in the paper's order.
  dnn:
    about: three dense layers on one frame
    model: dnn
    units: 256
    loss: mse
    dropout: 0.2
    batch: 100
    learning_rate: 0.001
    epochs: 50
    patience: 20
    precision: float32
    per_corpus:
      demo: {times: {epochs: 0.3, run: 4}}
      maps-subset: {times: {epochs: 0.6}}
  dnn-dropout-03: {base: dnn, dropout: 0.3}
  dnn-units-125: {base: dnn, units: 125}
  cnn:
    about: two convolutions on 7 frames
    against: dnn
    model: cnn
    window: 7
    filters: 50
    dense: [1000, 200]
    loss: mse
    dropout: 0.5
    l2: 0.0001
    l2_layers: output
    batch: 256
    run: 8
    learning_rate: 0.0001
    epochs: 65
    patience: 20
    precision: float32
    per_corpus:
      demo:
        times: {filters: 0.16, dense: 0.4, dropout: 0.2, l2: 0.1, batch: 0.25, learning_rate: 20,
                epochs: 0.05}
      maps-subset: {times: {epochs: 0.4615}}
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
    about: log input and a weighted cross-entropy
    base: cnn
    scaling: log
    loss: bce
    sounding_weight: 2
    dropout: 0.1
    l2: 0
    l2_layers: dense
    colour_db: 4
    weight_decay: 0.1
    learning_rate: 0.002
    schedule: decay
    steps: 100000
    check_every: 10000
    precision: auto
    per_corpus:
      demo: {times: {learning_rate: 2, dropout: 1, steps: 0.004, check_every: 0.01}}
      maps-subset: {times: {steps: 0.05, check_every: 0.05}, defaults: {dev_batches: 60}}
  bilstm:
    about: a bidirectional LSTM
    against: cnn-tuned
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
    steps: 30000
    check_every: 5000
    patience: 20
    per_corpus:
      demo:
        times: {embedding: 0.5, units: 0.25, batch: 0.25, run: 0.25, learning_rate: 3, steps: 0.008,
                check_every: 0.012}
      maps-subset: {times: {steps: 0.1, check_every: 0.1}, defaults: {dev_batches: 30}}
  cnn-tuned-real-dev: {base: cnn-tuned, against: cnn-tuned, dev_to_train: 0.5}

  # Yan's semi-CRF, and what it is compared with.
  semicrf-poster:
    about: the poster's network
    model: poster  # Its sizes are by default the published ones.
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
        times: {channels: 0.08, units: 0.125, scorer: 0.1, plane: 0.02, attributes: 0.05,
                clip_seconds: 0.025, learning_rate: 10, steps: 0.0003, check_every: 0.006,
                dev_batches: 0.06}
      maps-subset:
        times: {units: 0.375, scorer: 0.355, plane: 0.06, attributes: 0.125, clip_seconds: 0.0375,
                batch: 3, learning_rate: 6.667, steps: 0.008333, check_every: 0.1, dev_batches: 0.3}
        defaults: {channels: [16, 16, 32], augment: true, optimizer: muon}
  semicrf:
    about: our network under the semi-CRF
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
        times: {width: 0.34, clip_seconds: 0.5, batch: 0.5, learning_rate: 2.5, steps: 0.0025,
                check_every: 0.1, dev_batches: 0.12}
      maps-subset: {times: {batch: 0.75, steps: 0.03, check_every: 0.6, dev_batches: 0.6}}
      folder: {times: {steps: 0.05}}
  semicrf-inner-product: {about: intervals scored by inner products, base: semicrf, model: inner_product}
  onsets-frames: {about: separate heads and no CRF, base: semicrf, model: onsets_frames}

  # From a performance to a score. It trains only on corpora that have scores.
  notation:
    about: a BiLSTM over chords
    model: notation
    chords: 192
    width: 192
    shares: {asap: 0.52, pop909: 0.13, piano-midi: 0.11}
    batch: 10
    optimizer: muon
    learning_rate: 0.004
    schedule: decay
    weight_decay: 0.05
    clip_percentile: 90
    steps: 9000
    check_every: 500
    dev_batches: 30
    keep: last
    per_corpus:
      demo: {times: {chords: 0.25, width: 0.25, learning_rate: 3, steps: 0.0167, check_every: 0.1, dev_batches: 0.1}}

  # A row that does not train. It may also name a file of `weights`, or a folder of `midi`.
  shipped: {about: the model in the package, weights: shipped}

export: [semicrf, notation]  # rows to write as ONNX too

# Long runs on rendered audio, for the model in the package. Only those listed in `ship` are stages;
# `ship: [leg-8]` trains the rows that it starts from too.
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
    init: leg-1
    learning_rate: 0.003
    schedule: decay
    settle: 0.15
    steps: 7000
  leg-3:
    base: leg-2
    init: leg-2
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
    init: leg-3
    mix: {sampled: 0.55, invented: 0.2, no_piano: 0.03}
    lone_notes: 0.12
    learning_rate: 0.0005
    steps: 1400
  leg-5:
    base: leg-4
    init: leg-4
    line_out: 0.25
    lone_notes: 0.2
    steps: 700
  leg-6:
    base: leg-5
    init: leg-5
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
    init: leg-6
    mix: {sampled: 0.55, invented: 0.2, no_piano: 0.03}
    line_out: 0.25
    lone_notes: 0.2
    learning_rate: 0.0003
    steps: 500
  leg-8:
    base: leg-7
    init: leg-7
    mix: {sampled: 0.57, invented: 0.15, no_piano: 0.03}
    line_out: 0.15
    lone_notes: 0.1
    learning_rate: 0.001
    steps: 16300
