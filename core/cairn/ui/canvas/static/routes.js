// Gives each edge a course: Graphviz's while that still fits, and else one that goes round the nodes,
// with its label clear of other edges. graph/routing.py does the same for exported pictures.
import {
  between, boundsOf, boxAt, contains, crossing, distance, flattened, lengthOf, overlaps, passesThrough, pointAlong,
} from "./geometry.js";

const ARROW = 9;
const LANES = [20, 36, 52, 90, 8]; // how far a detour keeps from nodes, in order of preference
const NEARBY = 24; // an edge is worked out again when a node this close to it changes
const FURTHEST = 400; // that a detour strays from the box round its ends
const SHARES = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8];
const MOST_TURNS = 120; // that one search tries
const MOST_TESTS = 16_000_000; // of a line against a box, in one pass; after that, edges run direct

export class Router {
  #boxes = new Map();
  #courses = new Map();

  // Sets `course` on each edge. Only edges near what has changed since the last call are worked out.
  route(nodes, edges) {
    const changed = this.#changedBoxes(nodes);
    const [old, bends, fresh] = [this.#courses, bendsOf(edges), []];
    Object.assign(this, { nodes: [...nodes.values()], edges, testsLeft: MOST_TESTS });
    for (const edge of edges) {
      const [from, to, bend] = [nodes.get(edge.source), nodes.get(edge.target), bends.get(edge.id)];
      const given = from.moved || to.moved ? null : edge.route;
      const key = [from, to, edge.label ?? {}].flatMap(({ x, y, w, h }) => [x, y, w, h]).concat(bend, given?.tip).join();
      const last = old.get(edge.id);
      const isBeside = (box) =>
        overlaps(box, last.reach, NEARBY) &&
        (passesThrough(last.line, box, NEARBY) || (edge.label && overlaps(box, boxAt(last.labelAt, edge.label))));
      const isSame = last?.key === key && !changed.some(isBeside);
      edge.course = isSame ? last : given && this.#fits(given, from, to) ? courseOf(given) : null;
      if (!isSame) fresh.push({ edge, from, to, bend, key, length: distance([from.x, from.y], [to.x, to.y]) });
    }
    const drawn = [];
    // Short edges get the inner lanes, and those with labels the outer ones.
    fresh.sort((a, b) => Boolean(a.edge.label) - Boolean(b.edge.label) || a.length - b.length);
    for (const { edge, from, to, bend, key } of fresh) {
      if (!edge.course) drawn.push((edge.course = this.#draw(from, to, bend, edge.label)));
      edge.course.key = key;
    }
    const renewed = new Set(fresh.map(({ edge }) => edge));
    for (const edge of edges) {
      const { course, label } = edge;
      const box = label && course.labelAt && boxAt(course.labelAt, label);
      const isCovered = box && (
        drawn.some((other) => other !== course && overlaps(other.bounds, box) && passesThrough(other.line, box)) ||
        (renewed.has(edge) && this.nodes.some((node) => overlaps(node, box, -2)))
      );
      if (renewed.has(edge) || isCovered) this.#placeText(edge, isCovered ? null : course.labelAt);
    }
    this.#courses = new Map(edges.map((edge) => [edge.id, edge.course]));
  }

  #changedBoxes(nodes) {
    const old = this.#boxes;
    this.#boxes = new Map([...nodes.values()].map(({ id, x, y, w, h }) => [[id, x, y, w, h].join(), { x, y, w, h }]));
    const only = (these, those) => [...these].filter(([key]) => !those.has(key)).map(([, box]) => box);
    return [...only(old, this.#boxes), ...only(this.#boxes, old)];
  }

  // A node can have changed its size, or been put down on the edge.
  #fits({ points, tip }, from, to) {
    const touches = (node, point) => contains(node, boxAt(point), 6) && !contains(node, boxAt(point), -6);
    return touches(from, points[0]) && touches(to, tip) && this.#isClear(flattened(points), from, to, -3);
  }

  #isClear(line, from, to, margin) {
    const near = this.#near(this.nodes, boundsOf(line.map((point) => boxAt(point))), margin);
    return !near.some((node) => isObstacle(node, from, to) && passesThrough(line, node, margin));
  }

  #near(boxes, box, margin) {
    this.testsLeft -= boxes.length;
    return boxes.filter((each) => overlaps(each, box, margin));
  }

  #linesThrough(box, own) {
    const near = this.edges.filter(({ course }) => course && course !== own && overlaps(course.bounds, box));
    this.testsLeft -= this.edges.length + 20 * near.length;
    return near.filter(({ course }) => passesThrough(course.line, box)).length;
  }

