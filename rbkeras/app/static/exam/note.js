// An exam's note: its text, its PDF, and signing it.

import { address } from "../api.js";
import { count, h, own } from "../dom.js";
import { field, ignoreEnter, notice, submitting } from "../parts.js";
import { complain, say } from "../toast.js";

function signedLine(signed) {
  const time = `${signed.time.slice(0, 10)} at ${signed.time.slice(11, 16)}`;
  const title = signed.number > 1 ? `Amended note, version ${signed.number}` : "Signed note";
  return h(
    "li",
    {},
    h("a", { href: address("note.pdf", { file: signed.file }), target: "_blank" }, title),
    " by ",
    own(signed.name),
    `, ${time}`,
  );
}

function signingForm({ visit, act }) {
  const amends = visit.signed.length > 0;
  const sign = async ({ name, reason = "" }) => {
    if (await act("sign", { key: visit.key, content: visit.content, name, reason }, "Signed."))
      localStorage.setItem("signer", name);
  };
  return h(
    "form",
    {
      onsubmit: submitting(sign),
      onkeydown: ignoreEnter,
    },
    amends &&
      notice("The exam has changed since it was signed. Signing again makes an amended note, and keeps the first."),
    visit.to_review > 0 &&
      notice(`${count(visit.to_review, "photo")} not yet accepted. The note says how many were reviewed.`),
    h(
      "div.row",
      {},
      h(
        "span.grow",
        { key: "name" },
        field(
          "Your name",
          h("input", { name: "name", required: true, dir: "auto", value: localStorage.getItem("signer") ?? "" }),
        ),
      ),
      amends && h("span.grow", {}, field("Why it is amended", h("input", { name: "reason", dir: "auto" }))),
      h("button.primary", {}, amends ? "Sign the amended note" : "Sign the note"),
    ),
  );
}

export function noteCard(context) {
  const { visit, editable } = context;
  const copy = () =>
    navigator.clipboard.writeText(visit.text).then(
      () => say("Copied."),
      () => complain("The browser did not allow that. Select the text, and press Ctrl-C."),
    );
  return h(
    "section.card.note",
    { key: "note" },
    h(
      "div.row",
      {},
      h("h2.grow", {}, "Note"),
      h("button", { onclick: copy }, "Copy the text"),
      visit.state !== "signed" &&
        h("a.button", { href: address("note.pdf", { key: visit.key }), target: "_blank" }, "Preview the PDF"),
    ),
    h(
      "div.paste",
      { tabindex: 0 },
      visit.text.split("\n").map((line) => h("p", {}, line)),
    ),
    visit.signed.length > 0 && h("ul", {}, visit.signed.map(signedLine)),
    editable && visit.state !== "signed" && signingForm(context),
  );
}
