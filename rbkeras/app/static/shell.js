// The bar and the banners around every screen.

import { post, vocabulary } from "./api.js";
import { count, h, own, render } from "./dom.js";
import { notice } from "./parts.js";

export const brand = () =>
  h("a.brand", { href: vocabulary.has_home ? "/" : "#/" }, h("img", { src: "/static/icon.svg", alt: "" }), "rbkeras");

export const quitButton = (before = () => true) => h("button.plain", { onclick: () => before() && quit() }, "Quit");

export let hasQuit = false;

async function quit() {
  hasQuit = true;
  await post("/api/quit", {}).catch(() => {});
  render(document.body, h("p.empty", {}, "rbkeras has stopped, and your work is saved. You can close this tab."));
}

export function showShell(status, { screen, uploads, lost }) {
  const link = (place, ...text) => h("a", { href: `#/${place}`, "aria-current": screen === place && "page" }, text);
  const work = [
    uploads.left > 0 && `Copying ${count(uploads.left, "file")}`,
    status.reading > 0 && `Reading ${count(status.reading, "photo")}`,
    status.backlog > 0 && `Analysing ${count(status.backlog, "photo")}`,
  ].filter(Boolean);
  const mayQuit = () => !uploads.left || confirm("Some files are not copied yet. Quit all the same?");
  render(
    document.getElementById("bar"),
    brand(),
    h("span.study", { title: status.folder }, own(status.name)),
    h(
      "nav",
      {},
      link("", status.drafts ? "Drafts" : "Exams"),
      !status.outlines_only && link("import", "Import", status.waiting > 0 && h("span.number", {}, status.waiting)),
      link("review", "Next to review"),
    ),
    h("span.work", { role: "status", class: work.length && "busy" }, work.join(" · ")),
    quitButton(mayQuit),
  );
  render(
    document.getElementById("banners"),
    lost && h("p.notice.failure", {}, lost, " All that was shown as saved is on disk."),
    status.drawn && notice("These photos are drawn. They show no patient, and prove nothing about accuracy."),
    status.old &&
      notice("Release 0.2.0 made these results. Outlines can be corrected; for the rest, run predict again."),
    status.problems.map((problem) => notice(problem)),
  );
}
