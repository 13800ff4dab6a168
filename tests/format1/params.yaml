corpus: folder
seeds: [0]
features: {bins: 72, bins_per_octave: 12}
corpora:
  folder: {reader: folder, title: three tones, path: mine}
experiments:
  dnn: {model: dnn, units: 8, l2: 0.001, batch: 4, learning_rate: 0.01, steps: 2}
  cnn: {model: cnn, filters: 2, dense: [8], batch: 4, learning_rate: 0.01, steps: 2}
  bilstm: {model: bilstm, embedding: 8, units: 4, batch: 4, learning_rate: 0.01, epochs: 1}
  semicrf:
    {model: semicrf, width: 16, dilations: [1, 2], clip_seconds: 0.5, batch: 2, learning_rate: 0.01,
     steps: 9, augment: true, mix: {no_piano: 0.1}, per_corpus: {folder: {steps: 2}}}
  inner-product: {base: semicrf, model: inner_product}
  onsets-frames: {base: semicrf, model: onsets_frames}
  poster:
    {model: poster, channels: [2, 2], units: 4, scorer: 4, plane: 2, attributes: 4, clip_seconds: 0.5,
     batch: 2, learning_rate: 0.01, steps: 2}
