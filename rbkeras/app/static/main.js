// Shows the screen that the address names, and keeps it up to date with the study.

import { get } from "./api.js";
import { childScreen } from "./child.js";
import { h, render } from "./dom.js";
import { editorScreen } from "./editor/screen.js";
import { examScreen } from "./exam/screen.js";
import { importScreen } from "./import/screen.js";
import { acceptDrops, uploads } from "./import/upload.js";
import { listScreen } from "./list.js";
import { currentPlace, toPhoto } from "./places.js";
import { hasQuit, showShell } from "./shell.js";
import { say } from "./toast.js";

// Each is given its element and the study's status. It has `show(name)`, and may have `onKey` and `close`.
const SCREENS = { "": listScreen, import: importScreen, exam: examScreen, child: childScreen, photo: editorScreen };
const POLL_MS = 700;
const main = document.getElementById("screen");
const status = await get("status");
let open = null;
let lost = null;

async function goToNext() {
  const name = (await get("step", { way: "review" })).name;
  if (!name) say("No photo waits for review.");
  location.replace(name ? toPhoto(name) : "#/");
}

async function show() {
  const place = currentPlace();
  showShell(status, { screen: place.screen, uploads, lost });
  if (place.screen === "review") return goToNext();
  if (open?.kind !== place.screen) {
    open?.close?.();
    const element = document.createElement("div");
    main.replaceChildren(element);
    main.scrollTop = 0;
    open = { kind: place.screen, element, ...(SCREENS[place.screen] ?? listScreen)(element, status) };
  }
  const shown = open;
  try {
    await shown.show(place.name);
  } catch (error) {
    if (error.status !== 404 || shown !== open) return;
    open.close?.();
    open = null;
    main.replaceChildren();
    render(main, h("p.empty", {}, error.message, " ", h("a", { href: "#/" }, "Back to the list")));
  }
}

async function poll() {
  const before = status.version + status.arrivals;
  try {
    Object.assign(status, await get("status"));
    lost = null;
  } catch (error) {
    lost = error.message;
  }
  if (hasQuit) return;
  if (before !== status.version + status.arrivals) await show();
  else showShell(status, { screen: currentPlace().screen, uploads, lost });
  setTimeout(poll, POLL_MS);
}

window.addEventListener("hashchange", show);
window.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=range]), textarea, select") || event.target.closest("dialog");
  if (!isTyping && !event.altKey) open?.onKey?.(event);
});
acceptDrops(() => !status.outlines_only);
await show();
poll();
