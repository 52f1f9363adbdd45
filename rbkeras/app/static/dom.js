// Describing elements, and bringing the page up to date with a description. Text only ever becomes text nodes.

const SVG = "http://www.w3.org/2000/svg";
const described = new WeakMap();

/** `selector` is a tag with any classes, as in "button.primary". False and null children are left out. */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children };
}

/** Elements that stay are kept, and so are the focus and what is being typed. A `key` ties one to its thing. */
export function render(parent, ...content) {
  const wanted = content.flat(Number.POSITIVE_INFINITY).filter((each) => each || each === 0);
  const spare = [...parent.childNodes];
  const nodes = wanted.map((each) => {
    const place = spare.findIndex((node) => fits(node, each));
    return update(place < 0 ? create(each, parent) : spare.splice(place, 1)[0], each);
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function fits(node, wanted) {
  const old = described.get(node);
  if (!wanted.tag) return node.nodeType === Node.TEXT_NODE;
  return old?.tag === wanted.tag && old.props.key === wanted.props.key && old.props.name === wanted.props.name;
}

function create(wanted, parent) {
  if (!wanted.tag) return document.createTextNode("");
  const isSvg = wanted.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, wanted.tag) : document.createElement(wanted.tag);
}

function update(node, wanted) {
  if (!wanted.tag) {
    if (node.data !== String(wanted)) node.data = wanted;
    return node;
  }
  const old = described.get(node)?.props ?? {};
  const { key: _key, value, ...props } = wanted.props;
  for (const name of new Set([...Object.keys(old), ...Object.keys(props)])) {
    if (name === "key" || name === "value" || old[name] === props[name]) continue;
    // A handler that happens to return false would cancel its event, and swallow a key.
    if (name.startsWith("on")) node[name] = (event) => void props[name]?.(event);
    else if (props[name] === false || props[name] == null) node.removeAttribute(name);
    else node.setAttribute(name, props[name] === true ? "" : props[name]);
  }
  render(node, wanted.children);
  const isBeingTyped = document.activeElement === node && node.value !== String(old.value ?? "");
  if (value !== old.value && !isBeingTyped) node.value = value ?? "";
  described.set(node, wanted);
  return node;
}

/** A name in a right-to-left script must not swap places with the words beside it. */
export const own = (text) => h("bdi", {}, text);

export const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const fileName = (path) => path.split("/").pop();
