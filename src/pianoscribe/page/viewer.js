// Joins a roll, a player and a sheet to their controls, in every element of the class `viewer`.

import { Player, unpacked } from "./player.js";
import { coloursOf, drawNote, firstAtLeast, Roll, showTime } from "./roll.js";
import { Sheet } from "./sheet.js";

const KEYS = {
  " ": "play",
  ArrowLeft: "back",
  ArrowRight: "forward",
  ArrowUp: "nextNote",
  ArrowDown: "previousNote",
  n: "next",
  p: "previous",
  "[": "loopFrom",
  "]": "loopTo",
  Escape: "clearLoop",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
};
const STEP_MS = 2000, SHORTEST_LOOP_MS = 200, DRAG_PIXELS = 5;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Viewer {
  actions = {
    play: () => this.toggle(),
    back: () => this.seek(this.player.time - STEP_MS),
    forward: () => this.seek(this.player.time + STEP_MS),
    nextNote: () => this.step([...this.view.notes.onset.keys()], 1),
    previousNote: () => this.step([...this.view.notes.onset.keys()], -1),
    next: () => this.step(this.view.marked.notes, 1),
    previous: () => this.step(this.view.marked.notes, -1),
    loopFrom: () => this.setLoop(this.player.time, this.player.loop?.to ?? this.view.end),
    loopTo: () => this.setLoop(this.player.loop?.from ?? this.view.start, this.player.time),
    clearLoop: () => this.setLoop(0, 0),
    zoomIn: () => this.roll.zoom(2 / 3, this.player.time),
    zoomOut: () => this.roll.zoom(3 / 2, this.player.time),
  };

  constructor(root) {
    this.root = root;
    this.view = JSON.parse(root.firstElementChild.textContent);
    root.replaceChildren(document.getElementById("viewer").content.cloneNode(true));
    Object.assign(root, { viewer: this, role: "group", ariaLabel: this.view.title });
    this.player = new Player(this.view, () => this.redraw());
    if (this.view.sheet) {
      this.sheet = new Sheet(this.find(".sheet"), this.view, (note) => this.goTo(note));
      this.sheet.load().then(() => this.redraw());
    }
    this.roll = new Roll(this.find(".roll"), this.view);
    this.bindControls();
    this.bindPointer();
    this.bindKeys();
    this.addLegend();
    this.addFiles();
    new ResizeObserver(() => this.refit()).observe(this.roll.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.refit();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  bindControls() {
    const { view, player } = this, { label, notes } = view.marked;
    for (const button of this.root.querySelectorAll("[data-do]")) {
      button.onclick = () => this.act(button.dataset.do);
    }
    this.listeners = [...this.root.querySelectorAll("[data-listen]")];
    this.listeners.forEach((button, index) => {
      button.textContent = view.sides[index] ?? button.textContent;
      button.onclick = () => {
        player.listen(button.dataset.listen);
        for (const other of this.listeners) other.ariaPressed = other === button;
      };
    });
    Object.assign(this.find(".position"), { min: view.start, max: view.end });
    this.find(".position").oninput = ({ target }) => this.seek(target.valueAsNumber);
    this.find(".speed").onchange = ({ target }) => player.setSpeed(Number(target.value));
    const disabled = !notes.length, textContent = `Next ${label} note (${notes.length}) ›`;
    Object.assign(this.find("[data-do=next]"), { disabled, textContent });
    Object.assign(this.find("[data-do=previous]"), { disabled, ariaLabel: `Previous ${label} note` });
  }

  bindPointer() {
    const { roll } = this, { canvas } = roll;
    let drag = null;
    canvas.onpointerdown = ({ offsetX, pointerId, shiftKey }) => {
      drag = { x: offsetX, time: roll.timeAt(offsetX), isLoop: shiftKey, hasMoved: false };
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      if (!drag) return this.choose(roll.noteAt(offsetX, offsetY) ?? this.chosen);
      if (!(drag.hasMoved ||= Math.abs(offsetX - drag.x) > DRAG_PIXELS)) return;
      const time = roll.timeAt(offsetX);
      if (drag.isLoop) this.setLoop(Math.min(drag.time, time), Math.max(drag.time, time));
      else this.scroll(drag.time - time);
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      if (drag && !drag.hasMoved) {
        this.seek(roll.timeAt(offsetX));
        this.choose(roll.noteAt(offsetX, offsetY));
      }
      drag = null;
    };
    canvas.onpointercancel = () => drag = null;
    canvas.addEventListener("wheel", (event) => {
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
      if (event.ctrlKey) roll.zoom(Math.exp(event.deltaY / 300), roll.timeAt(event.offsetX));
      else if (sideways) this.scroll(sideways * roll.span / roll.width);
      else return;
      event.preventDefault();
      this.redraw();
    }, { passive: false });
  }

  /** A viewer that has the page to itself takes keys from all of it. */
  bindKeys() {
    const scope = document.documentElement.classList.contains("alone") ? document : this.root;
    scope.addEventListener("keydown", (event) => {
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const isControls = event.target.matches(key === " " ? "button, input, summary, select" : "select");
      if (isControls || event.metaKey || event.ctrlKey && !event.altKey) return;
      if (KEYS[key]) this.act(KEYS[key]);
      else if (/^[123]$/.test(key)) this.listeners[key - 1].click();
      else return;
      event.preventDefault();
    });
  }

  addLegend() {
    const doubtful = this.view.notes.confidence ? [{ label: "Doubtful", look: "doubtful" }] : [];
    this.swatches = [...this.view.kinds, ...doubtful].map(({ label, look, mutable }, kind) => {
      const canvas = element("canvas", { width: 60, height: 36 });
      const entry = element(mutable ? "label" : "span", {}, canvas, label);
      const onchange = ({ target }) => {
        this.player.muted[target.checked ? "delete" : "add"](kind);
        this.player.restart();
        this.redraw();
      };
      if (mutable) entry.prepend(element("input", { type: "checkbox", checked: true, onchange }));
      this.find(".legend").append(entry);
      return { pen: canvas.getContext("2d"), look };
    });
  }

  addFiles() {
    for (const { label, name, content } of this.view.files) {
      const onclick = async () => {
        const href = URL.createObjectURL(await unpacked(content).blob());
        element("a", { href, download: name }).click();
      };
      this.find(".files").append(element("button", { onclick }, `Save ${label}`));
    }
  }

  act(action) {
    this.actions[action]();
    this.redraw();
  }

  toggle() {
    if (this.player.isPlaying) return this.player.pause();
    for (const { viewer } of document.querySelectorAll(".viewer")) viewer.player.pause();
    this.isFollowing = true;
    this.player.play();
  }

  seek(time) {
    this.player.seek(time);
    this.isFollowing = true;
    this.roll.follow(this.player.time, false);
  }

  scroll(milliseconds) {
    this.isFollowing = false;
    this.roll.scrollTo(this.roll.left + milliseconds);
    this.redraw();
  }

  setLoop(from, to) {
    if (from >= to && to) to = this.view.end;
    this.player.loop = to - from >= SHORTEST_LOOP_MS ? { from, to } : null;
    this.find("[data-do=clearLoop]").disabled = !this.player.loop;
    this.redraw();
  }

  /** To the next of these notes, or the one before: from the chosen note if the cursor is on it. */
  step(notes, direction) {
    const { onset } = this.view.notes, { time } = this.player;
    const isOnChosen = Math.abs(onset[this.chosen] - time) < 2;
    const here = isOnChosen ? this.chosen + direction / 2 : firstAtLeast(onset, time) - 0.5;
    const index = firstAtLeast(notes, here) - (direction < 0 ? 1 : 0);
    if (notes.length) this.goTo(notes.at(index % notes.length));
  }

  goTo(note) {
    this.seek(this.view.notes.onset[note]);
    this.choose(note);
  }

  choose(note) {
    if (note === this.chosen) return;
    this.chosen = note;
    this.redraw();
    if (note === undefined) return;
    const { name, onset, offset, velocity, confidence, kind } = this.view.notes;
    const facts = [
      name[note],
      this.view.kinds[kind[note]].label.toLowerCase(),
      `${showTime(onset[note], 2)} to ${showTime(offset[note], 2)}`,
      `velocity ${velocity[note]}`,
    ];
    if (confidence) facts.push(`confidence ${confidence[note]}%`);
    this.find("output.note").value = facts.join(" · ");
  }

  refit() {
    this.roll.fit();
    for (const { pen, look } of this.swatches) {
      pen.reset();
      pen.scale(2, 2);
      drawNote(pen, coloursOf(this.root), look, 8, 5, 20, 8);
    }
    this.draw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.draw();
    });
  }

  draw() {
    const { time, loop, muted, isPlaying } = this.player;
    if (isPlaying && this.isFollowing) this.roll.follow(time, true);
    this.roll.draw({ time, loop, muted, chosen: this.chosen });
    this.sheet?.show(time, this.roll.between(time + 1, time + 1));
    this.find(".play").textContent = isPlaying ? "Pause" : "Play";
    this.find(".time").value = `${showTime(time)} / ${showTime(this.view.end, 0)}`;
    Object.assign(this.find(".position"), { value: time, ariaValueText: showTime(time, 0) });
    if (isPlaying) this.redraw();
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
