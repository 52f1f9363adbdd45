// Which part of the photo is on the screen.

import { vocabulary } from "../api.js";

const [WIDTH, HEIGHT] = vocabulary.view_size;
const MARGIN = 36; // room for the hint, and for a line that begins outside the field
const MOST_ZOOM = 24;

/** The photo lies in its view by its placement. The camera looks at the view's point (x, y). */
export class Camera {
  constructor(frame) {
    this.frame = frame; // gives the stage's rectangle on the screen
    this.reset(null);
  }

  reset(placement) {
    this.placement = placement ?? { size: [WIDTH, HEIGHT], zooms: [1, 1], shift: [0, 0] };
    this.fit();
  }

  fit() {
    Object.assign(this, { x: WIDTH / 2, y: HEIGHT / 2, zoom: 1 });
  }

  /** Screen pixels for one of the view's. */
  get scale() {
    const { width, height } = this.frame();
    return this.zoom * Math.min(width / WIDTH, height / (HEIGHT + MARGIN));
  }

  /** From the photo to the stage, as the zoom along each axis and the shift. */
  get matrix() {
    const { width, height } = this.frame();
    const { zooms, shift } = this.placement;
    const scale = this.scale;
    return {
      zooms: zooms.map((zoom) => zoom * scale),
      shift: [(shift[0] - this.x) * scale + width / 2, (shift[1] - this.y) * scale + height / 2],
    };
  }

  /** Screen pixels for one of the photo's. */
  get magnification() {
    return this.scale * Math.sqrt(this.placement.zooms[0] * this.placement.zooms[1]);
  }

  inPhoto({ clientX, clientY }) {
    const { left, top } = this.frame();
    const { zooms, shift } = this.matrix;
    return [clientX - left, clientY - top].map((value, axis) => (value - shift[axis]) / zooms[axis]);
  }

  /** In the photo's pixels, once any stretch of the picture is undone. */
  length(start, end) {
    const [across, down] = this.placement.zooms;
    return Math.hypot((end[0] - start[0]) * across, (end[1] - start[1]) * down) / Math.sqrt(across * down);
  }

  pan(dx, dy) {
    this.x = Math.min(WIDTH, Math.max(0, this.x - dx / this.scale));
    this.y = Math.min(HEIGHT, Math.max(0, this.y - dy / this.scale));
  }

  /** What lies under the pointer stays there. */
  zoomBy(factor, pointer = null) {
    const { left, top, width, height } = this.frame();
    const [dx, dy] = pointer ? [pointer.clientX - left - width / 2, pointer.clientY - top - height / 2] : [0, 0];
    const zoom = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor));
    const moved = 1 - zoom / this.zoom;
    this.zoom = zoom;
    if (zoom === 1) this.fit();
    else this.pan(dx * moved, dy * moved);
  }
}
