// The course of an edge: the one that Graphviz gave it, or a direct one once a node has moved.
const ARROW = 9;
const DETOURS = [0, 70, -70, 140, -140, 220, -220, 320, -320];
const SAMPLES = Array.from({ length: 19 }, (_, i) => (i + 1) / 20);
const COURSES = new WeakMap(); // by route, which lasts as long as its edge is unchanged

export function courseOf(edge, from, to, bend, obstacles) {
  if (!edge.route || from.moved || to.moved) return along(edge, clearest(from, to, bend, obstacles));
  if (!COURSES.has(edge.route)) COURSES.set(edge.route, along(edge, edge.route));
  return COURSES.get(edge.route);
}

function along(edge, { points, tip, at }) {
  const path = new Path2D();
  path.moveTo(...points[0]);
  for (let i = 1; i + 2 < points.length; i += 3) path.bezierCurveTo(...points.slice(i, i + 3).flat());
  const middle = pointAlong(points, 0.5);
  // A label without a place of its own takes the middle, and the badge makes way.
  const badgeAt = edge.label && !at ? pointAlong(points, 0.15) : middle;
  const bounds = boundsOf(points.map(([x, y]) => ({ x, y, w: 0, h: 0 })));
  return { path, bounds, end: points.at(-1), tip, middle, badgeAt, labelAt: at ?? middle };
}

// The least curved course that passes behind no node, if there is one.
function clearest(from, to, bend, obstacles) {
  const others = obstacles.filter((node) => node !== from && node !== to);
  const isClear = ({ points }) =>
    SAMPLES.map((share) => pointAlong(points, share)).every(([x, y]) => !others.some((node) => contains(node, { x, y }, 6)));
  for (const detour of DETOURS) {
    const course = direct(from, to, bend + detour * (Math.sign(bend) || 1));
    if (isClear(course)) return course;
  }
  return direct(from, to, bend);
}

function direct(from, to, bend) {
  if (from === to) {
    const [x, y, reach] = [from.x + from.w / 2, from.y, 44 + Math.abs(bend)];
    return { points: [[x, y - 8], [x + reach, y - 26], [x + reach, y + 26], [x + ARROW, y + 10]], tip: [x, y + 7] };
  }
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const control = [
    (from.x + to.x) / 2 + ((from.y - to.y) / length) * bend,
    (from.y + to.y) / 2 + ((to.x - from.x) / length) * bend,
  ];
  const [start, tip] = [borderPoint(from, control), borderPoint(to, control)];
  const end = between(tip, control, ARROW / (Math.hypot(control[0] - tip[0], control[1] - tip[1]) || 1));
  return { points: [start, between(start, control, 2 / 3), between(end, control, 2 / 3), end], tip };
}

function borderPoint(box, [x, y]) {
  const share = Math.min(box.w / 2 / Math.abs(x - box.x), box.h / 2 / Math.abs(y - box.y), 1);
  return between([box.x, box.y], [x, y], share);
}

function between(a, b, share) {
  return [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
}

function pointAlong(points, share) {
  const position = ((points.length - 1) / 3) * share;
  const first = Math.floor(position) * 3;
  let hull = points.slice(first, first + 4);
  while (hull.length > 1) hull = hull.slice(1).map((point, i) => between(hull[i], point, position % 1));
  return hull[0];
}

// How far each edge curves, so that edges between the same two nodes stay apart.
export function bends(edges) {
  const pairs = Map.groupBy(edges, (edge) => JSON.stringify([edge.source, edge.target].sort()));
  const result = new Map();
  for (const group of pairs.values()) {
    group.forEach((edge, i) => {
      const offset = (i - (group.length - 1) / 2) * 56;
      // An offer always arches, so that there is room for its badge between close nodes.
      result.set(edge.id, edge.offer ? 90 : edge.arched ? 130 : edge.source <= edge.target ? offset : -offset);
    });
  }
  return result;
}

export function boundsOf(boxes) {
  const [left, right] = [Math.min(...boxes.map((b) => b.x - b.w / 2)), Math.max(...boxes.map((b) => b.x + b.w / 2))];
  const [top, bottom] = [Math.min(...boxes.map((b) => b.y - b.h / 2)), Math.max(...boxes.map((b) => b.y + b.h / 2))];
  return { x: (left + right) / 2, y: (top + bottom) / 2, w: right - left, h: bottom - top };
}

export function overlaps(a, b, margin) {
  return contains({ ...a, w: a.w + b.w, h: a.h + b.h }, b, margin);
}

export function contains(box, { x, y }, margin = 0) {
  return Math.abs(x - box.x) <= box.w / 2 + margin && Math.abs(y - box.y) <= box.h / 2 + margin;
}
