// Which part of the drawing is in view, and a small map of the whole while some of it is not.
import { make } from "./dom.js";
import { boundsOf, overlaps } from "./geometry.js";

export const LEGIBLE_SCALE = 0.55;
const READING_SCALE = 0.8;
const SMALLEST_WHOLE = 0.3; // a graph that needs a smaller scale opens on a part of it
const MARGIN = 30;
const MAP_SIZE = 130;

export class Viewport {
  constructor(canvas, onMove) {
    Object.assign(this, { canvas, onMove, network: canvas.network, stage: canvas.stage });
    this.map = make("canvas", this.stage, { className: "cairn-map", title: "The whole graph. Click to go there.", hidden: true });
    this.map.onpointerdown = this.map.onpointermove = (event) => {
      if (!event.buttons) return;
      const { x, y, w, h } = this.whole;
      this.look({ x: x + (event.offsetX / this.map.clientWidth - 0.5) * w, y: y + (event.offsetY / this.map.clientHeight - 0.5) * h });
    };
    this.network.on("afterDrawing", () => this.#paintMap());
  }

  get whole() {
    const { nodes, edges, frames } = this.canvas;
    return boundsOf([...nodes.values(), ...edges.map((edge) => edge.course.reach), ...frames.flatMap((frame) => frame.boxes)]);
  }

  get box() {
    const scale = this.network.getScale();
    return { ...this.network.getViewPosition(), w: this.stage.clientWidth / scale, h: this.stage.clientHeight / scale };
  }

  scaleFor({ w, h }) {
    return Math.max(0.02, Math.min(1, (this.stage.clientWidth - MARGIN) / w, (this.stage.clientHeight - MARGIN) / h));
  }

  look({ x, y }, scale = this.network.getScale()) {
    this.network.moveTo({ position: { x, y }, scale });
    this.onMove();
  }

  fit() {
    if (this.canvas.nodes.size) this.look(this.whole, this.scaleFor(this.whole));
  }

  // Brings boxes into view, at a size that can be read.
  reveal(boxes) {
    if (!boxes.length) return;
    const wanted = Math.min(Math.max(this.network.getScale(), READING_SCALE), this.scaleFor(boundsOf(boxes)));
    this.look(wanted < LEGIBLE_SCALE ? boxes[0] : boundsOf(boxes), Math.max(wanted, LEGIBLE_SCALE));
  }

  // All of the drawing if that is easily read; else all of this part; else its beginning.
  read(part, beginning) {
    if (this.scaleFor(this.whole) >= READING_SCALE) return this.fit();
    if (this.scaleFor(part) >= LEGIBLE_SCALE) return this.look(part, Math.min(READING_SCALE, this.scaleFor(part)));
    const scale = Math.min(READING_SCALE, Math.max(LEGIBLE_SCALE, this.scaleFor({ w: part.w, h: 1 })));
    this.look(this.#within(part, beginning, scale), scale);
  }

  // Where to look first: at everything, unless that would make the boxes that matter hard to read.
  opening(around, start) {
    const { whole } = this;
    const scale = this.scaleFor(whole);
    const part = around.length && this.scaleFor(boundsOf(around)) >= LEGIBLE_SCALE ? boundsOf(around) : null;
    if (this.canvas.nodes.size === 1) return { position: { x: whole.x, y: whole.y + this.stage.clientHeight / 2 - 88 }, scale };
    if (scale >= (part ? LEGIBLE_SCALE : SMALLEST_WHOLE)) return { position: { x: whole.x, y: whole.y }, scale };
    const closer = Math.min(READING_SCALE, part ? this.scaleFor(part) : 1);
    return { position: this.#within(whole, part ?? around[0] ?? start ?? whole, closer), scale: closer };
  }

  // As near to the focus as leaves no empty space beside the box.
  #within(box, focus, scale) {
    const clamp = (axis, size, room) => {
      const slack = Math.max(0, (box[size] - (room - MARGIN) / scale) / 2);
      return Math.min(Math.max(focus[axis], box[axis] - slack), box[axis] + slack);
    };
    return { x: clamp("x", "w", this.stage.clientWidth), y: clamp("y", "h", this.stage.clientHeight) };
  }

  #paintMap() {
    const { map, box, whole } = this;
    const { nodes, theme } = this.canvas;
    map.hidden = !nodes.size || this.scaleFor(whole) >= LEGIBLE_SCALE || [...nodes.values()].every((node) => overlaps(node, box));
    if (map.hidden) return;
    const [width, height] = [whole.w, whole.h].map((side) => Math.max(40, Math.round((MAP_SIZE * side) / Math.max(whole.w, whole.h))));
    Object.assign(map, { width, height });
    const [ctx, across, down] = [map.getContext("2d"), width / whole.w, height / whole.h];
    const fill = ({ x, y, w, h }, colour) => {
      ctx.fillStyle = colour;
      ctx.fillRect((x - w / 2 - whole.x) * across + width / 2, (y - h / 2 - whole.y) * down + height / 2, Math.max(2, w * across), Math.max(1, h * down));
    };
    for (const node of nodes.values()) fill(node, node.tone);
    fill(box, `${theme.active}44`);
  }
}
