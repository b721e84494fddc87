// Shows a scene. vis-network pans, zooms and drags invisible boxes; all that is seen is painted here.
import { make } from "./dom.js";
import { bends, boundsOf, contains, courseOf, overlaps } from "./geometry.js";
import { paintEdge, paintEdgeText, paintNode } from "./paint.js";

const LEGIBLE_SCALE = 0.55;
const READING_SCALE = 0.8;
const MOST_OBSTACLES = 120; // with more, steering round nodes would slow a drag
const MARGIN = 44;
const LABEL_REACH = 200; // beyond its edge or node
const HIT_TESTER = document.createElement("canvas").getContext("2d");

export class Canvas {
  nodes = new Map();
  edges = [];
  selection = new Set();
  onSelect = () => {};
  onTick = () => {};

  constructor(root, { key, editing, tones }) {
    Object.assign(this, { root, key, tones });
    this.bar = make("div", root, { className: "cairn-bar", role: "toolbar", ariaLabel: "Canvas" });
    this.stage = make("div", root, { className: "cairn-stage", tabIndex: 0, role: "application" });
    this.visNodes = new vis.DataSet();
    this.network = new vis.Network(
      make("div", this.stage, { className: "cairn-drawing" }),
      { nodes: this.visNodes },
      {
        physics: false,
        layout: { improvedLayout: false },
        nodes: { shape: "box", color: "rgba(0,0,0,0)", borderWidth: 0, font: { size: 0 }, chosen: false },
        interaction: { multiselect: true, dragNodes: Boolean(editing), zoomView: Boolean(editing) },
      },
    );
    this.#readTheme();
    this.#addControls();
    this.#listen(editing);
    const timer = setInterval(() => {
      if (!root.isConnected) return clearInterval(timer), this.network.destroy();
      this.#readTheme();
      this.onTick();
    }, 500);
  }

  show({ nodes, edges, legend, around, hidden, editing }) {
    const old = this.nodes;
    const isLaidOutAfresh = editing?.tidyings !== this.tidyings;
    this.tidyings = editing?.tidyings;
    this.nodes = new Map(nodes.map((node) => [node.id, { ...node }]));
    this.edges = edges.filter((e) => this.nodes.has(e.source) && this.nodes.has(e.target)).map((e) => ({ ...e }));
    this.bends = bends(this.edges);
    this.#route();
    this.visNodes.remove(this.visNodes.getIds().filter((id) => !this.nodes.has(id)));
    const placed = this.network.getPositions();
    const changed = nodes.filter(
      ({ id, x, y, w, h }) => placed[id]?.x !== x || placed[id].y !== y || old.get(id).w !== w || old.get(id).h !== h,
    );
    this.visNodes.update(
      changed.map(({ id, x, y, w, h }) => ({ id, x, y, margin: { left: w / 2, right: w / 2, top: h / 2, bottom: h / 2 } })),
    );
    this.select([...this.selection], false);
    this.#showLegend(legend, hidden);
    this.stage.ariaLabel = `Graph of ${nodes.length} nodes and ${this.edges.length} edges`;
    if (nodes.length && (isLaidOutAfresh || !nodes.some((node) => old.has(node.id)))) this.#open(around);
    this.root.dataset.nodes = nodes.length;
  }

  select(ids, tell = true) {
    const present = new Set([...this.nodes.keys(), ...this.edges.map((edge) => edge.id)]);
    this.selection = new Set(ids.filter((id) => present.has(id)));
    this.network.selectNodes([...this.selection].filter((id) => this.nodes.has(id)), false);
    this.#redrawSoon();
    if (tell) this.onSelect();
  }

