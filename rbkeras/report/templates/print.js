// Printing one eye alone: the others are hidden from the printer until it is done.
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".print-eye")) return;
  target.closest(".eye").classList.add("chosen");
  document.body.classList.add("one-eye");
  window.print();
});

window.addEventListener("afterprint", () => {
  document.body.classList.remove("one-eye");
  for (const eye of document.querySelectorAll(".chosen")) eye.classList.remove("chosen");
});
