// A dialog whose change may be refused, and which then stays open and says why.

import { h, render } from "../dom.js";
import { say } from "../toast.js";

export class Dialog {
  failure = "";
  #element = document.body.appendChild(document.createElement("dialog"));
  #content;

  /** `content` describes what it shows, and is given the notice of the last failure. */
  constructor(content, kind = "") {
    this.#content = content;
    Object.assign(this.#element, { className: kind, onclose: () => this.#element.remove() });
  }

  open() {
    this.draw();
    this.#element.showModal();
  }

  close = () => this.#element.close();

  draw() {
    render(this.#element, this.#content(this.failure && h("p.notice.failure", {}, this.failure)));
  }

  async save(change) {
    try {
      await change();
      this.close();
      say("Saved.");
    } catch (error) {
      this.failure = `Not saved: ${error.message}`;
      this.draw();
    }
  }
}