  // Brings nodes and edges into view, at a size that can be read.
  reveal(ids) {
    const ends = this.edges.filter((edge) => ids.includes(edge.id)).flatMap((e) => [e.source, e.target]);
    const boxes = [...ids, ...ends].map((id) => this.nodes.get(id)).filter(Boolean);
    if (!boxes.length) return;
    const wanted = Math.min(Math.max(this.network.getScale(), READING_SCALE), this.#scaleFor(boundsOf(boxes)));
    this.#look(wanted < LEGIBLE_SCALE ? boxes[0] : boundsOf(boxes), Math.max(wanted, LEGIBLE_SCALE));
  }

  fit() {
    if (this.nodes.size) this.#look(this.#bounds(), this.#scaleFor(this.#bounds()));
  }

  nodeAt(point, margin = 0) {
    return [...this.nodes.values()].findLast((node) => contains(node, point, margin));
  }

  edgeAt(point) {
    HIT_TESTER.lineWidth = 12 / Math.min(1, this.network.getScale());
    const near = ([x, y], size) => contains({ x, y, ...size }, point);
    return (
      this.edges.findLast((edge) => edge.badge && near(edge.course.badgeAt, { w: 30, h: 20 })) ??
      this.edges.findLast((edge) => edge.label && near(edge.course.labelAt, edge.label)) ??
      this.edges.findLast((edge) => HIT_TESTER.isPointInStroke(edge.course.path, point.x, point.y))
    );
  }

  pointOf(event) {
    const frame = this.stage.getBoundingClientRect();
    return this.network.DOMtoCanvas({ x: event.clientX - frame.left, y: event.clientY - frame.top });
  }

  button(text, title, onclick) {
    return make("button", this.bar, { type: "button", textContent: text, title, onclick });
  }

  // Once a frame, however many changes come before it.
  #redrawSoon() {
    this.network.body.emitter.emit("_requestRedraw");
  }

