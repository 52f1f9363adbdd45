// Matching three places in an earlier photo and in a later one.

import { address, post, vocabulary } from "../api.js";
import { fileName, h } from "../dom.js";
import { select } from "../parts.js";
import { Dialog } from "./dialog.js";

export function askPoints(eye) {
  const dialog = new Dialog(content, "aligning");
  const [width, height] = vocabulary.view_size;
  const halves = [eye.earlier_photos, eye.own_photos].map((photos) => ({ photos, name: photos[0].name, points: [] }));

  function half(own, title) {
    const onclick = ({ currentTarget, clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM().inverse());
      if (own.points.length < 3) own.points.push([x, y]);
      dialog.draw();
    };
    const onchange = ({ target }) => Object.assign(own, { name: target.value, points: [] }) && dialog.draw();
    const options = own.photos.map((photo) => [photo.name, `${photo.exam}, ${fileName(photo.name)}`]);
    return h(
      "div",
      {},
      h("label", {}, `${title} `, select({ value: own.name, onchange }, options)),
      h(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title, onclick },
        h("image", { key: own.name, href: address("picture", { name: own.name }), width, height }),
        own.points.map(([x, y], place) => [
          h("circle", { cx: x, cy: y, r: 7 }),
          h("text", { x: x + 10, y: y - 8 }, place + 1),
        ]),
      ),
    );
  }

  function save() {
    const [earlier, later] = halves;
    dialog.save(() =>
      post("align", { earlier: earlier.name, later: later.name, there: earlier.points, here: later.points }),
    );
  }

  function startAgain() {
    for (const own of halves) own.points = [];
    dialog.failure = "";
    dialog.draw();
  }

  function content(failure) {
    return [
      h("h2", {}, "Click the same three places in both photos, in the same order"),
      h(
        "p.quiet",
        {},
        "Choose places that do not move, well apart: the disc's centre, a fork of a vessel, the corner of an old scar.",
      ),
      h("div.sides", {}, half(halves[0], "Earlier"), half(halves[1], "This exam")),
      failure,
      h(
        "p.row",
        { key: "buttons" },
        h("button", { onclick: startAgain }, "Start again"),
        h("span.grow"),
        h("button", { onclick: dialog.close }, "Cancel"),
        h("button.primary", { disabled: halves.some((own) => own.points.length < 3), onclick: save }, "Align"),
      ),
    ];
  }

  dialog.open();
}
