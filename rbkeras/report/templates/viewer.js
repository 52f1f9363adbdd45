// The enlarged photo. It zooms by its viewBox, so lines stay as thin as they were.
const dialog = document.querySelector("dialog");
const stage = dialog.querySelector(".stage");
const MAX_ZOOM = 8;
let photos = [],
  index = 0,
  whole,
  zoom = 1,
  left = 0,
  upper = 0;

document.addEventListener("change", ({ target }) => {
  const layer = target.dataset.layer;
  if (!layer) return;
  document.body.classList.toggle(`hide-${layer}`, !target.checked);
  for (const twin of document.querySelectorAll(`[data-layer="${layer}"]`)) twin.checked = target.checked;
});

// Moves by shares of what is in view.
function pan(across, down) {
  const width = whole.width / zoom,
    height = whole.height / zoom;
  left = Math.max(0, Math.min(whole.width - width, left + across * width));
  upper = Math.max(0, Math.min(whole.height - height, upper + down * height));
  stage.firstChild.setAttribute("viewBox", `${left} ${upper} ${width} ${height}`);
  stage.firstChild.style.setProperty("--zoom", zoom);
}

// Keeps one place still, given as shares of what is in view.
function zoomAt(factor, across = 0.5, down = 0.5) {
  const next = Math.min(MAX_ZOOM, Math.max(1, zoom * factor)),
    step = next / zoom - 1;
  zoom = next;
  pan(across * step, down * step);
}

function show(wanted) {
  index = (wanted + photos.length) % photos.length;
  const photo = photos[index],
    copy = photo.cloneNode(true);
  copy.classList.remove("zoomable");
  copy.removeAttribute("tabindex");
  stage.replaceChildren(copy);
  const eye = photo.closest(".eye")?.querySelector("h2 bdi").textContent;
  const name = [eye, photo.getAttribute("aria-label")].filter(Boolean).join(": ");
  dialog.querySelector(".named").textContent = `${name} (${index + 1} of ${photos.length})`;
  whole = photo.viewBox.baseVal;
  zoom = 1;
  pan(0, 0);
}

function openViewer(photo) {
  photos = [...(photo.closest(".eye, .others") ?? photo.parentElement).querySelectorAll(".zoomable")];
  dialog.classList.remove("bare");
  show(photos.indexOf(photo));
  dialog.showModal();
}

const actions = {
  previous: () => show(index - 1),
  next: () => show(index + 1),
  in: () => zoomAt(1.4),
  out: () => zoomAt(1 / 1.4),
  bare: () => dialog.classList.toggle("bare"),
  close: () => dialog.close(),
};

const keys = {
  "+": actions.in,
  "=": actions.in,
  "-": actions.out,
  b: actions.bare,
  p: actions.previous,
  n: actions.next,
  pageup: actions.previous,
  pagedown: actions.next,
  arrowleft: () => (zoom > 1 ? pan(-0.15, 0) : actions.previous()),
  arrowright: () => (zoom > 1 ? pan(0.15, 0) : actions.next()),
  arrowup: () => pan(0, -0.15),
  arrowdown: () => pan(0, 0.15),
};

document.addEventListener("click", ({ target }) => {
  if (target === dialog) dialog.close();
  else if (target.dataset.action) actions[target.dataset.action]();
  else if (target.closest(".zoomable")) openViewer(target.closest(".zoomable"));
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (dialog.open && keys[key]) keys[key]();
  else if (key === "enter" && event.target.matches(".zoomable")) openViewer(event.target);
  else return;
  event.preventDefault();
});

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const box = stage.getBoundingClientRect();
    zoomAt(
      Math.exp(-event.deltaY / 400),
      (event.clientX - box.left) / box.width,
      (event.clientY - box.top) / box.height,
    );
  },
  { passive: false },
);

// Captured, so that a drag which ends outside the photo is no click on the backdrop.
stage.addEventListener("pointerdown", (event) => stage.setPointerCapture(event.pointerId));
stage.addEventListener("pointermove", (event) => {
  if (event.buttons) pan(-event.movementX / stage.clientWidth, -event.movementY / stage.clientHeight);
});
