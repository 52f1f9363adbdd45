// The first page of an app that was started without a folder.

import { get, post } from "./api.js";
import { h, own, render } from "./dom.js";
import { field, submitting } from "./parts.js";
import { brand, quitButton } from "./shell.js";
import { complain, say } from "./toast.js";

async function choose(kind, text = "") {
  say("Opening…");
  try {
    location.assign(`/study/${(await post("/api/open", { kind, text })).id}/${kind === "new" ? "#/import" : ""}`);
  } catch (error) {
    complain(error.message);
  }
}

const form = (kind, title, action, hint) =>
  h(
    "form",
    { onsubmit: submitting(({ text }) => choose(kind, text)) },
    h(
      "div.row",
      {},
      field(title, h("input", { name: "text", required: true, dir: "auto" })),
      h("button.primary", {}, action),
    ),
    h("p.quiet", {}, hint),
  );

const recent = (study) =>
  h(
    "button.recent",
    { onclick: () => choose("open", study.folder) },
    h("b", {}, own(study.name)),
    h("small", {}, study.folder),
  );

const home = await get("/api/home");
render(document.getElementById("bar"), brand(), h("span.work"), quitButton());
render(
  document.getElementById("screen"),
  h(
    "div.page.narrow",
    {},
    h("h1", {}, "Choose a study"),
    h(
      "p.quiet",
      {},
      "A study is a folder on this computer, with your photos, corrections and notes. Nothing leaves it.",
    ),
    home.recent.length > 0 && h("section.card", {}, h("h2", {}, "Recent studies"), home.recent.map(recent)),
    h(
      "section.card",
      {},
      form("new", "Name of a new study", "Create", `It goes into ${home.new_in}, unless you give a whole path.`),
      form("open", "Folder of another study", "Open", "Paste its path, or that of the results of rbkeras predict."),
    ),
    h(
      "section.card",
      {},
      h("h2", {}, "Try it first"),
      h("p", {}, "The demo has five drawn children to correct and sign. It shows no patient."),
      h("button", { onclick: () => choose("demo") }, "Open the demo"),
    ),
    h("p.quiet", {}, "For research use. rbkeras gives no treatment advice."),
  ),
);
