// Children and their exams, the most urgent first.

import { get } from "./api.js";
import { capital, count, h, own, render } from "./dom.js";
import { badge } from "./parts.js";
import { toExam, toPhoto } from "./places.js";

const STATES = ["all", "new", "changed", "accepted", "signed"];
const query = { search: "", state: "all", start: 0 }; // outlasts the screen, so that she comes back to her place

const eyeCell = (eyes, colspan) =>
  h(
    "td",
    { colspan },
    eyes.length === 0 && h("span.quiet", {}, "No photos"),
    eyes.map((eye) => [
      h(
        "div",
        {},
        badge(eye.triage),
        " ",
        h("b", {}, eye.verdict),
        eye.given_group && ` · yours: ${eye.given_group}`,
        " ",
        eye.worsened && badge("refer", "worse"),
        " ",
        eye.side_warning && badge("retake", "check the side"),
        !eye.side && h("small", {}, " side not given"),
      ),
      h("div.quiet.clipped", { title: eye.rule }, eye.rule),
    ]),
  );

function row(visit, status) {
  const href = status.drafts ? toPhoto(visit.first_photo) : toExam(visit.key);
  const sides = ["right", "left"].map((side) => visit.eyes.filter((eye) => eye.side === side));
  const unplaced = visit.eyes.some((eye) => !eye.side) || status.drafts;
  return h(
    "tr",
    { key: visit.key, onclick: (event) => event.target.closest("a") || location.assign(href) },
    h("td", {}, h("a.child", { href }, own(visit.title))),
    h("td", {}, own(visit.exam ?? "–")),
    unplaced ? eyeCell(visit.eyes, 2) : sides.map((eyes) => eyeCell(eyes, 1)),
    h(
      "td",
      {},
      visit.faulty ? badge("faulty", "label file damaged") : badge(visit.state),
      h(
        "div.quiet",
        {},
        visit.to_review ? `${visit.to_review} of ${visit.photos} to review` : count(visit.photos, "photo"),
      ),
    ),
  );
}

export function listScreen(element, status) {
  let asked = 0;

  async function show() {
    const number = ++asked;
    const list = await get("list", query);
    if (number !== asked) return;
    if (query.start && query.start >= list.total) return change({});
    document.title = `${status.name} – rbkeras`;
    render(element, h("div.page", {}, controls(list), list.total ? table(list) : nothing(), pager(list)));
  }

  const change = (values) => Object.assign(query, { start: 0 }, values) && show();

  function controls(list) {
    const counts = { ...list.counts, all: Object.values(list.counts).reduce((sum, each) => sum + each, 0) };
    const tab = (state) =>
      h(
        "button",
        { "aria-pressed": String(query.state === state), onclick: () => change({ state }) },
        capital(state),
        h("span.number", {}, counts[state] ?? 0),
      );
    return h(
      "div.row.controls",
      {},
      h("input.search", {
        type: "search",
        name: "search",
        value: query.search,
        dir: "auto",
        placeholder: "Search for a child, a date or a photo  ( / )",
        "aria-label": "Search",
        oninput: (event) => change({ search: event.target.value }),
      }),
      h("div.tabs", {}, STATES.filter((state) => !(status.outlines_only && state === "signed")).map(tab)),
      h("a.button.primary", { href: "#/review" }, "Next to review ", h("kbd", {}, "N")),
    );
  }

  function table(list) {
    const titles = status.drafts
      ? ["Photo", "Exam", "Draft", "", "State"]
      : ["Child", "Exam", "Right eye (OD)", "Left eye (OS)", "State"];
    return h(
      "table.list",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          titles.map((title) => h("th", {}, title)),
        ),
      ),
      h(
        "tbody",
        {},
        list.visits.map((visit) => row(visit, status)),
      ),
    );
  }

  function nothing() {
    if (query.search || query.state !== "all") return h("p.empty", {}, "No exam matches.");
    if (status.backlog) return h("p.empty", {}, "The photos are being analysed.");
    return h(
      "p.empty",
      {},
      "This study has no exams yet. ",
      h("a", { href: "#/import" }, "Import photos"),
      ", or drop a folder here.",
    );
  }

  function pager({ total, page }) {
    const end = Math.min(total, query.start + page);
    return (
      total > page &&
      h(
        "div.row.pager",
        {},
        h("button", { disabled: !query.start, onclick: () => change({ start: query.start - page }) }, "Previous"),
        `${query.start + 1} to ${end} of ${count(total, "exam")}`,
        h("button", { disabled: end === total, onclick: () => change({ start: end }) }, "Next"),
      )
    );
  }

  function onKey(event) {
    const links = [...element.querySelectorAll("a.child")];
    const step = (by) => links[Math.max(0, links.indexOf(document.activeElement) + by)]?.focus();
    const act = {
      "/": () => element.querySelector(".search").focus(),
      n: () => location.assign("#/review"),
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act();
  }

  return { show, onKey };
}
