// What has changed in an eye since its last exam, and relinking a tumor that was followed wrongly.

import { capital, h, own } from "../dom.js";
import { badge, notice, select } from "../parts.js";
import { askPoints } from "./points.js";

function linkChoice(tumor, eye, { act, editable }) {
  const onchange = async ({ target }) => {
    const body = { eye: eye.id, tumor: tumor.id, diameter: tumor.diameter, column: "name", value: target.value };
    await act("finding", body);
    target.blur();
  };
  const options = [
    ["", "As matched"],
    ...eye.earlier_tumors.map((name) => [name, `It is ${name}`]),
    ["new", "It is new"],
  ];
  return select(
    { key: tumor.linked_to, value: tumor.linked_to, disabled: !editable, "aria-label": `Relink ${tumor.id}`, onchange },
    options,
  );
}

export function sinceLastExam(eye, context) {
  const { since } = eye;
  if (!since) return eye.earlier_photos.length > 0 && h("p.quiet", {}, "It is being compared with the last exam.");
  const row = (change) => {
    const tumor = eye.tumors.find((each) => each.id === change.name);
    return h(
      "tr",
      { key: change.name },
      h("td", {}, h("b", {}, change.name)),
      h("td", {}, badge(change.change === "new" ? "new-tumor" : change.change.replaceAll(" ", "-"), change.change)),
      h("td", {}, `${capital(change.text)}.`),
      h("td", {}, tumor && linkChoice(tumor, eye, context)),
    );
  };
  const canAlign = context.editable && eye.earlier_photos.length > 0 && eye.own_photos.length > 0;
  const remove = () => context.act("align/remove", { names: eye.photos.map((photo) => photo.name) }, "Removed.");
  return h(
    "div.since",
    { key: "since" },
    h("h3", {}, "Since ", own(since.exam)),
    since.aligned ? since.tumors.length === 0 && h("p", {}, since.text) : notice(since.text),
    since.tumors.length > 0 && h("table.tumors", {}, h("tbody", {}, since.tumors.map(row))),
    since.others.length > 0 &&
      h(
        "p.quiet",
        {},
        since.others.map((other) => `${other.text}. `),
      ),
    h(
      "p",
      {},
      canAlign &&
        h(since.aligned ? "button.plain" : "button", { onclick: () => askPoints(eye) }, "Align by three points"),
      eye.has_pins && h("button.plain", { onclick: remove }, "Remove your points"),
    ),
  );
}
