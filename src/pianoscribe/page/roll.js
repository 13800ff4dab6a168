// A piano roll on a canvas. It draws only what is in sight, so its length costs nothing.

const KEYBOARD = 44, RULER = 22, PEDAL = 20;
const BLACK_KEYS = [1, 3, 6, 8, 10];
const LEAST_KEYS = 30;
const COLOURS = ["paper", "panel", "ink", "faint", "line", "row", "first", "second", "warning", "ghost", "loop"];

/** The first index whose value is at least `value`. */
export function firstAtLeast(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function showTime(milliseconds, decimals = 1) {
  const seconds = Number((milliseconds / 1000).toFixed(decimals));
  const within = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(seconds / 60)}:${within}`;
}

export function coloursOf(element) {
  const style = getComputedStyle(element);
  return Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/** Looks differ in shape too: filled, hollow or crossed. A doubtful note is hollow, with a ring. */
export function drawNote(pen, colours, look, x, y, width, height) {
  pen.fillStyle = colours[look] ?? colours.warning;
  pen.strokeStyle = colours.warning;
  pen.lineWidth = 1.5;
  const middle = y + height / 2, reach = Math.max(height / 2, 4);
  if (look === "missed" || look === "doubtful") {
    pen.fillStyle = colours.paper;
    pen.fillRect(x, y, width, height);
    pen.strokeRect(x, y + 0.5, width, height - 1);
  } else if (look === "false") pen.fillRect(x, middle - 1, width, 2);
  else if (look === "ghost") pen.fillRect(x, y - 1, width, height + 2);
  else pen.fillRect(x, y + 0.5, width, height - 1);
  if (look !== "false" && look !== "doubtful") return;
  pen.beginPath();
  if (look === "doubtful") pen.arc(x, middle, reach + 2, 0, 2 * Math.PI);
  for (const side of look === "false" ? [-reach, reach] : []) {
    pen.moveTo(x - reach, middle - side);
    pen.lineTo(x + reach, middle + side);
  }
  pen.stroke();
}

export class Roll {
  constructor(canvas, view) {
    Object.assign(this, { canvas, view, notes: view.notes, pen: canvas.getContext("2d") });
    this.left = view.start;
    this.span = Math.min(view.end - view.start, Math.max(canvas.clientWidth * 12, 5000));
    this.doubtful = new Set(view.notes.confidence ? view.marked.notes : []);
    let latest = 0;
    this.latestEnd = view.notes.offset.map((offset) => latest = Math.max(latest, offset));
    this.barTimes = view.bars.map(([, time]) => time);
    const low = view.notes.pitch.reduce((a, b) => Math.min(a, b), 60);
    const high = view.notes.pitch.reduce((a, b) => Math.max(a, b), 60);
    const spare = Math.max(2, Math.ceil((LEAST_KEYS - high + low) / 2));
    [this.lowest, this.highest] = [low - spare, high + spare];
    this.fit();
  }

  /** Take the canvas's present size and colours. */
  fit() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.row = (this.height - RULER - PEDAL) / (this.highest - this.lowest + 1);
    this.colours = coloursOf(this.canvas);
  }

  x(time) {
    return KEYBOARD + (time - this.left) / this.span * (this.width - KEYBOARD);
  }

  y(pitch) {
    return RULER + (this.highest - pitch) * this.row;
  }

  timeAt(x) {
    return this.left + (x - KEYBOARD) / (this.width - KEYBOARD) * this.span;
  }

  scrollTo(left) {
    this.left = Math.max(this.view.start, Math.min(left, this.view.end - this.span));
  }

  zoom(factor, around) {
    const longest = Math.min(this.view.end - this.view.start, 180_000);
    const span = Math.min(Math.max(this.span * factor, 500), longest);
    const left = around - (around - this.left) * span / this.span;
    this.span = span;
    this.scrollTo(left);
  }

  /** Bring a time into sight. While playing, the roll moves under a cursor that stands still. */
  follow(time, isPlaying) {
    const share = (time - this.left) / this.span;
    if (share < 0 || share > (isPlaying ? 0.4 : 0.95)) this.scrollTo(time - 0.4 * this.span);
  }

  /** The indices of the notes that sound at some time from `start` to `end`. */
  between(start, end) {
    const found = [], { onset, offset } = this.notes;
    for (let i = firstAtLeast(this.latestEnd, start); onset[i] <= end; i++) {
      if (offset[i] > start) found.push(i);
    }
    return found;
  }

  noteAt(x, y) {
    const distance = (i) => Math.abs(this.y(this.notes.pitch[i]) + this.row / 2 - y);
    const near = this.between(this.timeAt(x - 4), this.timeAt(x + 4)).reverse();
    return near.filter((i) => distance(i) <= Math.max(this.row / 2, 6))
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  draw({ time, loop, muted, chosen }) {
    const { pen, colours } = this;
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = "11px system-ui, sans-serif";
    this.drawGrid();
    pen.fillStyle = colours.loop;
    if (loop) pen.fillRect(this.x(loop.from), 0, this.x(loop.to) - this.x(loop.from), this.height);
    this.drawNotes(muted, chosen);
    pen.fillStyle = colours.faint;
    for (const [down, up] of this.view.pedal) {
      if (up < this.left || down > this.left + this.span) continue;
      pen.fillRect(this.x(down), this.height - PEDAL + 7, this.x(up) - this.x(down), 6);
    }
    pen.fillStyle = colours.ink;
    pen.fillRect(this.x(time) - 0.75, 0, 1.5, this.height);
    this.drawKeyboard(time);
  }

  /** Rows for the black keys, and bar lines with their numbers; without bars, seconds. */
  drawGrid() {
    const { pen, colours, view } = this, right = this.left + this.span;
    pen.fillStyle = colours.row;
    for (let pitch = this.lowest; pitch <= this.highest; pitch++) {
      if (BLACK_KEYS.includes(pitch % 12)) pen.fillRect(0, this.y(pitch), this.width, this.row);
    }
    pen.fillStyle = colours.panel;
    pen.fillRect(0, 0, this.width, RULER);
    pen.fillRect(0, this.height - PEDAL, this.width, PEDAL);
    const lines = view.bars.slice(...[this.left, right].map((t) => firstAtLeast(this.barTimes, t)));
    if (!view.bars.length) {
      const step = 1000 * 2 ** Math.max(0, Math.ceil(Math.log2(this.span / this.width / 16)));
      for (let t = Math.ceil(this.left / step) * step; t < right; t += step) lines.push([showTime(t, 0), t]);
    }
    let free = 0;
    for (const [label, time] of lines) {
      pen.fillStyle = colours.line;
      pen.fillRect(this.x(time), 0, 1, this.height);
      if (this.x(time) < free) continue;
      pen.fillStyle = colours.faint;
      pen.fillText(label, this.x(time) + 4, 15);
      free = this.x(time) + 30;
    }
  }

  drawNotes(muted, chosen) {
    const { pen, notes } = this;
    const box = (i) => {
      const x = this.x(notes.onset[i]);
      return [x, this.y(notes.pitch[i]), Math.max(this.x(notes.offset[i]) - x - 1.5, 2), this.row];
    };
    const layer = (i) => this.doubtful.has(i) ? Infinity : notes.kind[i];
    const shown = this.between(this.left, this.left + this.span);
    for (const i of shown.sort((a, b) => layer(a) - layer(b) || 0)) {
      const isDoubtful = this.doubtful.has(i);
      const loudness = isDoubtful || !notes.confidence ? 1 : 0.5 + notes.velocity[i] / 200;
      pen.globalAlpha = muted.has(notes.kind[i]) ? 0.15 : Math.min(loudness, 1);
      const look = isDoubtful ? "doubtful" : this.view.kinds[notes.kind[i]].look;
      drawNote(pen, this.colours, look, ...box(i));
    }
    pen.globalAlpha = 1;
    if (chosen === undefined) return;
    const [x, y, width, height] = box(chosen);
    pen.strokeStyle = this.colours.ink;
    pen.strokeRect(x - 2, y - 2, width + 4, height + 4);
  }

  drawKeyboard(time) {
    const { pen, colours, notes } = this;
    const down = new Map(this.between(time, time).map((i) => [notes.pitch[i], notes.kind[i]]));
    pen.fillStyle = colours.panel;
    pen.fillRect(0, 0, KEYBOARD, this.height);
    pen.fillStyle = "#fafafa";
    pen.fillRect(0, RULER, KEYBOARD, this.height - RULER - PEDAL);
    for (let pitch = this.lowest; pitch <= this.highest; pitch++) {
      const y = this.y(pitch), isBlack = BLACK_KEYS.includes(pitch % 12);
      pen.fillStyle = "#bbb";
      if (isBlack) pen.fillRect(0, y + this.row / 2, KEYBOARD, 0.6);
      else if (!BLACK_KEYS.includes((pitch + 1) % 12)) pen.fillRect(0, y, KEYBOARD, 0.6);
      const look = this.view.kinds[down.get(pitch)]?.look;
      pen.fillStyle = look ? colours[look] ?? colours.warning : "#222";
      if (isBlack || look) pen.fillRect(0, y, isBlack ? KEYBOARD / 2 : KEYBOARD, this.row);
    }
    pen.font = "9px system-ui, sans-serif";
    pen.fillStyle = "#222";
    for (let c = Math.ceil(this.lowest / 12) * 12; c <= this.highest; c += 12) {
      pen.fillText(`C${c / 12 - 1}`, KEYBOARD - 17, this.y(c) + this.row - 1);
    }
    pen.fillStyle = colours.faint;
    pen.fillRect(KEYBOARD - 1, 0, 1, this.height);
    pen.font = "11px system-ui, sans-serif";
    pen.fillText("Pedal", 7, this.height - 6);
    pen.fillText(this.view.bars.length ? "Bar" : "Time", 7, 15);
  }
}
