// Shows a scene. vis-network pans, zooms and drags invisible boxes; all that is seen is painted here.
import { make, write } from "./dom.js";
import { boundsOf, boxAt, contains, distanceToLine, overlaps } from "./geometry.js";
import { entryOf, fold, framesOf, groupId, membersByGroup, toggleOf } from "./groups.js";
import { paintEdge, paintEdgeText, paintFrame, paintFrameTitle, paintNode } from "./paint.js";
import { Router } from "./routes.js";
import { LEGIBLE_SCALE, Viewport } from "./viewport.js";

const LABEL_REACH = 200; // beyond its edge or node
const DOUBLE_CLICK = 500; // milliseconds
const MOST_OPENED = 2; // of the groups that hold what a page wants seen

export class Canvas {
  nodes = new Map(); // those that are drawn: folded groups' cards, and not their members
  edges = [];
  frames = [];
  selection = new Set();
  folded = new Set(); // by name
  onSelect = () => {};
  onTick = () => {};
  #router = new Router();
  #toggledAt = -Infinity;

  constructor(root, { key, editing, tones, sign_paths }) {
    Object.assign(this, { root, key, tones, signPaths: sign_paths, isEditable: Boolean(editing) });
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
        interaction: { multiselect: true, dragNodes: this.isEditable, zoomView: this.isEditable },
      },
    );
    this.viewport = new Viewport(this, () => this.#rememberView());
    this.#readTheme();
    this.#addControls();
    this.#listen();
    const timer = setInterval(() => {
      this.onTick();
      if (!root.isConnected) return clearInterval(timer), this.network.destroy();
      this.#readTheme();
    }, 500);
  }

  show(scene) {
    const { nodes, legend, hidden, editing } = scene;
    const [old, oldGroups] = [new Map(this.scene?.nodes.map((node) => [node.id, node])), this.groups];
    const isOther = !nodes.some((node) => old.has(node.id));
    const isLaidOutAfresh = editing?.tidyings !== this.tidyings;
    Object.assign(this, { scene, tidyings: editing?.tidyings, groups: membersByGroup(nodes) });
    // A group that is renamed stays folded.
    const staysFolded = ([name, members]) => this.folded.has(oldGroups?.has(name) ? name : old.get(members[0].id)?.group);
    this.folded = new Set([...this.groups].filter(staysFolded).map(([name]) => name));
    this.#showLegend(legend, hidden);
    if (nodes.length && (isLaidOutAfresh || isOther)) this.#open(isOther || [...this.groups.keys()].some((name) => !oldGroups.has(name)));
    else this.#drawInPlace();
    this.stage.ariaLabel = `Graph of ${nodes.length} nodes and ${scene.edges.length} edges`;
    this.root.dataset.nodes = nodes.length;
  }

  select(ids, tell = true) {
    this.selection = new Set(ids.filter((id) => this.find(id)));
    this.network.selectNodes([...this.selection].filter((id) => this.nodes.has(id)), false);
    this.network.body.emitter.emit("_requestRedraw"); // once a frame, however many changes come before it
    if (tell) this.onSelect();
  }

  // A node, a group or an edge, if it is drawn.
  find(id) {
    return this.nodes.get(id) ?? this.frames.find((frame) => frame.id === id) ?? this.edges.find((edge) => edge.id === id);
  }

  // Selects elements and brings them into view, unfolding the groups that hide them.
  jumpTo(ids, tell) {
    const hidden = new Set(ids.filter((id) => !this.find(id)));
    for (const edge of this.scene.edges) if (hidden.has(edge.id)) hidden.add(edge.source).add(edge.target);
    const opened = this.scene.nodes.filter((node) => hidden.has(node.id) && this.folded.delete(node.group));
    if (opened.length) this.#draw();
    this.select(ids, tell);
    const boxes = ids.map((id) => this.find(id)).filter(Boolean);
    this.viewport.reveal(boxes.flatMap((each) => (each.course ? [each.source, each.target].map((id) => this.nodes.get(id)) : each)));
  }

  toggle(name) {
    if (!this.folded.delete(name)) this.folded.add(name);
    this.#toggledAt = performance.now();
    this.#refold();
    const group = this.find(groupId(name));
    if (group.boxes) this.viewport.read(boundsOf(group.boxes), entryOf(group.members));
    else this.#lookAfresh([group.members[0].id]);
  }

  // The drawing has moved under the pointer, so the rest of a double click would hit something else.
  get hasJustToggled() {
    return performance.now() - this.#toggledAt < DOUBLE_CLICK;
  }

  nodeAt(point, margin = 0) {
    return [...this.nodes.values()].findLast((node) => contains(node, point, margin));
  }

  elementAt(point) {
    return this.nodeAt(point) ?? this.frames.find((frame) => contains(toggleOf(frame), point)) ?? this.#edgeAt(point) ?? this.frames.find((frame) => contains(frame, point));
  }

  pointOf(event) {
    const frame = this.stage.getBoundingClientRect();
    return this.network.DOMtoCanvas({ x: event.clientX - frame.left, y: event.clientY - frame.top });
  }

  // The stored position that a point of the drawing stands for. The overview's stand for none.
  storedPoint(point) {
    if (this.isOverview) return undefined;
    const [{ dx, dy }] = this.#nearestNode(point)?.stands ?? [{ dx: 0, dy: 0 }];
    return [Math.round(point.x + dx), Math.round(point.y + dy)];
  }

  button(text, title, onclick) {
    return make("button", this.bar, { type: "button", textContent: text, title, onclick });
  }

  // Follows nodes that are being dragged.
  track(ids) {
    for (const [id, position] of Object.entries(this.network.getPositions(ids))) {
      Object.assign(this.nodes.get(id), position, { moved: true });
    }
    this.#route();
  }

  #route() {
    this.#router.route(this.nodes, this.edges);
    this.frames = framesOf(this.nodes, this.edges);
  }

  #draw() {
    const old = this.nodes;
    const { nodes, edges, isOverview } = fold(this.scene, this.folded, this.#isBig());
    if (isOverview !== this.isOverview) this.network.setOptions({ interaction: { dragNodes: this.isEditable && !isOverview } });
    Object.assign(this, { nodes: new Map(nodes.map((node) => [node.id, node])), edges, isOverview });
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
    this.foldAll.hidden = !this.groups.size;
    write(this.foldAll, this.folded.size < this.groups.size ? "Fold all" : "Unfold all");
  }

  // An edit can change how much room folding frees. What the person is looking at stays put.
  #drawInPlace() {
    const [before, wasOverview] = [this.#nearestNode(this.viewport.box), this.isOverview];
    this.#draw();
    const after = this.nodes.get(before?.id);
    if (wasOverview !== this.isOverview && this.nodes.size) return this.network.moveTo(this.#opening([...this.selection]));
    if (!after || this.isOverview) return;
    const [dx, dy] = ["dx", "dy"].map((axis) => before.stands[0][axis] - after.stands[0][axis]);
    if ((dx || dy) && !before.moved) this.viewport.look({ x: this.viewport.box.x + dx, y: this.viewport.box.y + dy });
  }

  #refold() {
    const selected = this.selection.size;
    this.#draw();
    if (this.selection.size < selected) this.onSelect();
  }

  #nearestNode({ x, y }) {
    const away = (node) => Math.hypot(node.x - x, node.y - y);
    return [...this.nodes.values()].filter((node) => !node.isGroup).reduce((best, node) => (best && away(best) <= away(node) ? best : node), null);
  }

  #edgeAt(point) {
    const reach = 6 / Math.min(1, this.network.getScale());
    const away = ({ course }) => distanceToLine(course.line, [point.x, point.y]);
    const near = this.edges.filter(({ course }) => contains(course.reach, point, reach + 15));
    return (
      near.findLast((edge) => edge.badge && contains(boxAt(edge.course.badgeAt, { w: 30, h: 20 }), point)) ??
      near.findLast((edge) => edge.label && contains(boxAt(edge.course.labelAt, edge.label), point)) ??
      near.filter((edge) => away(edge) <= reach).sort((a, b) => away(a) - away(b))[0]
    );
  }

  #addControls() {
    const { viewport, network } = this;
    const zoom = (factor) => viewport.look(viewport.box, network.getScale() * factor);
    this.button("Fit", "Show the whole graph", () => viewport.fit());
    this.button("−", "Zoom out", () => zoom(1 / 1.25)).ariaLabel = "Zoom out";
    this.button("+", "Zoom in", () => zoom(1.25)).ariaLabel = "Zoom in";
    this.foldAll = this.button("", "Fold or unfold every group", () => {
      this.folded = new Set(this.folded.size < this.groups.size ? this.groups.keys() : []);
      this.#refold();
      this.#lookAfresh([]);
    });
    this.search = make("input", this.bar, { type: "search", placeholder: "Find a node", ariaLabel: "Find a node" });
    this.search.onkeydown = (event) => event.key === "Enter" && this.#jumpToNextMatch();
    this.legend = make("div", this.bar, { className: "cairn-legend" });
  }

  #jumpToNextMatch() {
    const query = this.search.value.trim().toLowerCase();
    const groups = [...this.groups.keys()].map((name) => ({ id: groupId(name), name }));
    const matches = [...this.scene.nodes, ...groups].filter(({ name }) => name.toLowerCase().includes(query));
    this.search.ariaInvalid = String(!matches.length);
    if (!query || !matches.length) return;
    this.jumpTo([matches[(matches.findIndex(({ id }) => this.selection.has(id)) + 1) % matches.length].id], true);
  }

  #listen() {
    const { network, stage, isEditable } = this;
    network.on("beforeDrawing", (ctx) => {
      const { box } = this.viewport;
      const isSeen = (each) => overlaps(each, box, LABEL_REACH);
      const edges = this.edges.filter((edge) => isSeen(edge.course.bounds));
      for (const frame of this.frames) paintFrame(ctx, frame, this.theme, this.selection.has(frame.id));
      for (const edge of edges) paintEdge(ctx, edge, this.theme, this.selection.has(edge.id));
      for (const frame of this.frames) paintFrameTitle(ctx, frame, this.theme);
      for (const edge of edges) paintEdgeText(ctx, edge, this.theme);
      for (const node of [...this.nodes.values()].filter(isSeen)) paintNode(ctx, node, this.theme, this.selection.has(node.id));
    });
    network.on("click", ({ pointer }) => {
      const hit = !this.hasJustToggled && this.elementAt(pointer.canvas);
      if (hit?.isGroup && (!isEditable || contains(toggleOf(hit), pointer.canvas))) this.toggle(hit.name);
    });
    network.on("zoom", () => this.#rememberView());
    network.on("dragEnd", () => this.#rememberView());
    stage.addEventListener("pointerdown", ({ target }) => target.tagName === "INPUT" || stage.focus({ preventScroll: true }));
    stage.addEventListener("pointermove", (event) => {
      const element = this.elementAt(this.pointOf(event));
      stage.title = [element?.name, element?.signs?.join(", "), element?.hint].filter(Boolean).join("\n");
      stage.style.cursor = element && (isEditable || element.isGroup) ? "pointer" : "";
    });
    // Until it is clicked, a picture leaves the wheel to the page.
    if (!isEditable) for (const type of ["focusin", "focusout"]) {
      stage.addEventListener(type, () => network.setOptions({ interaction: { zoomView: type === "focusin" } }));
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
    this.theme = { ...this.tones, signPaths: this.signPaths, background, text: style.getPropertyValue("--st-text-color") };
    this.network.redraw();
  }

  // As the person left it; else whole, with its groups folded if it is too big to read.
  #open(hasNewGroups) {
    this.foldAll.hidden = !this.groups.size;
    this.network.setSize(); // the toolbar has grown since it last looked
    const saved = JSON.parse(sessionStorage.getItem(this.key));
    const isAsLeft = saved && saved.tidyings === this.tidyings;
    if (isAsLeft) this.folded = new Set(saved.folded?.filter((name) => this.groups.has(name)));
    else if (hasNewGroups) this.folded = this.#foldedAtFirst();
    this.#draw();
    this.network.moveTo(isAsLeft ? { position: saved.position, scale: saved.scale } : this.#opening(this.scene.around));
  }

  // Too big to read all at once, unless it is folded.
  #isBig() {
    return this.groups.size > 0 && this.viewport.scaleFor(boundsOf(this.scene.nodes)) < LEGIBLE_SCALE;
  }

  #foldedAtFirst() {
    const { nodes, around, hidden } = this.scene;
    if (hidden || !this.#isBig()) return new Set();
    const groupOf = new Map(nodes.map((node) => [node.id, node.group]));
    const wanted = [...new Set(around.map((id) => groupOf.get(id)).filter(Boolean))];
    const isMost = around.length > nodes.length / 2;
    const opened = isMost ? [] : wanted.length <= MOST_OPENED ? wanted : [groupOf.get(around[0])];
    return new Set([...this.groups.keys()].filter((name) => !opened.includes(name)));
  }

  #lookAfresh(around) {
    const { position, scale } = this.#opening(around);
    this.viewport.look(position, scale);
  }

  #opening(around) {
    const shownAs = new Map([...this.nodes.values()].flatMap((node) => node.stands.map(({ id }) => [id, node])));
    return this.viewport.opening(around.map((id) => shownAs.get(id)).filter(Boolean), shownAs.get(this.scene.start));
  }

  #rememberView() {
    const view = { position: this.network.getViewPosition(), scale: this.network.getScale() };
    sessionStorage.setItem(this.key, JSON.stringify({ ...view, tidyings: this.tidyings, folded: [...this.folded] }));
  }
}
