// Folds groups into cards, and frames those that are open. Folding changes no stored position.
import { boundsOf, boxAt, contains, overlaps } from "./geometry.js";

const PADDING = 12;
export const TITLE_HEIGHT = 24;
const ROOM = 44; // that is kept round whatever stays in view

// As `group_id` in graph/groups.py spells it.
export function groupId(name) {
  return JSON.stringify(["group", name]);
}

export function membersByGroup(nodes) {
  return Map.groupBy([...nodes].filter((node) => node.group), (node) => node.group);
}

// The nodes and edges to draw. A node's `stands` lists the scene's nodes that it stands for, each
// with what must be added to its drawn position to give that node's stored one.
export function fold(scene, folded, isBig) {
  const groups = membersByGroup(scene.nodes);
  const closed = [...groups].filter(([name]) => folded.has(name));
  const cards = closed.map(([name, members]) => cardOf(name, members, scene));
  const nodes = [...scene.nodes.filter((node) => !folded.has(node.group)).map((node) => ({ ...node })), ...cards];
  const isOverview = Boolean(isBig && scene.overview && cards.length && cards.length === groups.size);
  const place = isOverview ? inOverview(scene.overview) : closedUp(nodes, cards);
  const shownAs = new Map();
  for (const node of nodes) {
    const members = node.members ?? [{ ...node }];
    [node.x, node.y] = place(node);
    node.stands = members.map(({ id, x, y }) => ({ id, dx: x - node.x, dy: y - node.y }));
    for (const { id } of members) shownAs.set(id, node);
  }
  const routes = isOverview && new Map(scene.overview.routes);
  const bundles = Map.groupBy(
    scene.edges.filter(({ source, target }) => shownAs.has(source) && shownAs.has(target)),
    (edge) => {
      const [from, to] = [shownAs.get(edge.source), shownAs.get(edge.target)];
      if (!from.members && !to.members) return edge.id;
      return from === to ? null : JSON.stringify([from.id, to.id, Boolean(edge.rule), Boolean(edge.offer) && edge.id]);
    },
  );
  bundles.delete(null);
  const edges = [...bundles].map(([id, bundle]) => {
    const [from, to] = [shownAs.get(bundle[0].source), shownAs.get(bundle[0].target)];
    const route = routes ? bundle.map((edge) => routes.get(edge.id)).find(Boolean) : carried(bundle[0].route, from, to);
    const several = bundle.length > 1 && { id, isBundle: true, name: `${bundle.length} edges`, rule: bundle[0].rule, ...markOf(bundle, scene.tones.plain) };
    return { ...(several || bundle[0]), ends: [bundle[0].source, bundle[0].target], source: from.id, target: to.id, route };
  });
  return { nodes, edges, isOverview };
}

// One box round each open group or, if that would take in other nodes, one round each member.
export function framesOf(nodes, edges) {
  const groups = membersByGroup(nodes.values());
  const inner = groups.size ? Map.groupBy(edges, ({ source, target }) => nodes.get(source).group === nodes.get(target).group && nodes.get(source).group) : null;
  return [...groups].map(([name, members]) => {
    const others = [...nodes.values()].filter((node) => node.group !== name);
    const tries = [[...members, ...(inner.get(name) ?? []).map((edge) => edge.course.reach)], members];
    const whole = tries.map((boxes) => titled(boundsOf(boxes))).find((box) => !others.some((node) => contains(box, node)));
    const boxes = whole ? [whole] : [titled(entryOf(members)), ...members.filter((node) => node !== entryOf(members)).map(padded)];
    const [{ x, y, w, h }] = boxes;
    const title = { x, y: y - h / 2 + TITLE_HEIGHT / 2, w, h: TITLE_HEIGHT };
    return { id: groupId(name), name, isGroup: true, ...title, boxes, members };
  });
}

// The topmost, where its steps begin.
export function entryOf(members) {
  return members.reduce((top, node) => (node.y < top.y ? node : top));
}

// The button that folds or unfolds it.
export function toggleOf({ x, y, w, h }) {
  return { x: x - w / 2 + 15, y: y - h / 2 + Math.min(h / 2, 17), w: 26, h: 24 };
}

