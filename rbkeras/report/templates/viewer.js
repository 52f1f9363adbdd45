const dialog = document.querySelector("dialog");
const stage = dialog.querySelector(".stage");
let zoom = 1, x = 0, y = 0;

document.addEventListener("change", ({ target }) => {
  const layer = target.dataset.layer;
  if (!layer) return;
  document.body.classList.toggle(`hide-${layer}`, !target.checked);
  for (const twin of document.querySelectorAll(`[data-layer="${layer}"]`)) twin.checked = target.checked;
});

function place() {
  x = Math.min(0, Math.max(x, stage.clientWidth * (1 - zoom)));
  y = Math.min(0, Math.max(y, stage.clientHeight * (1 - zoom)));
  stage.firstChild.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
}

function zoomAt(factor, left, top) {
  const next = Math.min(8, Math.max(1, zoom * factor));
  x = left - (left - x) * next / zoom;
  y = top - (top - y) * next / zoom;
  zoom = next;
  place();
}

document.addEventListener("click", ({ target }) => {
  if (target === dialog) return dialog.close();
  const picture = target.closest(".zoomable");
  if (!picture) return;
  stage.replaceChildren(picture.cloneNode(true));
  stage.firstChild.classList.remove("zoomable");
  stage.firstChild.draggable = false;
  zoom = 1;
  dialog.showModal();
  place();
});

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const box = stage.getBoundingClientRect();
  zoomAt(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
}, { passive: false });

stage.addEventListener("pointermove", (event) => {
  if (!event.buttons) return;
  x += event.movementX;
  y += event.movementY;
  place();
});

dialog.addEventListener("keydown", ({ key }) => {
  const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[key];
  if (factor) zoomAt(factor, stage.clientWidth / 2, stage.clientHeight / 2);
});
