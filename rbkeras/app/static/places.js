// The address of each screen.

export const toPhoto = (name) => `#/photo/${encodeURIComponent(name)}`;

export const toExam = (key) => `#/exam/${encodeURIComponent(key)}`;

export function currentPlace() {
  const [, screen = "", ...rest] = location.hash.split("/");
  return { screen, name: decodeURIComponent(rest.join("/")) };
}
