// The engraved score, one system at a time.

import { unpacked } from "./player.js";
import { firstAtLeast } from "./roll.js";

export class Sheet {
  systems = [];
  lit = [];

  constructor(element, view, onChoose) {
    Object.assign(this, { element, view });
    element.hidden = false;
    element.addEventListener("click", ({ clientX, clientY }) => {
      const distance = (note) => {
        const { x, y, width, height } = note.querySelector(".notehead").getBoundingClientRect();
        return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
      };
      const [nearest] = [...element.querySelectorAll(".note[id]")].sort((a, b) => distance(a) - distance(b));
      if (nearest) onChoose(Number(nearest.id.slice(1)));
    });
  }

  async load() {
    [this.glyphs, ...this.systems] = (await unpacked(this.view.sheet.systems).text()).split("\0");
  }

  /** Turn to the system of the last note that was struck, and light the notes that sound. */
  show(time, sounding) {
    if (!this.systems.length) return;
    const systemOf = this.view.sheet.of_note;
    let latest = Math.max(firstAtLeast(this.view.notes.onset, time + 1) - 1, 0);
    while (latest && systemOf[latest] < 0) latest--;
    const system = Math.max(systemOf[latest], 0);
    if (system !== this.shown) this.element.innerHTML = this.systems[this.shown = system] + this.glyphs;
    for (const note of this.lit) note.classList.remove("sounding");
    this.lit = sounding.map((i) => this.element.querySelector(`#n${i}`)).filter(Boolean);
    for (const note of this.lit) note.classList.add("sounding");
    if (latest === this.latest) return;
    this.latest = latest;
    const place = this.element.querySelector(`#n${latest}`)?.getBoundingClientRect();
    const frame = this.element.getBoundingClientRect();
    if (place && (place.x < frame.x || place.x > frame.right - 40)) {
      this.element.scrollLeft += place.x - frame.x - 80;
    }
  }
}