  #addControls() {
    const zoom = (factor) => this.#look(this.network.getViewPosition(), this.network.getScale() * factor);
    this.button("Fit", "Show the whole graph", () => this.fit());
    this.button("−", "Zoom out", () => zoom(1 / 1.25)).ariaLabel = "Zoom out";
    this.button("+", "Zoom in", () => zoom(1.25)).ariaLabel = "Zoom in";
    this.search = make("input", this.bar, { type: "search", placeholder: "Find a node", ariaLabel: "Find a node" });
    this.search.onkeydown = (event) => event.key === "Enter" && this.#jumpToNextMatch();
    this.legend = make("div", this.bar, { className: "cairn-legend" });
  }

  #jumpToNextMatch() {
    const query = this.search.value.trim().toLowerCase();
    const matches = [...this.nodes.values()].filter((node) => node.name.toLowerCase().includes(query));
    this.search.ariaInvalid = String(!matches.length);
    if (!query || !matches.length) return;
    const next = matches[(matches.findIndex((node) => this.selection.has(node.id)) + 1) % matches.length];
    this.select([next.id]);
    this.reveal([next.id]);
  }

  #listen(editing) {
    const { network, stage } = this;
    network.on("beforeDrawing", (ctx) => {
      const scale = network.getScale();
      const view = { ...network.getViewPosition(), w: ctx.canvas.clientWidth / scale, h: ctx.canvas.clientHeight / scale };
      const isSeen = (box) => overlaps(box, view, LABEL_REACH);
      const edges = this.edges.filter((edge) => isSeen(edge.course.bounds));
      for (const edge of edges) paintEdge(ctx, edge, this.theme, this.selection.has(edge.id));
      for (const edge of edges) paintEdgeText(ctx, edge, this.theme);
      for (const node of [...this.nodes.values()].filter(isSeen)) paintNode(ctx, node, this.theme, this.selection.has(node.id));
    });
    network.on("zoom", () => this.#rememberView());
    network.on("dragEnd", () => this.#rememberView());
    stage.addEventListener("pointerdown", ({ target }) => target.tagName === "INPUT" || stage.focus({ preventScroll: true }));
    stage.addEventListener("pointermove", (event) => {
      const point = this.pointOf(event);
      const element = this.nodeAt(point) ?? this.edgeAt(point);
      stage.title = [element?.name, element?.hint].filter(Boolean).join("\n");
      stage.style.cursor = element && editing ? "pointer" : "";
    });
    // Until it is clicked, a picture leaves the wheel to the page.
    if (!editing) for (const type of ["focusin", "focusout"]) {
      stage.addEventListener(type, () => network.setOptions({ interaction: { zoomView: type === "focusin" } }));
    }
  }

  // Follows nodes that are being dragged.
  track(ids) {
    for (const [id, position] of Object.entries(this.network.getPositions(ids))) {
      Object.assign(this.nodes.get(id), position, { moved: true });
    }
    this.#route();
  }

  #route() {
    const obstacles = this.nodes.size <= MOST_OBSTACLES ? [...this.nodes.values()] : [];
    for (const edge of this.edges) {
      const [from, to] = [this.nodes.get(edge.source), this.nodes.get(edge.target)];
      edge.course = courseOf(edge, from, to, this.bends.get(edge.id), obstacles);
    }
  }

  #showLegend(legend, hidden) {
    this.legend.replaceChildren();
    for (const { text, badge, tone } of legend) {
      const item = make("span", this.legend);
      make("b", item, { textContent: badge ?? "\u00a0" }).style.borderColor = tone;
      item.append(text);
    }
    if (hidden) make("span", this.legend, { textContent: `${hidden.toLocaleString("en")} more nodes are out of view` });
  }

  #readTheme() {
    const style = getComputedStyle(this.root);
    const background = style.getPropertyValue("--st-background-color");
    if (background === this.theme?.background) return;
    this.theme = { ...this.tones, background, text: style.getPropertyValue("--st-text-color") };
    this.network.redraw();
  }

  // As the person left it; else whole if that is legible; else the part that matters.
  #open(around) {
    this.network.setSize(); // the toolbar has grown since it last looked
    const saved = JSON.parse(sessionStorage.getItem(this.key));
    const whole = this.#bounds();
    if (saved && saved.tidyings === this.tidyings) return this.network.moveTo({ position: saved.position, scale: saved.scale });
    const scale = this.#scaleFor(whole) < LEGIBLE_SCALE ? READING_SCALE : this.#scaleFor(whole);
    const boxes = around.map((id) => this.nodes.get(id)).filter(Boolean);
    const part = boxes.length ? boundsOf(boxes) : whole;
    const focus = this.#scaleFor(part) < scale && boxes.length ? boxes[0] : part;
    const within = (axis, size, room) => {
      const slack = Math.max(0, (whole[size] - (room - MARGIN) / scale) / 2);
      return Math.min(Math.max(focus[axis], whole[axis] - slack), whole[axis] + slack);
    };
    const position = { x: within("x", "w", this.stage.clientWidth), y: within("y", "h", this.stage.clientHeight) };
    if (this.nodes.size === 1) position.y += this.stage.clientHeight / 2 - 2 * MARGIN;
    this.network.moveTo({ position, scale });
  }

  #bounds() {
    const turns = this.edges.flatMap(({ course, label }) => [
      { x: course.middle[0], y: course.middle[1], w: 0, h: 0 },
      ...(label ? [{ x: course.labelAt[0], y: course.labelAt[1], w: label.w, h: label.h }] : []),
    ]);
    return boundsOf([...this.nodes.values(), ...turns]);
  }

  #scaleFor({ w, h }) {
    return Math.max(0.02, Math.min(1, (this.stage.clientWidth - MARGIN) / w, (this.stage.clientHeight - MARGIN) / h));
  }

  #look({ x, y }, scale) {
    this.network.moveTo({ position: { x, y }, scale });
    this.#rememberView();
  }

  #rememberView() {
    const view = { position: this.network.getViewPosition(), scale: this.network.getScale(), tidyings: this.tidyings };
    sessionStorage.setItem(this.key, JSON.stringify(view));
  }
}
