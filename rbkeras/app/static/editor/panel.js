// Beside the photo: the eye's group and sizes, and what is selected.

import { post, vocabulary } from "../api.js";
import { capital, h, own } from "../dom.js";
import { notice, select, tumorsTable, verdict } from "../parts.js";
import { toPhoto } from "../places.js";
import { saving } from "../toast.js";
import { NUMBERED_CLASSES } from "./commands.js";
import { isOutline } from "./gestures.js";

function tumorTable({ eye, name }) {
  const row = (tumor) =>
    h(
      "tr",
      {},
      h(
        "td",
        {},
        tumor.photo === name
          ? h("b", {}, tumor.name)
          : h("a", { href: toPhoto(tumor.photo), title: `Sized in ${tumor.photo}` }, tumor.name),
      ),
      h("td", {}, tumor.diameter),
      [tumor.to_disc, tumor.to_fovea].map((text) =>
        h("td", { title: text }, text.replace(/ \(.*\)/, "").replace(", estimated", " est.")),
      ),
    );
  const titles = ["", "Diameter, mm", "To disc", "To fovea"];
  return tumorsTable(titles, eye.tumors.map(row));
}

function classChoice(title, labels, value, choose) {
  const words = (label) =>
    `${capital(vocabulary.classes[label].title)}${NUMBERED_CLASSES.includes(label) ? `  (${NUMBERED_CLASSES.indexOf(label) + 1})` : ""}`;
  const onchange = ({ target }) => {
    choose(target.value);
    target.blur(); // so that the keys work again
  };
  const options = labels.map((label) => [label, words(label)]);
  return h(
    "label.row",
    {},
    title,
    select({ key: value, value, onchange, "aria-label": "Class" }, value ? options : [["", "Several"], ...options]),
  );
}

function selection({ session, gestures, redraw }, button) {
  const outlines = Object.keys(vocabulary.classes).filter((label) => isOutline({ label }));
  if (gestures.tool === "draw") {
    return classChoice("Draw as", outlines, gestures.label, (label) => Object.assign(gestures, { label }) && redraw());
  }
  const shapes = session.selected.map((index) => session.photo.shapes[index]);
  if (!shapes.length) return h("p.quiet", {}, "Nothing is selected. Dotted outlines and a ? are doubtful.");
  const [first] = shapes;
  const seeds = Object.keys(vocabulary.classes).filter((label) => vocabulary.classes[label].role === "seed");
  const labels =
    first.label === "fovea" ? ["fovea"] : seeds.includes(first.label) ? seeds : [...outlines, "seed", "disc"];
  const label = shapes.every((shape) => shape.label === first.label) ? first.label : "";
  const origin = first.doubtful
    ? "The model is not sure of it."
    : first.by_model
      ? "Found by the model."
      : "Drawn or confirmed by a person.";
  return [
    classChoice(shapes.length > 1 ? `${shapes.length} selected` : "Selected", labels, label, (chosen) =>
      session.edit({ action: "relabel", shapes: session.selected, label: chosen }),
    ),
    shapes.length === 1 &&
      h(
        "p.quiet",
        {},
        first.says.length
          ? `The model outlines nothing, but says: ${first.says.join("; ")}. Delete this ring to dismiss that.`
          : origin,
      ),
    h(
      "div.row",
      {},
      ["confirm", "delete", "merge"].map((name) => button(name)),
    ),
  ];
}

export function panelContent(editor, button) {
  const { photo } = editor.session;
  const setAside = async () =>
    (await saving(() => post("set-aside", { names: [photo.name] }), "The file is kept as a .bak.")) &&
    editor.session.open();
  return [
    h(
      "div.scrolls",
      {},
      photo.reason &&
        notice(
          h("b", {}, "Refused: "),
          photo.reason,
          photo.state === "refused" && !photo.locked && " If you see a tumor, draw it.",
        ),
      photo.locked && notice(photo.locked),
      photo.state === "faulty" && h("button", { onclick: setAside }, "Set the damaged file aside"),
      h("h3", {}, "This eye"),
      h("div.grade", { "aria-live": "polite" }, verdict(photo.eye)),
      photo.eye.given_group && h("p", {}, "Your group: ", h("b", {}, photo.eye.given_group)),
      photo.eye.tumors.length > 0 && tumorTable(photo),
      photo.scale &&
        h("p.quiet", {}, "Scale from ", own(photo.scale.basis), `, ± ${Math.round(100 * photo.scale.uncertainty)}%.`),
      photo.eye.warnings.map((warning) => notice(own(warning))),
    ),
    h("div.selection", {}, selection(editor, button)),
    h(
      "div.verdicts",
      {},
      button("accept", "primary"),
      button("reject"),
      button("review"),
      !editor.status.drafts && button("exam"),
    ),
  ];
}
