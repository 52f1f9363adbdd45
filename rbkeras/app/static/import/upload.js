// Copying dropped or chosen files to the study. It goes on whichever screen is shown.

import { address, request } from "../api.js";
import { complain } from "../toast.js";

const LARGEST_BYTES = 500_000_000;
const waiting = [];
let running = false;

export const uploads = { left: 0, total: 0, passedOver: 0, failed: [], onChange: () => {} };

/** Each is a file with its path within what was chosen. */
export function upload(files) {
  if (!uploads.left) Object.assign(uploads, { total: 0, passedOver: 0, failed: [] });
  waiting.push(...files.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true })));
  uploads.total += files.length;
  uploads.left += files.length;
  uploads.onChange();
  if (!running) run();
}

async function run() {
  running = true;
  while (waiting.length) {
    const { file, path } = waiting.shift();
    try {
      if (file.size > LARGEST_BYTES) throw new Error("It is over the limit of 500 MB.");
      const response = await request(address("incoming", { path }), { method: "PUT", body: file });
      if (!(await response.json()).taken) uploads.passedOver += 1;
    } catch (error) {
      fail(path, error);
    }
    uploads.left -= 1;
    uploads.onChange();
  }
  running = false;
}

function fail(path, error) {
  uploads.failed.push(`${path}: ${error.message}`);
  complain(`Not imported: ${path}. ${error.message}`);
}

async function filesIn(entry, unread) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise((done, failed) => entry.file(done, failed)), path }];
    const reader = entry.createReader();
    const found = [];
    // A folder is listed a hundred entries at a time.
    for (let more = true; more; ) {
      const entries = await new Promise((done, failed) => reader.readEntries(done, failed));
      for (const inner of entries) found.push(...(await filesIn(inner, unread)));
      more = entries.length > 0;
    }
    return found;
  } catch (error) {
    unread.push([path, error]);
    return [];
  }
}

export function acceptDrops(isAllowed) {
  window.addEventListener("dragover", (event) => event.preventDefault());
  window.addEventListener("drop", async (event) => {
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length || !isAllowed()) return;
    const unread = [];
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry, unread) : [{ file: item.getAsFile(), path: item.getAsFile().name }];
    });
    location.assign("#/import");
    upload((await Promise.all(found)).flat());
    for (const [path, error] of unread) fail(path, error);
  });
  // A thumbnail that is dragged within the page is no file to import.
  window.addEventListener("dragstart", (event) => event.target.closest?.("[draggable=true]") || event.preventDefault());
  window.addEventListener("beforeunload", (event) => uploads.left && event.preventDefault());
}
