// Draws nodes and edges. The font sizes and line height are those of graph/labels.py.
import { toggleOf } from "./groups.js";

const FAMILY = 'Arial, "Liberation Sans", Helvetica, sans-serif';
const [NODE_FONT, EDGE_FONT, LINE_HEIGHT] = [15, 13, 1.25];
const SIGN_WIDTH = 17;
const FADED = 0.3;
const OVERHANG = 13; // how far a badge may reach towards the next node

export function paintNode(ctx, node, theme, selected) {
  const outline = outlineOf(node);
  ctx.save();
  if (node.isGroup) stroke(ctx, outlineOf({ ...node, x: node.x + 4, y: node.y + 4 }), `${node.tone}88`, 1.5);
  if (selected) stroke(ctx, outline, `${theme.active}66`, 9);
  ctx.fillStyle = theme.background;
  ctx.fill(outline);
  ctx.globalAlpha = node.faded ? FADED : 1;
  ctx.fillStyle = `${node.tone}26`;
  ctx.fill(outline);
  stroke(ctx, outline, selected ? theme.active : node.tone, node.width ?? 1.5, node.dashed ? [6, 4] : []);
  if (node.isGroup) paintCardText(ctx, node, theme);
  else paintLines(ctx, node.lines, [node.x, node.y], NODE_FONT, node.w - 14, theme.text);
  paintSigns(ctx, node, [node.x - node.w / 2 + (node.isGroup ? 34 : 12), node.y - node.h / 2], theme);
  if (node.badge) paintBadge(ctx, node, [node.x + node.w / 2 - 6, node.y - node.h / 2], theme, OVERHANG);
  ctx.restore();
}

export function paintFrame(ctx, { boxes }, theme, selected) {
  const outline = new Path2D();
  for (const { x, y, w, h } of boxes) outline.roundRect(x - w / 2, y - h / 2, w, h, 8);
  ctx.save();
  ctx.fillStyle = `${selected ? theme.active : theme.plain}14`;
  ctx.fill(outline);
  stroke(ctx, outline, selected ? theme.active : `${theme.plain}77`, selected ? 2.5 : 1);
  ctx.restore();
}

export function paintFrameTitle(ctx, frame, theme) {
  const toggle = toggleOf(frame);
  ctx.save();
  paintToggle(ctx, toggle, "−", theme);
  Object.assign(ctx, { font: `bold ${EDGE_FONT}px ${FAMILY}`, textAlign: "left", fillStyle: theme.text });
  let name = frame.name.slice(0, 120);
  while (name.length > 2 && ctx.measureText(name).width > frame.w - 32) name = `${name.slice(0, -2)}…`;
  Object.assign(ctx, { strokeStyle: theme.background, lineWidth: 4, lineJoin: "round" }); // an arrow may pass behind it
  ctx.strokeText(name, toggle.x + 13, toggle.y + 1);
  ctx.fillText(name, toggle.x + 13, toggle.y + 1);
  ctx.restore();
}

export function paintEdge(ctx, edge, theme, selected) {
  const { path, end, tip } = edge.course;
  const [colour, width] = [selected ? theme.active : edge.tone, edge.width ?? 1.3];
  ctx.save();
  if (selected) stroke(ctx, path, `${theme.active}55`, width + 6);
  ctx.globalAlpha = edge.faded ? FADED : 1;
  stroke(ctx, path, colour, width, edge.dashed ? [7, 5] : edge.rule ? [2, 4] : []);
  ctx.translate(...tip);
  ctx.rotate(Math.atan2(tip[1] - end[1], tip[0] - end[0]));
  const half = 3.5 + width / 2;
  ctx.fillStyle = colour;
  ctx.fill(new Path2D(`M0 0L-10 ${half}V${-half}Z`));
  ctx.restore();
}

// After all lines, so that none crosses a label.
export function paintEdgeText(ctx, edge, theme) {
  const { labelAt, badgeAt } = edge.course;
  ctx.save();
  if (edge.label) {
    const { lines, w, h } = edge.label;
    ctx.globalAlpha = 0.88;
    ctx.fillStyle = theme.background;
    ctx.fillRect(labelAt[0] - w / 2 - 1, labelAt[1] - h / 2, w + 2, h);
    ctx.globalAlpha = edge.faded ? FADED : 1;
    paintLines(ctx, lines, labelAt, EDGE_FONT, w + 6, theme.text);
  }
  if (edge.badge) paintBadge(ctx, edge, badgeAt, theme);
  paintSigns(ctx, edge, [badgeAt[0] - (edge.badge ? 12 + 4 * edge.badge.length : 0), badgeAt[1]], theme);
  ctx.restore();
}

export function stroke(ctx, path, colour, width, dashes = []) {
  ctx.strokeStyle = colour;
  ctx.lineWidth = width;
  ctx.setLineDash(dashes);
  ctx.stroke(path);
}

function outlineOf({ x, y, w, h, shape }) {
  const [left, top] = [x - w / 2, y - h / 2];
  if (shape === "hexagon") return new Path2D(`M${left} ${y}l12 ${-h / 2}h${w - 24}l12 ${h / 2}l-12 ${h / 2}h${24 - w}Z`);
  const outline = new Path2D();
  outline.roundRect(left, top, w, h, shape === "pill" ? 18 : 5);
  return outline;
}

function paintCardText(ctx, card, theme) {
  const { x, y, w, h, lines, members } = card;
  paintToggle(ctx, toggleOf(card), "+", theme);
  paintLines(ctx, lines, [x + 11, y - 10], NODE_FONT, w - 38, theme.text);
  ctx.globalAlpha *= 0.75;
  paintLines(ctx, [`${members.length} node${members.length > 1 ? "s" : ""}`], [x + 11, y + h / 2 - 15], EDGE_FONT, w, theme.text);
}

function paintSigns(ctx, { signs }, [x, y], theme) {
  for (const [i, name] of (signs ?? []).entries()) {
    const path = new Path2D();
    path.addPath(new Path2D(theme.signPaths[name]), { e: x + i * SIGN_WIDTH, f: y });
    stroke(ctx, path, theme.background, 3);
    ctx.fillStyle = name === "High risk" ? theme.bad : theme.text;
    ctx.fill(path);
  }
}

function paintToggle(ctx, { x, y }, sign, theme) {
  const square = new Path2D();
  square.roundRect(x - 7.5, y - 7.5, 15, 15, 3);
  ctx.fillStyle = theme.background;
  ctx.fill(square);
  stroke(ctx, square, theme.plain, 1.2);
  paintLines(ctx, [sign], [x, y], NODE_FONT, 15, theme.text);
}

function paintBadge(ctx, { badge, tone }, [centre, y], theme, reach = Infinity) {
  ctx.font = `12px ${FAMILY}`;
  const width = Math.max(17, ctx.measureText(badge).width + 9);
  const x = centre - Math.max(0, width / 2 - reach);
  const pill = new Path2D();
  pill.roundRect(x - width / 2, y - 8.5, width, 17, 9);
  ctx.fillStyle = theme.background;
  ctx.fill(pill);
  stroke(ctx, pill, tone, 1.5);
  paintLines(ctx, [badge], [x, y], badge.length > 1 ? 12 : 15, width, theme.text);
}

function paintLines(ctx, lines, [x, y], size, widest, colour) {
  Object.assign(ctx, { font: `${size}px ${FAMILY}`, fillStyle: colour, textAlign: "center", textBaseline: "middle" });
  lines.forEach((line, i) => ctx.fillText(line, x, y + 1 + (i - (lines.length - 1) / 2) * size * LINE_HEIGHT, widest));
}