  #draw(from, to, bend, label) {
    const plain = courseOf(direct(from, to, bend));
    if (from === to || this.testsLeft < 0 || this.#isClear(plain.line, from, to, 5)) return plain;
    const others = this.#near(this.nodes, boundsOf([from, to]), FURTHEST).filter((node) => isObstacle(node, from, to));
    let best = { course: plain, cost: Infinity };
    for (const lane of LANES) {
      for (const side of [1, -1]) {
        const turns = this.#search([from.x, from.y], [to.x, to.y], others, lane, side);
        if (!turns) break;
        const course = courseOf(rounded(turns, from, to, lane));
        if (!this.#isClear(course.line, from, to, 0)) continue;
        if (this.testsLeft < 0.75 * MOST_TESTS) return course; // there is no time left to be choosy
        const spot = label ? this.#freeSpot(course, label) : { cost: 0 };
        course.labelAt = spot.at;
        const crowding = this.#crowding(course) + 2 * spot.cost;
        const cost = crowding + lengthOf(turns) / distance(turns[0], turns.at(-1));
        if (cost < best.cost) best = { course, cost, crowding };
      }
      if (best.crowding === 0) break;
    }
    return best.course;
  }

  // How much of it runs along other edges, or through their labels. One crossing is free.
  #crowding({ line, bounds }) {
    const probes = SHARES.map((share) => boxAt(pointAlong(line, share), { w: 14, h: 14 }));
    const labels = this.#near(this.#labels(), bounds, 0).filter((box) => passesThrough(line, box));
    return Math.max(0, probes.filter((probe) => this.#linesThrough(probe)).length - 1) + 2 * labels.length;
  }

  #labels(own) {
    return this.edges.filter(({ label, course }) => label && course?.labelAt && course !== own).map((e) => boxAt(e.course.labelAt, e.label));
  }

  // A* from corner to corner, looking only at the boxes that get in the way. It leans to one side.
  #search(start, goal, nodes, lane, side) {
    const sideOf = ([x, y]) => Math.sign((x - start[0]) * (goal[1] - start[1]) - (y - start[1]) * (goal[0] - start[0]));
    const holdsAnEnd = (node, margin) => [start, goal].some((end) => contains(node, boxAt(end), margin));
    const boxes = nodes.filter((node) => !holdsAnEnd(node, 2)).map((node) => {
      const margin = holdsAnEnd(node, lane) ? 2 : lane - 5;
      return { x: node.x, y: node.y, w: node.w + 2 * margin, h: node.h + 2 * margin };
    });
    const blocker = (a, b) => {
      this.testsLeft -= boxes.length;
      let [first, nearest] = [null, Infinity];
      const span = boundsOf([boxAt(a), boxAt(b)]);
      for (const box of boxes) {
        if (!overlaps(box, span)) continue;
        const enter = crossing(a, b, box)?.[0];
        if (enter < nearest) [first, nearest] = [box, enter];
      }
      return first;
    };
    const [open, done] = [[{ turns: [start], length: 0, guess: 0 }], new Set()];
    while (open.length && done.size < MOST_TURNS && this.testsLeft > 0) {
      const { turns, length } = open.sort((a, b) => b.guess - a.guess).pop();
      const here = turns.at(-1);
      if (here === goal) return taut(turns, blocker);
      if (done.has(here.join())) continue;
      done.add(here.join());
      const [targets, met] = [[goal], new Set()];
      for (const target of targets) {
        const box = blocker(here, target);
        const longer = length + distance(here, target) + (sideOf(target) === -side ? 120 : 0);
        if (!box) open.push({ turns: [...turns, target], length: longer, guess: longer + 1.3 * distance(target, goal) });
        else if (!met.has(box)) met.add(box), targets.push(...cornersOf(box, 5).filter((at) => !done.has(at.join())));
      }
    }
    return null;
  }

