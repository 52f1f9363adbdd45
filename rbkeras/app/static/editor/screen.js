// The editor's layout, and its keys.

import { h, own, render } from "../dom.js";
import { photoBadge, sideText, thumbnail } from "../parts.js";
import { toExam } from "../places.js";
import { complain } from "../toast.js";
import { Camera } from "./camera.js";
import { commands } from "./commands.js";
import { Gestures } from "./gestures.js";
import { panelContent } from "./panel.js";
import { Session } from "./session.js";
import { stageContent } from "./stage.js";

const KEY_NAMES = { arrowleft: "←", arrowright: "→" };
const TOOLS = [
  ["select", "draw", "reshape", "split"],
  ["seed", "disc", "fovea", "caliper"],
  ["undo", "redo", "reset"],
  ["bare", "redFree"],
];

export function editorScreen(element, status) {
  const stage = () => element.querySelector(".stage");
  const camera = new Camera(() => stage()?.getBoundingClientRect() ?? new DOMRect(0, 0, 640, 480));
  const display = { brightness: 1, contrast: 1, bare: false, redFree: false };
  const session = new Session((isAnother) => {
    if (isAnother) {
      camera.reset(session.photo.placement);
      gestures.choose("select");
      gestures.caliper = null;
      display.bare = false; // nothing is accepted with its outlines unseen
    }
    draw();
    if (isAnother)
      element.querySelector(".strip [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  const gestures = new Gestures(session, camera, draw);
  const editor = { session, camera, gestures, display, status, redraw: draw };
  const resizing = new ResizeObserver(() => requestAnimationFrame(draw));

  function run(command) {
    Promise.resolve(command.run()).catch((error) => complain(error.message));
    draw();
  }

  function identity({ photo }) {
    const { visit } = photo;
    return h(
      "div.identity",
      {},
      status.drafts ? h("b", {}, own(visit.title)) : h("a", { href: toExam(visit.key) }, h("b", {}, own(visit.title))),
      h("b.side", {}, sideText(photo.eye.side)),
      h("b", {}, own(visit.exam ?? "Date not given")),
      h("span.quiet.clipped.name", {}, own(photo.name)),
      h("span.grow"),
      h("span.quiet.saved", { role: "status" }, session.pending ? "Working…" : photo.state !== "new" && "Saved"),
      h("span.state", {}, photoBadge(photo.state)),
    );
  }

  const slider = (name, title) =>
    h(
      "label.slider",
      { title: "A double click resets it" },
      title,
      h("input", {
        name,
        type: "range",
        min: 0.5,
        max: 3,
        step: 0.05,
        value: display[name],
        oninput: ({ target }) => Object.assign(display, { [name]: Number(target.value) }) && draw(),
        onpointerup: ({ target }) => target.blur(),
        ondblclick: () => Object.assign(display, { [name]: 1 }) && draw(),
      }),
    );

  function draw() {
    const { photo } = session;
    if (!photo || session.closed) return;
    const all = commands(editor);
    const button = (name, kind) => {
      const { title, keys, possible = true, pressed } = all[name];
      const props = {
        key: name,
        name,
        class: kind,
        disabled: !possible,
        "aria-pressed": pressed === undefined ? null : String(pressed),
        onclick: () => run(all[name]),
      };
      return h("button", props, title, keys[0] && h("kbd", {}, KEY_NAMES[keys[0]] ?? keys[0].toUpperCase()));
    };
    const pointer = {
      onpointerdown: (event) => gestures.down(event),
      onpointermove: (event) => gestures.move(event),
      onpointerup: (event) => gestures.up(event),
      onpointercancel: () => gestures.choose(gestures.tool),
      oncontextmenu: (event) => event.preventDefault(),
      onwheel(event) {
        event.preventDefault();
        camera.zoomBy(Math.exp(-Math.max(-100, Math.min(100, event.deltaY)) * (event.ctrlKey ? 0.01 : 0.003)), event);
        draw();
      },
    };
    const isFirst = !stage();
    document.title = `${photo.visit.title}, ${sideText(photo.eye.side)} – rbkeras`;
    render(
      element,
      h(
        "div.editor",
        { "aria-busy": String(session.pending > 0) },
        identity(session),
        h(
          "div.tools",
          { role: "toolbar" },
          TOOLS.map((names) =>
            h(
              "div",
              {},
              names.map((name) => button(name)),
            ),
          ),
          slider("brightness", "Brightness"),
          slider("contrast", "Contrast"),
        ),
        h(
          "div.middle",
          {},
          h("p.hint", {}, photo.locked ? "" : all[gestures.tool].hint),
          h(
            "svg.stage",
            { "data-tool": gestures.tool, role: "img", "aria-label": photo.name, ...pointer },
            stageContent(editor),
          ),
          h(
            "div.foot",
            {},
            h(
              "div.strip",
              {},
              photo.visit.photos.map((each) => thumbnail(each, { "aria-current": each.name === photo.name && "true" })),
            ),
            h(
              "div.steps",
              {},
              ["previous", "next"].map((name) => button(name)),
              h(
                "div",
                {},
                ["zoomOut", "zoomIn", "fit"].map((name) => button(name)),
              ),
            ),
          ),
        ),
        h("aside.panel", {}, panelContent(editor, button)),
      ),
    );
    if (isFirst) {
      resizing.observe(stage().parentElement);
      draw(); // now that the stage has a size
    }
  }

  function onKey(event) {
    if (!session.photo || (event.target.matches("[type=range]") && event.key.startsWith("Arrow"))) return;
    const withControl = event.ctrlKey || event.metaKey;
    const key = event.shiftKey && withControl && event.key.toLowerCase() === "z" ? "y" : latinKey(event);
    const command = Object.values(commands(editor)).find((each) => each.keys.includes(key));
    // Ctrl-R must not reject a photo, and a key that is held down must not accept photos unseen.
    if (!command || command.possible === false || (withControl && !command.withControl)) return;
    event.preventDefault();
    if (!event.repeat || command.repeats) run(command);
  }

  return {
    show: session.open,
    onKey,
    close() {
      session.closed = true;
      resizing.disconnect();
    },
  };
}

/** On a Persian or Russian keyboard, a key does what its Latin letter would. */
function latinKey({ key, code }) {
  return (/^[ -~]+$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}
