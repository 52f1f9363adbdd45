const element = (id) => document.getElementById(id);
const colourOf = (label) => document.querySelector(`[value$="${label.replace(/.*_seed$/, "seed")}"]`)?.dataset.colour ?? "#fff";
let shown, pressed, queue = Promise.resolve();

// One request at a time, so that a quick second key acts on the photo that the first one brought up.
function inTurn(step) {
  queue = queue.then(() => { element("message").textContent = ""; return step(); }).catch(async (error) => {
    const lost = error instanceof TypeError;
    if (shown && !lost) await go(shown.index).catch(() => {});
    element("message").textContent = lost ? "Not saved: rbkeras review has stopped. Start it again." : error.message;
  });
}

async function ask(address, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  await show(answer);
}

async function show(photo) {
  if (photo.index !== shown?.index) {
    // Outlines must never appear over the previous photo.
    const response = await fetch(`/photos/${photo.index}/view`);
    const reader = new FileReader();
    reader.readAsDataURL(await response.blob());
    await new Promise((loaded) => { reader.onload = loaded; });
    element("view").setAttribute("href", reader.result);
  }
  shown = photo;
  verdicts[photo.index] = photo.verdict;
  const [[across, , dx], [, down, dy]] = photo.matrix;
  element("shapes").setAttribute("transform", `matrix(${across} 0 0 ${down} ${dx + 0.5} ${dy + 0.5})`);
  element("shapes").replaceChildren(...photo.shapes.map((shape, index) => {
    const path = document.createElementNS(element("photo").namespaceURI, "path");
    path.setAttribute("d", shape.path);
    path.classList.toggle("doubtful", shape.doubtful);
    path.style.color = colourOf(shape.label);
    Object.assign(path.dataset, { index, label: shape.label });
    return path;
  }));
  element("place").textContent = `${photo.index + 1} of ${names.length}:`;
  element("name").textContent = names[photo.index];
  element("verdict").textContent = photo.verdict ?? "not reviewed";
  const count = (verdict) => verdicts.filter((given) => given === verdict).length;
  element("tally").textContent = `${count("accepted")} accepted, ${count("rejected")} rejected, ${count(null)} to go.`;
}

const go = (index) => ask(`/photos/${Math.max(0, Math.min(names.length - 1, index))}`);
const edit = (change) => ask(`/photos/${shown.index}`, { revision: shown.revision, ...change });

async function judge(action) {
  await edit({ action });
  if (shown.index < names.length - 1) await go(shown.index + 1);
  else element("message").textContent = "That was the last photo.";
}

const commands = {
  a: () => judge("accepted"),
  r: () => judge("rejected"),
  z: () => ask("/undo", {}),
  arrowleft: () => go(shown.index - 1),
  arrowright: () => go(shown.index + 1),
  h: () => element("photo").classList.toggle("bare"),
};

for (const button of document.querySelectorAll("button")) button.onclick = () => inTurn(commands[button.dataset.key]);

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((found) => found.dataset.key === key);
  // A key that is held down must not accept photos unseen, and Ctrl-R must not reject one.
  if (!control || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) control.click();
});

const inPhoto = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(element("shapes").getScreenCTM().inverse());

element("photo").onpointerdown = (event) => { pressed = event.button === 0 ? inPhoto(event) : null; };
element("photo").onpointerup = (event) => {
  if (!pressed) return;
  const tool = document.querySelector("[name=tool]:checked").value;
  const { x, y } = pressed, end = inPhoto(event), drag = Math.hypot(end.x - x, end.y - y);
  const seen = { revision: shown.revision, shape: Number(event.target.dataset.index) };
  pressed = null;
  if (tool.startsWith("set-")) inTurn(() => edit({ action: tool.slice(4), x, y, radius: drag * shown.matrix[0][0] > 6 ? drag : 0 }));
  else if (seen.shape >= 0) inTurn(() => edit({ ...seen, action: tool === "remove" ? "remove" : "relabel", label: tool }));
};

inTurn(() => go(verdicts.indexOf(null)));
