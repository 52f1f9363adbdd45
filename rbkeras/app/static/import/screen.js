// Choosing folders, and the sets of photos that wait to be confirmed.

import { get, post } from "../api.js";
import { count, h, own, render } from "../dom.js";
import { notice } from "../parts.js";
import { saving } from "../toast.js";
import { sittingCard } from "./sitting.js";
import { upload, uploads } from "./upload.js";

function chooser(title, props) {
  const onchange = ({ target }) => {
    upload([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  };
  return h(
    "label.button",
    { class: props.webkitdirectory && "primary" },
    title,
    h("input.unseen", { type: "file", onchange, ...props }),
  );
}

export function importScreen(element, status) {
  let page = { sittings: [], unread: [], children: {} };
  let turn = Promise.resolve();
  const selected = new Set();

  async function show() {
    page = await get("incoming");
    document.title = "Import – rbkeras";
    draw();
  }

  /** One after another, so that a name that was just typed is saved before the click that follows. */
  function act(path, body, done) {
    turn = turn
      .then(() => saving(() => post(`incoming/${path}`, body), done))
      .then(show)
      .catch(() => {});
  }

  function progress() {
    const photos = page.sittings.flatMap((sitting) => sitting.photos);
    const read = photos.filter((photo) => photo.analysed).length;
    return [
      uploads.left > 0 &&
        h(
          "label.progress",
          {},
          `Copied ${uploads.total - uploads.left} of ${uploads.total}`,
          h("progress", { max: uploads.total, value: uploads.total - uploads.left }),
        ),
      read < photos.length &&
        h("label.progress", {}, `Read ${read} of ${photos.length}`, h("progress", { max: photos.length, value: read })),
      uploads.passedOver > 0 &&
        h("p.quiet", {}, `Passed over: ${count(uploads.passedOver, "file")} without a picture.`),
      uploads.failed.slice(0, 20).map((line) => notice("Not imported: ", own(line))),
    ];
  }

  const unreadCard = () =>
    h(
      "section.card",
      { key: "unread" },
      h("h2", {}, "Files that could not be read"),
      h("p", {}, "Each may hold a photo of an eye. If it does, export that as a picture, and import it too."),
      page.unread.map((file) => notice(own(file.original), ": ", file.reason)),
      h(
        "button",
        { onclick: () => act("discard", { names: page.unread.map((file) => file.file) }, "Dismissed.") },
        "Dismiss",
      ),
    );

  function draw() {
    const context = { page, selected, act, draw };
    render(
      element,
      h(
        "div.page",
        {},
        h(
          "section.drop",
          { class: page.sittings.length && "small" },
          h(
            "p",
            {},
            h("b", {}, status.drawn ? "The demo takes no other photos." : "Drop the camera's folders here."),
            " Your originals are not changed.",
          ),
          !status.drawn &&
            h(
              "div.row",
              {},
              chooser("Choose a folder", { webkitdirectory: true, name: "folder" }),
              chooser("Choose photos", { multiple: true, name: "files" }),
            ),
        ),
        h("div", { key: "progress" }, progress()),
        page.unread.length > 0 && unreadCard(),
        page.sittings.map((sitting) => sittingCard(sitting, context)),
        h(
          "datalist",
          { id: "children" },
          Object.keys(page.children).map((child) => h("option", { value: child })),
        ),
      ),
    );
  }

  uploads.onChange = draw;
  return {
    show,
    close() {
      uploads.onChange = () => {};
    },
  };
}
