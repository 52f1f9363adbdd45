// A child over all exams. It is the page that `rbkeras timeline` writes, in a frame.

import { address } from "./api.js";
import { h, render } from "./dom.js";

export function childScreen(element, status) {
  let version = null;

  function show(name) {
    // While exams are being compared again, the page keeps what it has.
    if (!status.backlog) version = status.version;
    const source = version && address("child.html", { name, version });
    document.title = `${name} over time – rbkeras`;
    render(
      element,
      h(
        "div.child-page",
        {},
        h(
          "div.row",
          {},
          h("button", { onclick: () => history.back() }, "Back"),
          h("span.quiet.grow", {}, "To relink a tumor, or to align two photos yourself, open the later exam."),
          h("button", { onclick: () => element.querySelector("iframe").contentWindow.print() }, "Print"),
          h("a.button", { href: source, download: `${name}.html` }, "Save as a file"),
        ),
        source
          ? h("iframe", { key: source, src: source, title: name })
          : h("p.empty", {}, "The exams are being compared."),
      ),
    );
  }

  return { show };
}
