// A child's treatments.

import { vocabulary } from "../api.js";
import { h, own } from "../dom.js";
import { field, isDay, select, submitting } from "../parts.js";

export function treatmentsCard({ visit, act }) {
  const add = async (cells, form) => {
    if (!(await act("treatment", { cells: { ...cells, patient: visit.child } }))) return;
    for (const name of ["treatment", "tumor", "remark"]) form.elements[name].value = "";
  };
  const line = ({ text, side, ...cells }) =>
    h(
      "li",
      {},
      own(text),
      h(
        "button.plain",
        { onclick: () => act("treatment/remove", { cells: { ...cells, side: side ?? "" } }, "Removed.") },
        "Remove",
      ),
    );
  const sides = [
    ["", "–"],
    ["right", "Right"],
    ["left", "Left"],
    ["both", "Both"],
  ];
  const tumors = new Set(visit.eyes.flatMap((eye) => eye.tumors.map((tumor) => tumor.id)));
  const suggestions = (id, words) =>
    h(
      "datalist",
      { id },
      [...words].map((value) => h("option", { value })),
    );
  return h(
    "section.card.treatments",
    { key: "treatments" },
    h("h2", {}, "Treatments"),
    visit.treatments.length
      ? h("ul", {}, visit.treatments.map(line))
      : h("p.quiet", {}, "None is recorded for this child."),
    h(
      "form",
      { onsubmit: submitting(add) },
      h(
        "div.row",
        {},
        h(
          "span.grow",
          {},
          field(
            "Treatment",
            h("input", { name: "treatment", list: "usual", required: true, dir: "auto", autocomplete: "off" }),
          ),
        ),
        field(
          "Date",
          h("input", {
            name: "date",
            type: "date",
            required: true,
            value: isDay(visit.exam) ? visit.exam : "",
          }),
        ),
        field("Eye", select({ name: "side", required: true }, sides)),
      ),
      h(
        "div.row",
        {},
        field("Tumor", h("input.short", { name: "tumor", list: "tumors", autocomplete: "off" })),
        h("span.grow", {}, field("Remark", h("input", { name: "remark", dir: "auto" }))),
        h("button", {}, "Add"),
      ),
      suggestions("usual", vocabulary.treatments),
      suggestions("tumors", tumors),
    ),
  );
}
