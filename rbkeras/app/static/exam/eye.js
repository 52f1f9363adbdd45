// One eye of an exam, with the form for what the examination showed.

import { vocabulary } from "../api.js";
import { capital, h, own } from "../dom.js";
import { field, notice, photoBadge, select, sideText, thumbnail, tumorsTable, verdict } from "../parts.js";
import { toPhoto } from "../places.js";
import { askIdentity } from "./identity.js";
import { sinceLastExam } from "./since.js";

const NOT_ASSESSED = ["", "–"];

/** A control that saves itself, and goes back to what is on disk if that fails. */
function saved(name, was, body, { act, editable }) {
  const onchange = async ({ target }) => {
    if (!(await act("finding", { ...body, was, value: target.value }))) target.value = was;
  };
  return { name, value: was, disabled: !editable, onchange };
}

function tumorTable(eye, context) {
  const types = vocabulary.regression_types.map((words, type) => [String(type), `${type}, ${words}`]);
  const row = (tumor) => {
    const control = (column, title) => ({
      ...saved(column, tumor[column], { eye: eye.id, tumor: tumor.id, diameter: tumor.diameter, column }, context),
      "aria-label": `${title} of ${tumor.id}`,
    });
    return h(
      "tr",
      { key: tumor.id },
      h("td", {}, h("a", { href: toPhoto(tumor.photo), title: tumor.place }, h("b", {}, tumor.name))),
      [tumor.diameter, tumor.to_disc, tumor.to_fovea].map((text) => h("td", {}, text)),
      h("td", {}, h("input.short", { ...control("thickness_mm", "Thickness"), inputmode: "decimal" })),
      h("td", {}, select(control("regression_type", "Regression type"), [NOT_ASSESSED, ...types])),
    );
  };
  const titles = ["", "Diameter, mm", "To disc", "To fovea", "Thickness", "Regression type"];
  return tumorsTable(titles, eye.tumors.map(row));
}

function findings(eye, context) {
  const control = (column) => saved(column, eye.cells[column], { eye: eye.id, column }, context);
  const amount = ([column, title]) =>
    field(title, h("input", { ...control(column), inputmode: "decimal", placeholder: "–" }));
  const sign = ([column, title]) =>
    h(
      "label.sign",
      { class: eye.cells[column] === "yes" && "present" },
      select(control(column), [NOT_ASSESSED, ["no", "No"], ["yes", "Yes"]]),
      capital(title),
    );
  const choices = (words) => [NOT_ASSESSED, ...words.filter(Boolean).map((word) => [word, capital(word)])];
  const lacksReason = eye.cells.group && eye.cells.group !== eye.group && !eye.cells.group_reason;
  return [
    h("h3", {}, "At the examination ", h("small", {}, "– means not assessed")),
    h("div.amounts", {}, Object.entries(vocabulary.amounts).map(amount)),
    h("div.signs", {}, Object.entries(vocabulary.signs).map(sign)),
    h(
      "div.row",
      {},
      field("Your group", select(control("group"), choices(vocabulary.groups))),
      h(
        "span.grow",
        {},
        field(
          "Your reason",
          h("input", {
            ...control("group_reason"),
            dir: "auto",
            "aria-invalid": String(Boolean(lacksReason)),
            placeholder: lacksReason ? "Needed before you sign" : "",
          }),
        ),
      ),
      field(
        "RB-RECIST response",
        select(control("response"), choices([...new Set([...vocabulary.responses, eye.cells.response])])),
      ),
    ),
  ];
}

function photoTile(photo, eye, { visit, status }) {
  return h(
    "figure",
    { key: photo.name },
    thumbnail(photo),
    h(
      "figcaption",
      {},
      photoBadge(photo.state),
      !status.outlines_only &&
        h(
          "button.plain",
          { onclick: () => askIdentity(visit, photo, eye.side), title: "Move to another child, date or side" },
          "Move",
        ),
    ),
  );
}

export function eyeCard(eye, context) {
  const removeStrays = () => context.act("stray-marks", { names: [eye.id] }, "Removed.");
  return h(
    "section.card.eye",
    { key: eye.id, "data-side": eye.side },
    h("h2", {}, sideText(eye.side)),
    h(
      "div",
      { key: "found" },
      verdict(eye),
      h(
        "div.tiles",
        {},
        eye.photos.map((photo) => photoTile(photo, eye, context)),
      ),
      sinceLastExam(eye, context),
      eye.warnings.map((warning) => notice(own(warning))),
      eye.stray_marks.length > 0 && h("button", { onclick: removeStrays }, "Remove what was recorded for it"),
    ),
    h(
      "div",
      { key: "given" },
      eye.tumors.length > 0 && tumorTable(eye, context),
      findings(eye, context),
      h("p.quiet", {}, `Not assessed: ${eye.not_assessed.join(", ")}.`),
    ),
  );
}
