// One child's exam: both eyes, what she found, the treatments and the note.

import { get, post } from "../api.js";
import { h, own, render } from "../dom.js";
import { badge, notice } from "../parts.js";
import { toChild, toExam } from "../places.js";
import { saving } from "../toast.js";
import { eyeCard } from "./eye.js";
import { askIdentity } from "./identity.js";
import { noteCard } from "./note.js";
import { treatmentsCard } from "./treatments.js";

export function examScreen(element, status) {
  let visit = null;
  let wanted = null;
  let turn = Promise.resolve();

  async function show(key) {
    wanted = key;
    const found = await get("visit", { key });
    if (wanted !== key) return;
    visit = found;
    document.title = `${visit.title}, ${visit.exam ?? "undated"} – rbkeras`;
    draw();
  }

  /** One change after another. Gives whether it was saved. */
  function act(path, body, done) {
    turn = turn.then(async () => {
      const saved = await saving(() => post(path, body), done);
      await show(wanted).catch((error) => error.status === 404 && location.assign("#/"));
      return saved;
    });
    return turn;
  }

  function heading() {
    const link = (other) =>
      h(
        "a",
        { href: toExam(other.key), "aria-current": other.key === visit.key && "page" },
        own(other.exam ?? "undated"),
      );
    return h(
      "div.row.heading",
      {},
      h("h1", {}, own(visit.title), h("span", {}, own(visit.exam ?? "date not given"))),
      badge(visit.state),
      !status.outlines_only &&
        h(
          "button",
          { onclick: () => askIdentity(visit) },
          visit.identified ? "Change child or date" : "Give child and date",
        ),
      h("span.grow"),
      visit.has_course && h("a.button", { href: toChild(visit.child) }, "Over time"),
      visit.exams.length > 1 && h("nav.exams", { "aria-label": "This child's exams" }, visit.exams.map(link)),
    );
  }

  function draw() {
    const context = { visit, act, status, editable: visit.identified && !status.outlines_only };
    render(
      element,
      h(
        "div.page",
        { key: visit.key },
        heading(),
        h(
          "div",
          { key: "notices" },
          [...visit.faults, ...visit.model_warnings].map((fault) => notice(fault)),
          !visit.identified &&
            !status.outlines_only &&
            notice("Give the child, the date and the side to record findings and to sign."),
        ),
        h(
          "div.sides",
          { key: "eyes", class: visit.eyes.length === 1 && "single" },
          visit.eyes.map((eye) => eyeCard(eye, context)),
        ),
        h("div.sides", { key: "rest" }, context.editable && treatmentsCard(context), noteCard(context)),
      ),
    );
  }

  return { show };
}
