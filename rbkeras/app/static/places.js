// The address of each screen.

export const toPhoto = (name) => `#/photo/${encodeURIComponent(name)}`;

export const toExam = (key) => `#/exam/${encodeURIComponent(key)}`;

export const toChild = (name) => `#/child/${encodeURIComponent(name)}`;

export function currentPlace() {
  const [, screen = "", ...rest] = location.hash.split("/");
  return { screen, name: decodeURIComponent(rest.join("/")) };
}