function padded({ x, y, w, h }) {
  return { x, y, w: w + 2 * PADDING, h: h + 2 * PADDING };
}

function titled(box) {
  const { x, y, w, h } = padded(box);
  return { x, y: y - (TITLE_HEIGHT - 4) / 2, w, h: h + TITLE_HEIGHT - 4 };
}

function cardOf(name, members, { cards, tones }) {
  const size = cards.find((card) => card.name === name) ?? { lines: [name], w: 170, h: 55 };
  const { x, y } = entryOf(members);
  const hint = `${members.slice(0, 12).map((node) => node.name).join("\n")}${members.length > 12 ? "\n…" : ""}`;
  const signs = [...new Set(members.flatMap((node) => node.signs ?? []))].filter((sign) => sign !== "Done by the user");
  const plain = members.some((node) => node.tone === tones.step) ? tones.step : tones.plain;
  const mark = markOf(members, plain, [tones.step, tones.decision, tones.plain]);
  return { id: groupId(name), name, isGroup: true, members, shape: "card", ...size, x, y, hint, signs, ...mark };
}

// What is marked inside shows on the outside: the commonest tone, and a count of each sign.
function markOf(elements, plain, usual = [plain]) {
  const tones = [...Map.groupBy(elements.filter(({ tone }) => !usual.includes(tone)), ({ tone }) => tone)];
  const signs = [...Map.groupBy(elements.filter(({ badge }) => /^[^\d]/.test(badge ?? "")), ({ badge }) => badge.split(" ")[0])];
  return {
    tone: tones.sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? plain,
    badge: signs.slice(0, 3).map(([sign, all]) => (sign.length > 1 ? sign : sign + all.length)).join(" "),
    faded: elements.every(({ faded }) => faded),
    width: Math.max(...elements.map(({ width }) => width ?? 0)) || undefined,
  };
}

// Graphviz has laid the folded graph out. What it has not heard of yet is shown where it was drawn.
function inOverview(overview) {
  const centres = new Map(overview.centres);
  const { x, y, h } = boundsOf([...centres.values()].map((point) => boxAt(point)));
  return (node) => centres.get(node.id) ?? node.drawnAt ?? [Math.round(x), Math.round(y + h / 2 + 100)];
}

// Cuts out the rows and columns that only folded groups filled. All else keeps its arrangement.
function closedUp(nodes, cards) {
  if (!cards.length) return ({ x, y }) => [x, y];
  const loose = nodes.filter((node) => !node.group && !node.members);
  const kept = [...loose, ...[...membersByGroup(nodes).values()].map((members) => titled(boundsOf(members)))];
  for (const card of cards) {
    while (kept.some((box) => overlaps(box, card, 8))) card.x += 20;
    kept.push(card);
  }
  const freed = cards.map((card) => boundsOf(card.members));
  const [across, down] = [["x", "w"], ["y", "h"]].map(([axis, size]) => {
    const span = (room) => (box) => [box[axis] - box[size] / 2 - room, box[axis] + box[size] / 2 + room];
    const [stay, go] = [kept.map(span(ROOM)), freed.map(span(ROOM))];
    const stops = [...stay, ...go].flat().sort((a, b) => a - b);
    const covers = (spans, at) => spans.some(([from, to]) => from < at && at < to);
    const cuts = stops.slice(1).map((to, i) => [stops[i], to]).filter(([from, to]) => covers(go, (from + to) / 2) && !covers(stay, (from + to) / 2));
    return (at) => at - Math.round(cuts.reduce((sum, [from, to]) => sum + (to <= at ? to - from : 0), 0));
  });
  return ({ x, y }) => [across(x), down(y)];
}

// Graphviz's route still holds if both ends have moved as one.
function carried(route, from, to) {
  const [[{ dx, dy }], [other]] = [from.stands, to.stands];
  if (!route || from.members || to.members || dx !== other.dx || dy !== other.dy) return null;
  const move = (point) => point && [point[0] - dx, point[1] - dy];
  return dx || dy ? { points: route.points.map(move), tip: move(route.tip), at: move(route.at) } : route;
}
