// Everything that a button or a key does in the editor.

import { vocabulary } from "../api.js";
import { capital } from "../dom.js";
import { toExam } from "../places.js";
import { isOutline } from "./gestures.js";

export const NUMBERED_CLASSES = ["tumor", "scar", "hemorrhage", "seed_cloud", "seed", "disc", "uncertain", "other"];

/** Each has a title, its keys, whether it is possible now, and what it does. A tool also has a hint. */
export function commands({ session, gestures, camera, display, status }) {
  const { photo, selected } = session;
  const shapes = selected.map((index) => photo.shapes[index]);
  const editable = !photo.locked;
  const oneOutline = shapes.length === 1 && isOutline(shapes[0]);
  const tool = (name, title, key, hint, possible = editable) => ({
    title,
    keys: [key],
    hint,
    possible,
    pressed: gestures.tool === name,
    run: () => gestures.choose(name),
  });
  const onSelected = (action, more) => () => session.edit({ action, shapes: selected, ...more });
  const cycle = (by) => () => {
    session.selected = [((selected[0] ?? Math.min(0, -by)) + by + photo.shapes.length) % photo.shapes.length];
  };
  const toggle = (name, title, key) => ({
    title,
    keys: [key],
    pressed: display[name],
    run: () => Object.assign(display, { [name]: !display[name] }),
  });
  const setClass = (label) => () => {
    if (gestures.tool === "draw" && isOutline({ label })) gestures.label = label;
    else if (shapes.length) onSelected("relabel", { label })();
  };
  return {
    select: tool(
      "select",
      "Select",
      "v",
      "Click an outline to select it, and drag its edge to move that. Drag elsewhere to pan; the wheel zooms.",
      true,
    ),
    draw: tool(
      "draw",
      "Draw",
      "t",
      "Hold the button down and go around the lesion. Or click its corners, and then the first again.",
    ),
    reshape: tool("reshape", "Reshape", "e", "Draw the new edge, from the outline to the outline.", oneOutline),
    split: tool("split", "Split", "s", "Draw a line right across the lesion.", oneOutline),
    seed: tool("seed", "Add seeds", "w", "Click each seed. Esc ends."),
    disc: tool(
      "disc",
      "Set disc",
      "d",
      "Drag across the optic disc, from edge to edge: it is the ruler. A click moves it.",
    ),
    fovea: tool("fovea", "Set fovea", "f", "Click the fovea."),
    caliper: tool("caliper", "Caliper", "k", "Drag between two points.", Boolean(photo.placement)),
    merge: {
      title: "Merge",
      keys: ["m"],
      possible: shapes.length > 1 && shapes.every(isOutline),
      run: onSelected("merge"),
    },
    confirm: {
      title: "Confirm",
      keys: ["c"],
      possible: shapes.some((shape) => shape.by_model),
      run: onSelected("confirm"),
    },
    delete: {
      title: shapes.some((shape) => shape.doubtful) ? "Dismiss" : "Delete",
      keys: ["x", "delete", "backspace"],
      possible: shapes.length > 0,
      run: onSelected("delete"),
    },
    undo: {
      title: "Undo",
      keys: ["z"],
      withControl: true,
      possible: session.can("undo") || session.pending > 0,
      run: () => session.revisit("undo"),
    },
    redo: {
      title: "Redo",
      keys: ["y"],
      withControl: true,
      possible: session.can("redo") || session.pending > 0,
      run: () => session.revisit("redo"),
    },
    reset: {
      title: status.drafts ? "Back to the draft" : "Back to the model",
      keys: [],
      possible: editable && photo.state !== "new",
      run: () => session.edit({ action: "reset" }),
    },
    accept: {
      title: "Accept",
      keys: ["a"],
      possible: editable && photo.state !== "refused",
      run: () => session.judge("accept"),
    },
    reject: {
      title: "Reject",
      keys: ["r"],
      possible: editable && photo.state !== "refused",
      run: () => session.judge("reject"),
    },
    review: { title: "Next to review", keys: ["n"], run: () => session.step("review") },
    previous: {
      title: "Previous",
      keys: ["arrowleft"],
      repeats: true,
      run: () => session.pending || session.step("previous"),
    },
    next: { title: "Next", keys: ["arrowright"], repeats: true, run: () => session.pending || session.step("next") },
    exam: {
      title: "Exam and note",
      keys: ["o"],
      possible: !status.drafts,
      run: () => location.assign(toExam(photo.visit.key)),
    },
    bare: toggle("bare", "Hide outlines", "h"),
    redFree: toggle("redFree", "Red-free", "g"),
    zoomIn: { title: "Zoom in", keys: ["+", "="], repeats: true, run: () => camera.zoomBy(1.4) },
    zoomOut: { title: "Zoom out", keys: ["-"], repeats: true, run: () => camera.zoomBy(1 / 1.4) },
    fit: { title: "Fit", keys: ["0"], run: () => camera.fit() },
    nextShape: { keys: ["]", "arrowdown"], repeats: true, possible: photo.shapes.length > 0, run: cycle(1) },
    previousShape: { keys: ["[", "arrowup"], repeats: true, possible: photo.shapes.length > 0, run: cycle(-1) },
    finish: { keys: ["enter"], possible: gestures.stroke.length > 1, run: () => gestures.finishStroke() },
    cancel: {
      keys: ["escape"],
      run() {
        if (gestures.tool === "select") session.selected = [];
        gestures.caliper = null;
        gestures.choose("select");
      },
    },
    ...Object.fromEntries(
      NUMBERED_CLASSES.map((label, place) => [
        `class ${label}`,
        { title: capital(vocabulary.classes[label].title), keys: [String(place + 1)], run: setClass(label) },
      ]),
    ),
  };
}
