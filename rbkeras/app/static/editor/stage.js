// The photo with its outlines, sizes and the line that is being drawn.

import { vocabulary } from "../api.js";
import { h } from "../dom.js";
import { areaOf, centreOf, distance, pathOf } from "./geometry.js";

function shapeNode(shape, index, place, { session, gestures }) {
  const kind = vocabulary.classes[shape.label];
  const isSelected = session.selected.includes(index);
  const lines = (gestures.pull?.index === index ? [gestures.pull.line] : shape.lines).map((line) => line.map(place));
  if (!lines.length) return null;
  const [x, y] = centreOf(lines[0]);
  const radius = Math.max(7, distance(lines[0][0], [x, y]) + 2);
  const ring = `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0Z`;
  const cross = `M${x - 10} ${y}h20M${x} ${y - 10}v20`;
  const d = kind.role === "seed" ? ring : shape.label === "fovea" ? cross : lines.map((line) => pathOf(line)).join("");
  return h(
    "g.shape",
    {
      key: index,
      "data-shape": index,
      "data-label": shape.label,
      color: kind.colour,
      class: [isSelected && "selected", shape.doubtful && "doubtful"].filter(Boolean).join(" "),
    },
    h("path.halo", { d }),
    h("path.line", {
      d,
      "stroke-dasharray": shape.doubtful ? "1 6" : kind.dashes || (shape.label === "uncertain" && "12 8"),
    }),
    shape.doubtful && kind.role === "seed" && h("text", { x: x + radius + 2, y }, "?"),
    shape.own_class && h("text", { x, y, "text-anchor": "middle" }, shape.own_class),
  );
}

function caliperNode([start, end], place, { session, camera }) {
  const scale = session.photo.scale;
  const length = camera.length(start, end);
  const mm = scale && length * scale.mm_per_px;
  const text = scale
    ? `${mm.toFixed(1)} mm ± ${(mm * scale.uncertainty).toFixed(1)}`
    : `${length.toFixed(0)} pixels; no scale`;
  const ends = [start, end].map(place);
  return h(
    "g.caliper",
    { key: "caliper" },
    ["halo", "line"].map((kind) => h(`path.${kind}`, { d: pathOf(ends, false) })),
    ends.map(([cx, cy]) => h("circle", { cx, cy, r: 3 })),
    h("text", { x: centreOf(ends)[0] + 8, y: centreOf(ends)[1] - 10 }, text),
  );
}

function strokeNode(place, { gestures }) {
  const line = gestures.stroke.map(place);
  const color = gestures.tool === "draw" ? vocabulary.classes[gestures.label].colour : "#fff";
  if (gestures.tool === "disc") {
    const [cx, cy] = centreOf(line);
    return h("g.stroke", { key: "stroke", color }, h("circle.line", { cx, cy, r: distance(...line) / 2 }));
  }
  const ends = [line[0], line.at(-1)].map(([cx, cy]) => h("circle.line", { cx, cy, r: 4 }));
  return h("g.stroke", { key: "stroke", color }, h("path.line", { d: pathOf(line, false) }), ends);
}

function rulerNode({ session, camera }) {
  const perMm = camera.magnification / session.photo.scale.mm_per_px;
  const mm = [3, 1, 0.5, 0.2].find((length) => length * perMm < 220) ?? 0.1;
  const y = camera.frame().height - 14;
  return h(
    "g.caliper",
    { key: "ruler" },
    h("path.line", { d: `M14 ${y - 6}v6h${mm * perMm}v-6` }),
    h("text", { x: 18, y: y - 8 }, `${mm} mm`),
  );
}

export function stageContent(editor) {
  const { session, camera, gestures, display } = editor;
  const { photo } = session;
  const { zooms, shift } = camera.matrix;
  const place = (point) => point.map((value, axis) => Math.round((value * zooms[axis] + shift[axis]) * 10) / 10);
  const [width, height] = camera.placement.size;
  const [x, y] = place([-0.5, -0.5]);
  const size = (index) => areaOf(photo.shapes[index].lines[0] ?? []);
  const smallestOnTop = [...photo.shapes.keys()].sort((a, b) => size(b) - size(a));
  const tag = ({ text, ...at }, color) => {
    const [x, y] = place([at.x, at.y]);
    return h("text.tag", { x, y: camera.zoom > 1 ? y + 18 : Math.min(y + 18, camera.frame().height - 8), color }, text);
  };
  const slope = display.contrast * display.brightness;
  const tone = { type: "linear", slope, intercept: 0.35 * (display.brightness - slope) };
  const isPlain = slope === 1 && display.contrast === 1 && !display.redFree;
  return [
    h(
      "filter",
      { id: "tone", "color-interpolation-filters": "sRGB" },
      display.redFree && h("feColorMatrix", { values: `${"0 1.4 0 0 0 ".repeat(3)}0 0 0 1 0` }),
      h(
        "feComponentTransfer",
        {},
        ["R", "G", "B"].map((channel) => h(`feFunc${channel}`, tone)),
      ),
    ),
    session.picture &&
      h("image", {
        key: session.picture,
        href: session.picture,
        x,
        y,
        width: width * zooms[0],
        height: height * zooms[1],
        preserveAspectRatio: photo.placement && "none",
        filter: !isPlain && "url(#tone)",
      }),
    !display.bare &&
      h(
        "g",
        { key: "findings" },
        smallestOnTop.map((index) => shapeNode(photo.shapes[index], index, place, editor)),
        photo.tags.map((each) => tag(each, vocabulary.classes.tumor.colour)),
        photo.fovea_estimate &&
          tag(
            { x: photo.fovea_estimate.x, y: photo.fovea_estimate.y - 14 / zooms[1], text: "fovea, estimated" },
            vocabulary.classes.fovea.colour,
          ),
      ),
    gestures.stroke.length > 0 && strokeNode(place, editor),
    gestures.caliper && caliperNode(gestures.caliper, place, editor),
    photo.scale && rulerNode(editor),
  ];
}
