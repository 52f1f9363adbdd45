// Points are [x, y].

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const pathOf = (line, closed = true) => `M${line.map((point) => point.join(" ")).join("L")}${closed ? "Z" : ""}`;

export const centreOf = (line) => [0, 1].map((axis) => line.reduce((sum, point) => sum + point[axis], 0) / line.length);

export function areaOf(line) {
  const twice = line.reduce((sum, [x, y], place) => sum + x * line.at(place - 1)[1] - y * line.at(place - 1)[0], 0);
  return Math.abs(twice) / 2;
}

/** The same outline with a point at least every `step`. */
export function densified(line, step) {
  return line.flatMap((end, place) => {
    const start = line.at(place - 1);
    const parts = Math.max(1, Math.ceil(distance(start, end) / step));
    return Array.from({ length: parts }, (_, part) =>
      start.map((from, axis) => from + ((end[axis] - from) * (part + 1)) / parts),
    );
  });
}

export const nearestIn = (line, point) =>
  line.reduce((best, each, place) => (distance(each, point) < distance(line[best], point) ? place : best), 0);

/** An evenly spaced outline with one point moved. Its neighbours follow, the less the farther they are. */
export function pulled(line, held, [dx, dy], reach) {
  return line.map(([x, y], place) => {
    const apart = Math.min(Math.abs(place - held), line.length - Math.abs(place - held));
    const share = apart < reach ? (1 + Math.cos((Math.PI * apart) / reach)) / 2 : 0;
    return [x + dx * share, y + dy * share];
  });
}
