for (const slider of document.querySelectorAll(".slider")) {
  slider.addEventListener("input", ({ target }) => slider.style.setProperty("--cut", `${target.value}%`));
}
