// What the pointer does on the photo with each tool. With the Select tool, a click changes nothing.

import { vocabulary } from "../api.js";
import { densified, distance, nearestIn, pulled } from "./geometry.js";

// In pixels of the screen.
const CLICK = 5;
const GRIP = 9;
const SPACING = 3;
const REACH = 45;
const STROKES = ["draw", "reshape", "split"];

export const isOutline = (shape) => vocabulary.classes[shape.label].role === "region" || shape.label === "uncertain";

export class Gestures {
  tool = "select";
  label = "tumor"; // of what is drawn next
  stroke = []; // the line that is being drawn
  pull = null; // the outline that is being dragged
  caliper = null;
  #press = null;

  constructor(session, camera, redraw) {
    Object.assign(this, { session, camera, redraw });
  }

  choose(tool) {
    Object.assign(this, { tool, stroke: [], pull: null });
    this.#press = null;
  }

  down(event) {
    const at = this.camera.inPhoto(event);
    const pans = event.button !== 0;
    const shape = event.target.closest("[data-shape]")?.dataset.shape;
    this.#press = {
      at,
      screen: [event.clientX, event.clientY],
      moved: false,
      pans,
      shape,
      revision: this.session.photo.revision,
    };
    if (!pans && this.tool === "select") this.#press.grip = this.#gripAt(at);
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  move(event) {
    const press = this.#press;
    const at = this.camera.inPhoto(event);
    if (!press)
      return event.currentTarget.classList.toggle("grips", this.tool === "select" && Boolean(this.#gripAt(at)));
    const screen = [event.clientX, event.clientY];
    if (!press.moved && distance(screen, press.screen) < CLICK) return;
    if (press.pans || (this.tool === "select" && !press.grip)) {
      this.camera.pan(screen[0] - press.screen[0], screen[1] - press.screen[1]);
    } else if (press.grip) {
      const { line, held, index } = press.grip;
      const by = [at[0] - press.at[0], at[1] - press.at[1]];
      const reach = Math.max(REACH, distance(at, press.at) * this.camera.magnification) / SPACING;
      this.pull = { index, line: pulled(line, held, by, Math.min(reach, line.length / 3)) };
    } else if (STROKES.includes(this.tool)) {
      if (!press.moved) this.stroke.push(press.at);
      if (distance(at, this.stroke.at(-1)) * this.camera.magnification > SPACING) this.stroke.push(at);
    } else if (this.tool === "caliper") this.caliper = [press.at, at];
    else if (this.tool === "disc") this.stroke = [press.at, at];
    Object.assign(press, { screen, moved: true });
    this.redraw();
  }

  up(event) {
    const press = this.#press;
    this.#press = null;
    if (!press || press.pans) return;
    if (this.tool === "select") this.#selectOrPull(press, event.shiftKey || event.ctrlKey || event.metaKey);
    else if (STROKES.includes(this.tool)) this.#addCorner(press);
    else if (this.tool === "seed" && !press.moved) this.session.edit({ action: "seed", points: [press.at] });
    else if (this.tool === "disc") this.#finish({ action: "disc", points: press.moved ? this.stroke : [press.at] });
    else if (this.tool === "fovea" && !press.moved) this.#finish({ action: "fovea", points: [press.at] });
    this.redraw();
  }

  /** Ends the line that is being drawn. */
  finishStroke() {
    if (!STROKES.includes(this.tool) || this.stroke.length < 2) return;
    const points = this.stroke;
    if (this.tool === "draw") return this.#finish({ action: "draw", label: this.label, points });
    this.#finish({ action: this.tool, shapes: this.session.selected, points });
  }

  #finish(edit) {
    this.session.edit(edit);
    this.choose("select");
  }

  /** A drag is a whole line. Clicks set corners, until one falls on the first or the last again. */
  #addCorner({ at, moved }) {
    const isAt = (point) => distance(at, point) * this.camera.magnification < GRIP;
    if (moved || (this.stroke.length > 1 && (isAt(this.stroke[0]) || isAt(this.stroke.at(-1))))) this.finishStroke();
    else if (!(this.stroke.length && isAt(this.stroke.at(-1)))) this.stroke.push(at);
  }

  #selectOrPull({ moved, shape, revision }, adds) {
    const { session, pull } = this;
    if (pull) {
      const edit = { action: "outline", shapes: [pull.index], points: pull.line };
      const sent = revision === session.photo.revision ? session.edit(edit) : Promise.resolve();
      sent.finally(() => {
        this.pull = null;
        this.redraw();
      });
    } else if (!moved) {
      const hit = shape === undefined ? [] : [Number(shape)];
      const others = session.selected.filter((index) => !hit.includes(index));
      session.selected = !adds ? hit : others.length < session.selected.length ? others : [...others, ...hit];
    }
  }

  /** Only the edge of the one selected lesion can be dragged. */
  #gripAt(at) {
    const [index, ...others] = this.session.selected;
    const shape = this.session.photo.shapes[index];
    if (!shape || others.length || !isOutline(shape) || shape.lines.length !== 1) return null;
    const line = densified(shape.lines[0], Math.max(1, SPACING / this.camera.magnification));
    const held = nearestIn(line, at);
    return distance(line[held], at) * this.camera.magnification < GRIP ? { index, line, held } : null;
  }
}
