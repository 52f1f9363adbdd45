// Asking whose photos these are: all of an exam's, or one that was filed wrongly.

import { post } from "../api.js";
import { fileName, h, own } from "../dom.js";
import { field, isDay, select, submitting, today } from "../parts.js";
import { toExam } from "../places.js";
import { Dialog } from "./dialog.js";

const SIDES = [
  ["", "–"],
  ["right", "Right (OD)"],
  ["left", "Left (OS)"],
];

export function askIdentity(visit, photo = null, side = null) {
  const dialog = new Dialog(form);
  const eyes = photo ? [{ side, photos: [photo] }] : visit.eyes;

  const move = (given) =>
    dialog.save(async () => {
      const sides = eyes.flatMap((eye, number) => eye.photos.map((each) => [each.name, given[`side-${number}`]]));
      const moved = await post("move", { sides: Object.fromEntries(sides), patient: given.patient, exam: given.exam });
      location.assign(toExam(moved.key));
    });

  const takeOut = () =>
    dialog.save(async () => {
      await post("take-out", { names: [photo.name] });
      location.assign(visit.eyes.flatMap((eye) => eye.photos).length > 1 ? toExam(visit.key) : "#/");
    });

  const sideField = (eye, number) =>
    field(
      eyes.length > 1 ? `Side of the photos now filed as ${eye.side ?? "unknown"}` : "Side",
      select({ name: `side-${number}`, value: eye.side ?? "", required: true }, SIDES),
    );

  function form(failure) {
    return h(
      "form",
      { onsubmit: submitting(move) },
      h("h2", {}, photo ? ["Move ", own(fileName(photo.name))] : "Whose exam is this?"),
      field("Child", h("input", { name: "patient", value: visit.child ?? "", required: true, dir: "auto" })),
      field(
        "Date of the exam",
        h("input", {
          name: "exam",
          value: visit.exam ?? "",
          required: true,
          type: !visit.exam || isDay(visit.exam) ? "date" : "text",
          max: today(),
        }),
      ),
      eyes.map(sideField),
      h("p.quiet", {}, "Photos of the same child, date and side are graded as one eye. Their outlines go with them."),
      failure,
      h(
        "div.row",
        {},
        photo?.imported &&
          h(
            "button",
            { type: "button", onclick: takeOut, title: "Its copy stays in the study's folder" },
            "Take out of the study",
          ),
        h("span.grow"),
        h("button", { type: "button", onclick: dialog.close }, "Cancel"),
        h("button.primary", {}, "Save"),
      ),
    );
  }

  dialog.open();
}