  #placeText(edge, given) {
    const { course, label } = edge;
    course.labelAt = (label && (given ?? this.#freeSpot(course, label).at)) ?? course.middle;
    const box = boxAt(course.labelAt, label || undefined);
    const hidesMiddle = label && contains(box, boxAt(course.middle), 0);
    course.badgeAt = hidesMiddle ? pointAlong(course.line, 0.15) : course.middle;
    course.reach = boundsOf([course.bounds, box]);
  }

  // On the line or beside it, as near to its middle as is free.
  #freeSpot(course, label) {
    const labels = this.#labels(course);
    let best = { at: course.middle, cost: 99 };
    for (const share of SHARES) {
      const [a, b] = [pointAlong(course.line, share), pointAlong(course.line, share + 0.01)];
      const [nx, ny] = [a[1] - b[1], b[0] - a[0]].map((part) => part / (distance(a, b) || 1));
      const aside = (Math.abs(nx) * label.w + Math.abs(ny) * label.h) / 2 + 4;
      for (const side of [0, aside, -aside]) {
        if (!best.cost || this.testsLeft < 0) return best;
        const at = [a[0] + nx * side, a[1] + ny * side];
        const box = boxAt(at, { w: label.w + 6, h: label.h + 4 });
        const cost = 4 * this.#near(this.nodes, box, 0).length + 2 * this.#near(labels, box, 0).length + this.#linesThrough(box, course);
        if (cost < best.cost) best = { at, cost };
      }
    }
    return best;
  }
}

// There is no way round a node that lies on one of the edge's own.
function isObstacle(node, from, to) {
  return !overlaps(node, from) && !overlaps(node, to);
}

function courseOf({ points, tip, at }) {
  const path = new Path2D();
  path.moveTo(...points[0]);
  for (let i = 1; i + 2 < points.length; i += 3) path.bezierCurveTo(...points.slice(i, i + 3).flat());
  const line = [...flattened(points), tip];
  const bounds = boundsOf(line.map((point) => boxAt(point)));
  return { path, line, bounds, end: points.at(-1), tip, middle: pointAlong(line, 0.5), labelAt: at };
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
  const [start, tip] = [from, to].map((box) => leaving([[box.x, box.y], control], box)[0]);
  const end = towards(tip, control, ARROW);
  return { points: [start, between(start, control, 2 / 3), between(end, control, 2 / 3), end], tip };
}

function rounded(turns, from, to, lane) {
  const line = leaving(leaving(turns, from).reverse(), to).reverse();
  const tip = line.pop();
  line.push(towards(tip, line.at(-1), ARROW));
  const points = [line[0]];
  const straightTo = (point) => points.push(...[1 / 3, 2 / 3, 1].map((share) => between(points.at(-1), point, share)));
  for (let i = 1; i + 1 < line.length; i++) {
    const [before, after] = [line[i - 1], line[i + 1]].map((next) => towards(line[i], next, Math.min(1.4 * lane, distance(line[i], next) / 2)));
    straightTo(before);
    points.push(between(before, line[i], 2 / 3), between(after, line[i], 2 / 3), after);
  }
  straightTo(line.at(-1));
  return { points, tip };
}

// The line from where it last leaves the box.
function leaving(line, box) {
  const last = Math.max(0, line.findLastIndex((point, i) => i + 1 < line.length && crossing(point, line[i + 1], box)));
  const [a, b] = line.slice(last);
  return [between(a, b, crossing(a, b, box)?.[1] ?? 0), ...line.slice(last + 1)];
}

function taut(turns, blocker) {
  const kept = [turns[0]];
  for (let i = 0; i + 1 < turns.length; kept.push(turns[i])) {
    i = Math.max(i + 1, turns.findLastIndex((turn, j) => j > i && !blocker(turns[i], turn)));
  }
  return kept;
}

function towards(a, b, length) {
  return between(a, b, length / (distance(a, b) || 1));
}

function cornersOf({ x, y, w, h }, margin) {
  return [1, -1].flatMap((across) => [-1, 1].map((down) => [x + across * (w / 2 + margin), y + down * (h / 2 + margin)]));
}

// How far each edge curves, so that edges between the same two nodes stay apart.
function bendsOf(edges) {
  const pairs = Map.groupBy(edges, (edge) => JSON.stringify([edge.source, edge.target].sort()));
  const result = new Map();
  for (const group of pairs.values()) {
    group.forEach((edge, i) => {
      const offset = (edge.source === edge.target ? i : i - (group.length - 1) / 2) * 56;
      // An offer always arches, so that there is room for its badge between close nodes.
      result.set(edge.id, edge.offer ? 90 : edge.arched ? 130 : edge.source <= edge.target ? offset : -offset);
    });
  }
  return result;
}
