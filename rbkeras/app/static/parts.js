// Small pieces that several screens show.

import { address } from "./api.js";
import { capital, fileName, h, own } from "./dom.js";
import { toPhoto } from "./places.js";

const SIDES = { right: "Right eye (OD)", left: "Left eye (OS)" };
const PHOTO_STATES = { new: "not reviewed", changed: "changed, not accepted", faulty: "label file damaged" };

export const sideText = (side) => SIDES[side] ?? "Side not given";

export const badge = (kind, text = kind) => kind && h("span.badge", { class: `is-${kind}` }, capital(text));

export const photoBadge = (state) => badge(state, PHOTO_STATES[state] ?? state);

export const notice = (...content) => h("p.notice", {}, content);

export const picture = (photo) =>
  photo.has_picture
    ? h("img", { src: address("outlined", { name: photo.name, of: photo.drawn_from }), alt: "", loading: "lazy" })
    : h("span.no-picture", {}, "No picture");

export const thumbnail = (photo, extra = {}) =>
  h(
    "a.thumbnail",
    { key: photo.name, href: toPhoto(photo.name), title: photo.reason ?? photo.name, ...extra },
    picture(photo),
    h("span.dot", { class: `is-${photo.state}`, title: PHOTO_STATES[photo.state] ?? photo.state }),
    h("span.caption", {}, photo.side ? `${photo.side === "right" ? "OD" : "OS"} ` : "", own(fileName(photo.name))),
  );

export const verdict = (eye) => [
  h("p.verdict", {}, h("strong", {}, eye.verdict), " ", badge(eye.triage), " ", h("small", {}, eye.scheme)),
  h("p.rule", {}, eye.rule),
  eye.could_be.length > 0 &&
    h("p", {}, "Within the uncertainty it could be ", h("b", {}, eye.could_be.join(" or ")), "."),
];

export function tumorsTable(titles, rows) {
  const headings = titles.map((title) => h("th", {}, title));
  return h("table.tumors", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
}

export const field = (title, control) => h("label.field", {}, h("span", {}, title), control);

/** `options` are pairs of a value and its words. */
export const select = (props, options) =>
  h(
    "select",
    props,
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );

export const today = () => new Date().toLocaleDateString("sv");

export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text);

/** For a form that only its button may send. */
export const ignoreEnter = (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault();

export const submitting = (act) => (event) => {
  event.preventDefault();
  act(Object.fromEntries(new FormData(event.target)), event.target);
};
