// The line that says whether a change was saved.

import { h, render } from "./dom.js";

const element = document.getElementById("toast");
let timer;

export function hideToast() {
  clearTimeout(timer);
  render(element);
}

export function say(text) {
  hideToast();
  render(element, h("p", {}, text));
  timer = setTimeout(hideToast, 3000);
}

/** A failure stays until it is closed, or until something succeeds. */
export function complain(text) {
  hideToast();
  render(element, h("p.failure", {}, text, h("button.plain", { onclick: hideToast, "aria-label": "Close" }, "✕")));
}

/** Whether the change was saved. */
export async function saving(change, done = "Saved.") {
  try {
    await change();
  } catch (error) {
    complain(`Not saved: ${error.message}`);
    return false;
  }
  say(done);
  return true;
}
