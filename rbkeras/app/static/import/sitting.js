// The photos that seem to be of one child on one day, for her to check, move and confirm.

import { address } from "../api.js";
import { count, fileName, h, own } from "../dom.js";
import { field, ignoreEnter, notice, select, sideText, submitting, today } from "../parts.js";

const DRAGGED = "application/x-rbkeras-photos";

function tile(photo, { selected, draw }) {
  const toggle = () => {
    if (!selected.delete(photo.file)) selected.add(photo.file);
    draw();
  };
  const ondragstart = (event) => {
    event.dataTransfer.setData(DRAGGED, JSON.stringify(selected.has(photo.file) ? [...selected] : [photo.file]));
  };
  const contradicted = photo.side && photo.side_seen && photo.side !== photo.side_seen;
  const warning = contradicted ? `The fovea lies as in a ${photo.side_seen} eye.` : photo.reason;
  const basis = photo.side ? `side from ${photo.side_basis}` : photo.side_basis;
  return h(
    "button.tile",
    {
      key: photo.file,
      type: "button",
      title: photo.original,
      draggable: "true",
      "aria-pressed": String(selected.has(photo.file)),
      onclick: toggle,
      ondragstart,
    },
    h("img", {
      src: address("incoming/picture", { name: photo.file, of: photo.original }),
      alt: "",
      loading: "lazy",
      draggable: "false",
    }),
    h("span.clipped", {}, own(fileName(photo.original).replace(/^[\da-f-]{32}/i, "…"))),
    h("small", {}, photo.analysed ? basis : "reading…"),
    warning && h("small.warning", {}, warning),
  );
}

function column(sitting, side, photos, context) {
  const ondrop = (event) => {
    const dragged = event.dataTransfer.getData(DRAGGED);
    if (!dragged || !side) return;
    context.selected.clear();
    context.act("assign", { names: JSON.parse(dragged), change: { side, sitting: sitting.sitting } });
  };
  const allTo = (chosen) => {
    const onclick = () => context.act("assign", { names: photos.map((photo) => photo.file), change: { side: chosen } });
    return h("button", { type: "button", onclick }, `All to the ${chosen}`);
  };
  return h(
    "div.side",
    { key: side, "data-side": side ?? "unknown", ondrop },
    h("h3", {}, side ? sideText(side) : ["Side not known: drag each to its eye, or ", ["right", "left"].map(allTo)]),
    h(
      "div.tiles",
      {},
      photos.map((photo) => tile(photo, context)),
      photos.length === 0 && h("p.quiet", {}, "No photos"),
    ),
  );
}

function moves(sitting, names, { page, selected, act }) {
  const apply = (path, change) => {
    for (const name of names) selected.delete(name);
    act(path, { names, change });
  };
  const others = page.sittings.filter((other) => other !== sitting);
  const options = others.map((other) => [
    other.sitting,
    `${other.patient || "No name yet"}, ${other.date || "no date"}`,
  ]);
  const onchange = ({ target }) => {
    apply("assign", { sitting: target.value === "new" ? "" : target.value });
    target.value = "";
  };
  const button = (text, onclick) => h("button", { type: "button", disabled: !names.length, onclick }, text);
  return [
    h("span.quiet", {}, names.length ? `${names.length} selected:` : "Click photos to move them:"),
    button("To right eye", () => apply("assign", { side: "right" })),
    button("To left eye", () => apply("assign", { side: "left" })),
    select({ disabled: !names.length, "aria-label": "Move to", onchange }, [
      ["", "To another exam…"],
      ["new", "A new one"],
      ...options,
    ]),
    button("Leave out", () => apply("discard")),
  ];
}

function whoIsIt({ patient, date }, children) {
  const known = Object.keys(children).find((child) => child.toLowerCase() === patient.toLowerCase());
  if (!known) return patient ? "A child who is new to this study." : "";
  if (children[known].includes(date)) return "These photos will join this child's exam of that day.";
  return `This study has ${count(children[known].length, "exam")} of this child.`;
}

export function sittingCard(sitting, context) {
  const { act, selected, page } = context;
  const all = sitting.photos.map((photo) => photo.file);
  const twins = sitting.photos.filter((photo) => photo.twin);
  const photos = sitting.photos.filter((photo) => !photo.twin);
  const unplaced = photos.filter((photo) => !photo.side);
  const leaveOut = h(
    "button",
    { type: "button", onclick: () => act("discard", { names: all }, "Left out.") },
    "Leave all out",
  );
  const twice =
    twins.length > 0 &&
    notice(
      `${count(twins.length, "photo")} imported twice, and left out. The same is in: `,
      own([...new Set(twins.map((photo) => photo.twin))].slice(0, 3).join("; ")),
    );
  if (!photos.length)
    return h("section.card", { key: sitting.sitting }, h("h2", {}, own(sitting.patient || "No name")), twice, leaveOut);

  const input = (name, props) =>
    h("input", {
      name,
      value: sitting[name],
      required: true,
      onchange: ({ target }) => act("assign", { names: all, change: { [name]: target.value } }),
      ...props,
    });
  const confirm = ({ patient, date }) => {
    const sides = Object.fromEntries(photos.map((photo) => [photo.file, photo.side]));
    act("confirm", { sides, patient, exam: date }, `Imported ${count(photos.length, "photo")} of ${patient}.`);
  };
  const hindrance = !sitting.ready ? "Still reading…" : unplaced.length > 0 && "Give every photo its side first.";
  return h(
    "form.card.sitting",
    {
      key: sitting.sitting,
      onsubmit: submitting(confirm),
      onkeydown: ignoreEnter,
    },
    h(
      "div.row",
      {},
      field(
        "Child",
        input("patient", { list: "children", dir: "auto", autocomplete: "off", placeholder: "Name or number" }),
      ),
      field("Date of the exam", input("date", { type: "date", max: today() })),
      h("p.quiet.grow", {}, whoIsIt(sitting, page.children), h("br"), sitting.basis && `Suggested: ${sitting.basis}.`),
      h("span.quiet", {}, hindrance),
      h("button.primary", { disabled: Boolean(hindrance) }, `Confirm ${count(photos.length, "photo")}`),
    ),
    twice,
    h(
      "div.sides",
      {},
      ["right", "left"].map((side) =>
        column(
          sitting,
          side,
          photos.filter((photo) => photo.side === side),
          context,
        ),
      ),
    ),
    unplaced.length > 0 && column(sitting, null, unplaced, context),
    h(
      "div.row.moves",
      {},
      moves(
        sitting,
        all.filter((name) => selected.has(name)),
        context,
      ),
      h("span.grow"),
      leaveOut,
    ),
  );
}
