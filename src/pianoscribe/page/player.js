// Plays the recording and the notes. The recording is the clock, so the two cannot drift apart.

import { Piano } from "./piano.js";
import { firstAtLeast } from "./roll.js";

const TICK_MS = 20, AHEAD_MS = 150;
// Chromium plays slowed sound before its clock says so: by this, times the share of speed lost.
const SLOWED_LEAD_SECONDS = 0.105;

export function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function unpacked(base64) {
  return new Response(new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** Stands in for an audio element where there is no recording. */
class Stopwatch {
  playbackRate = 1;
  paused = true;
  #seconds = 0;
  #since = 0;

  get currentTime() {
    return this.#seconds + (this.paused ? 0 : (performance.now() - this.#since) / 1000 * this.playbackRate);
  }

  set currentTime(seconds) {
    [this.#seconds, this.#since] = [seconds, performance.now()];
  }

  play() {
    [this.#since, this.paused] = [performance.now(), false];
  }

  pause() {
    [this.#seconds, this.paused] = [this.currentTime, true];
  }
}

export class Player {
  listening = "reference";
  loop = null;
  muted = new Set();

  constructor(view, onChange) {
    Object.assign(this, { view, onChange });
    const sound = view.recording && new Blob([bytesOf(view.recording)], { type: "audio/webm" });
    this.clock = sound ? new Audio(URL.createObjectURL(sound)) : new Stopwatch();
  }

  get time() {
    return this.view.start + 1000 * this.clock.currentTime;
  }

  get isPlaying() {
    return this.timer !== undefined;
  }

  /** Browsers allow sound only after a gesture, so this waits for the first. */
  connect() {
    const context = this.context = new AudioContext();
    const limiter = new DynamicsCompressorNode(context, { threshold: -6, knee: 4 });
    limiter.connect(context.destination);
    this.piano = new Piano(context);
    this.sides = {};
    for (const side of ["reference", "notes"]) {
      const level = new GainNode(context), pan = new StereoPannerNode(context);
      Object.assign(level, { channelCount: 1, channelCountMode: "explicit" });
      level.connect(pan).connect(limiter);
      this.sides[side] = { level, pan };
    }
    if (this.view.recording) context.createMediaElementSource(this.clock).connect(this.sides.reference.level);
    this.listen(this.listening);
  }

  listen(choice) {
    this.listening = choice;
    for (const [side, { level, pan }] of Object.entries(this.sides ?? {})) {
      level.gain.value = choice === side || choice === "both" ? 1 : 0;
      pan.pan.value = choice !== "both" ? 0 : side === "notes" ? 1 : -1;
    }
  }

  async play() {
    if (!this.context) this.connect();
    if (this.time >= this.view.end - 50) this.seek(this.loop?.from ?? this.view.start);
    this.timer ??= setInterval(() => this.tick(), TICK_MS);
    this.restart();
    this.onChange();
    await this.context.resume();
    // A pause before the sound has started rejects this.
    if (this.isPlaying) await Promise.resolve(this.clock.play()).catch(() => this.pause());
  }

  pause() {
    clearInterval(this.timer);
    this.timer = undefined;
    this.clock.pause();
    this.restart();
    this.onChange();
  }

  seek(time) {
    const { start, end } = this.view;
    this.clock.currentTime = (Math.min(Math.max(time, start), end) - start) / 1000;
    this.restart();
    this.onChange();
  }

  setSpeed(speed) {
    const { time } = this;
    this.clock.playbackRate = speed;
    this.seek(time);
  }

  /** Drop what was scheduled. The next tick at which the clock has moved starts afresh. */
  restart() {
    this.piano?.silence();
    this.next = undefined;
    this.restartedAt = this.time;
  }

  tick() {
    const { time, loop, view } = this;
    if (loop && (time >= loop.to || this.clock.ended)) return this.seek(loop.from);
    if (time >= view.end || this.clock.paused && time > this.restartedAt || this.clock.ended) return this.pause();
    if (this.clock.seeking || time === this.restartedAt) return;
    const { onset, offset } = view.notes;
    if (this.next === undefined) {
      this.next = firstAtLeast(onset, this.restartedAt);
      for (let i = Math.max(this.next - 200, 0); i < this.next; i++) if (offset[i] > time) this.strike(i);
    }
    const until = Math.min(time + AHEAD_MS * this.clock.playbackRate, loop?.to ?? Infinity);
    while (onset[this.next] < until) this.strike(this.next++);
    for (const pitch of view.notes.pitch.slice(this.next, this.next + 12)) this.piano.string(pitch);
  }

  strike(i) {
    const { notes, kinds, recording } = this.view, { side } = kinds[notes.kind[i]];
    if (this.muted.has(notes.kind[i]) || (recording && side === "reference")) return;
    this.piano.string(notes.pitch[i]); // Making it takes a moment, so the clocks are read after.
    const { time } = this, now = this.context.currentTime, speed = this.clock.playbackRate;
    const lead = recording ? SLOWED_LEAD_SECONDS * (1 - speed) : 0;
    const at = (milliseconds) => now - lead + (milliseconds - time) / 1000 / speed;
    const start = Math.max(at(notes.onset[i]), now), age = start - at(notes.onset[i]);
    const end = Math.max(at(notes.offset[i]), start);
    this.piano.play(notes.pitch[i], notes.velocity[i], start, end, age, this.sides[side].level);
  }
}
