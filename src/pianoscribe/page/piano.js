// A piano-like sound: decaying partials of a stiff string, brighter as the key is struck harder.

const RATE = 22050, PARTIALS = 12, DAMPING_SECONDS = 0.05;

export class Piano {
  constructor(context) {
    this.context = context;
    this.strings = new Map();
    this.sounding = new Set();
  }

  string(pitch) {
    if (!this.strings.has(pitch)) this.strings.set(pitch, this.makeString(pitch));
    return this.strings.get(pitch);
  }

  makeString(pitch) {
    const hertz = 440 * 2 ** ((pitch - 69) / 12), seconds = Math.min(6, 60 / Math.sqrt(hertz));
    const buffer = this.context.createBuffer(1, seconds * RATE, RATE);
    const samples = buffer.getChannelData(0), stiffness = 1e-4 * 2 ** ((pitch - 48) / 10);
    for (let n = 1; n <= PARTIALS; n++) {
      const partial = hertz * n * Math.sqrt((1 + stiffness * n * n) / (1 + stiffness));
      if (partial > RATE / 2.2) break;
      const level = Math.abs(Math.sin(n * Math.PI / 8.3)) / n ** 1.3, decay = 5 / seconds + partial / 1500;
      // A prompt sound that dies fast, and a second string, slightly apart, that rings on.
      addPartial(samples, partial, 0.6 * level, 4 * decay);
      addPartial(samples, partial * 1.0005, 0.4 * level, decay);
    }
    return buffer;
  }

  /** Times are the context's. `age` is how long ago the key was struck. */
  play(pitch, velocity, start, end, age, output) {
    const { context } = this, force = velocity / 127;
    const source = new AudioBufferSourceNode(context, { buffer: this.string(pitch) });
    const felt = new BiquadFilterNode(context, { frequency: 900 + 50 * pitch * force + 5000 * force ** 3 });
    const damper = new GainNode(context, { gain: 0.05 + 0.7 * force ** 2 });
    source.connect(felt).connect(damper).connect(output);
    damper.gain.setTargetAtTime(0, end, DAMPING_SECONDS);
    source.start(start, age);
    source.stop(end + 6 * DAMPING_SECONDS);
    this.sounding.add(damper);
    source.onended = () => {
      this.sounding.delete(damper);
      damper.disconnect();
    };
  }

  silence() {
    for (const { gain } of this.sounding) {
      gain.cancelScheduledValues(0).setTargetAtTime(0, this.context.currentTime, 0.005);
    }
    this.sounding.clear();
  }
}

function addPartial(samples, hertz, level, decay) {
  const radius = Math.exp(-decay / RATE), angle = 2 * Math.PI * hertz / RATE;
  const feedback = 2 * radius * Math.cos(angle), loss = radius * radius;
  const audible = Math.min(samples.length, 7 * RATE / decay);
  let before = 0, now = level * radius * Math.sin(angle);
  for (let i = 1; i < audible; i++) {
    samples[i] += now;
    const next = feedback * now - loss * before;
    before = now;
    now = next;
  }
}
