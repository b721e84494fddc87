// Turns what a person does on the canvas into gestures, and shows them before the server answers.
import { make, randomId } from "./dom.js";
import { flowEdgeId, foresee } from "./foresee.js";
import { Outbox } from "./outbox.js";
import { stroke } from "./paint.js";

const NUDGES = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };

export class Editor {
  constructor(canvas, { key, editing }) {
    this.canvas = canvas;
    this.outbox = new Outbox(key);
    this.noun = editing.noun;
    this.edgeQuestion = editing.edge_question ?? "When is it taken?";
    this.firstSelection = editing.selection;
    this.#addControls();
    this.#listenToMouse();
    this.#addConnectHandle();
    canvas.stage.addEventListener("keydown", (event) => this.#onKey(event));
    canvas.onSelect = () => {
      this.outbox.noteSelection([...canvas.selection]);
      this.#sync();
    };
    let hadFocus = true;
    canvas.onTick = () => {
      // Coming back to this tab asks the server for what was done in others.
      if (document.hasFocus() && !hadFocus && this.scene) canvas.onSelect();
      hadFocus = document.hasFocus();
      if (this.scene) this.#sync();
    };
  }

  receive(scene, send) {
    const { acknowledged, jump } = scene.editing;
    const isFirst = !this.scene;
    this.scene = scene;
    this.outbox.acknowledge(acknowledged, send);
    this.#refresh();
    if (isFirst) this.canvas.select(this.firstSelection, false);
    else if (jump && jump.id !== this.lastJump) {
      this.canvas.select(jump.elements, false);
      this.canvas.reveal(jump.elements);
    }
    this.lastJump = jump?.id;
    this.#sync();
  }

  #do(gesture, select) {
    this.outbox.add(gesture);
    this.#refresh();
    if (select) this.canvas.select(select);
    else this.#sync();
  }

  #refresh() {
    if (!this.dragging) this.canvas.show(foresee(this.scene, this.outbox.pending));
    this.handle.hidden ||= !this.canvas.nodes.has(this.hovered);
    this.hint.hidden = this.canvas.edges.length > 2;
  }

  #sync() {
    this.outbox.flush();
    const busy = this.outbox.pending.length > 0;
    this.status.textContent = this.outbox.status;
    this.undo.disabled = !busy && !this.scene.editing.can_undo;
    this.redo.disabled = !busy && !this.scene.editing.can_redo;
    this.remove.disabled = !this.canvas.selection.size;
  }

  #addControls() {
    const { canvas } = this;
    this.undo = canvas.button("Undo", "Ctrl+Z", () => this.#do({ kind: "undo" }));
    this.redo = canvas.button("Redo", "Ctrl+Y", () => this.#do({ kind: "redo" }));
    this.remove = canvas.button("Delete", "Delete the selection (Del)", () => this.#deleteSelection());
    const add = canvas.button(`Add ${this.noun}`, "Or double-click the canvas (N)", () => this.#addNearSelection());
    const tidy = canvas.button("Tidy", "Lay the graph out afresh", () => this.#do({ kind: "tidy" }));
    canvas.bar.prepend(add, this.remove, this.undo, this.redo, tidy);
    this.status = make("span", canvas.bar, { className: "cairn-status", role: "status" });
    const hint = `Double-click to add a ${this.noun}. To connect two, drag from the dot under the first.`;
    this.hint = make("div", canvas.stage, { className: "cairn-empty", textContent: hint });
  }

  #listenToMouse() {
    const { canvas } = this;
    const { network } = canvas;
    network.on("click", ({ pointer, event }) => {
      const hit = canvas.nodeAt(pointer.canvas) ?? canvas.edgeAt(pointer.canvas);
      if (hit?.offer) return this.#connect(hit.source, hit.target);
      const { ctrlKey, metaKey, shiftKey } = event.srcEvent;
      const ids = new Set(ctrlKey || metaKey || shiftKey ? canvas.selection : []);
      if (hit && !ids.delete(hit.id)) ids.add(hit.id);
      canvas.select([...ids]);
    });
    canvas.stage.addEventListener("dblclick", (event) => {
      if (event.target.tagName === "INPUT") return;
      const point = canvas.pointOf(event);
      const hit = canvas.nodeAt(point) ?? canvas.edgeAt(point);
      if (hit) this.#rename(hit);
      else this.#add(point);
    });
    network.on("dragStart", ({ nodes, event }) => {
      this.handle.hidden = true;
      this.dragging = nodes.length > 0 && !event.srcEvent.shiftKey;
      if (this.dragging) canvas.selection = new Set(nodes);
    });
    network.on("dragging", ({ nodes }) => this.dragging && canvas.track(nodes));
    network.on("dragEnd", ({ nodes, event }) => {
      if (this.dragging) {
        this.dragging = false;
        this.#move(nodes, [0, 0], network.getPositions(nodes));
      } else if (event.srcEvent.shiftKey) canvas.select(network.getSelectedNodes());
    });
    network.on("zoom", () => (this.handle.hidden = true));
  }

  #addConnectHandle() {
    const { canvas } = this;
    const handle = make("div", canvas.stage, { className: "cairn-handle", title: "Drag to connect", hidden: true });
    this.handle = handle;
    let line = null;
    canvas.stage.addEventListener("pointermove", (event) => {
      if (line) return (line.to = canvas.pointOf(event)), canvas.network.redraw();
      if (event.target === handle || event.buttons) return;
      const node = canvas.nodeAt(canvas.pointOf(event), 10);
      this.hovered = node?.id;
      handle.hidden = !node;
      if (node) this.#place(handle, { x: node.x, y: node.y + node.h / 2 });
    });
    handle.onpointerdown = (event) => {
      handle.setPointerCapture(event.pointerId);
      line = { source: this.hovered, from: canvas.pointOf(event), to: canvas.pointOf(event) };
    };
    handle.onpointerup = () => {
      const { source, from, to } = line;
      line = null;
      handle.hidden = true;
      canvas.network.redraw();
      if (Math.hypot(to.x - from.x, to.y - from.y) * canvas.network.getScale() < 10) return;
      const target = canvas.nodeAt(to, 6);
      if (target) this.#connect(source, target.id);
      else this.#add(to, source);
    };
    canvas.network.on("afterDrawing", (ctx) => {
      if (!line) return;
      const path = new Path2D(`M${line.from.x} ${line.from.y}L${line.to.x} ${line.to.y}`);
      stroke(ctx, path, canvas.theme.active, 2, [6, 4]);
      ctx.setLineDash([]);
    });
  }

  #onKey(event) {
    if (event.target.tagName === "INPUT" || event.altKey) return;
    const { canvas } = this;
    const selected = [...canvas.selection];
    const only = selected.length === 1 && (canvas.nodes.get(selected[0]) ?? canvas.edges.find((e) => e.id === selected[0]));
    const commands = event.ctrlKey || event.metaKey
      ? {
          z: () => this.#do({ kind: event.shiftKey ? "redo" : "undo" }),
          y: () => this.#do({ kind: "redo" }),
          a: () => canvas.select([...canvas.nodes.keys()]),
        }
      : {
          delete: () => this.#deleteSelection(),
          backspace: () => this.#deleteSelection(),
          escape: () => canvas.select([]),
          enter: () => only && this.#rename(only),
          f2: () => only && this.#rename(only),
          n: () => this.#addNearSelection(),
          "/": () => canvas.search.focus(),
        };
    const nudge = NUDGES[event.key];
    const command = nudge ? () => this.#move(selected, nudge) : commands[event.key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    command();
  }

  #add(point, after) {
    this.#askName(point, "", `Name the ${this.noun}`, (name) => {
      const node = `n_${randomId()}`;
      if (name) this.#do({ kind: "add", node, name, after, at: [Math.round(point.x), Math.round(point.y)] }, [node]);
    });
  }

  #addNearSelection() {
    const { canvas } = this;
    const after = canvas.selection.size === 1 ? canvas.nodes.get([...canvas.selection][0]) : undefined;
    const point = after ? { x: after.x, y: after.y + after.h / 2 + 60 } : canvas.network.getViewPosition();
    while (canvas.nodeAt(point, 50)) point.x += 60;
    this.#add(point, after?.id);
  }

  #connect(source, target) {
    this.#do({ kind: "connect", source, target }, [flowEdgeId(source, target)]);
  }

  #rename(element) {
    const [x, y] = element.course?.labelAt ?? [element.x, element.y];
    this.#askName({ x, y }, element.name, element.course ? this.edgeQuestion : `Name the ${this.noun}`, (name) => {
      if (name !== element.name && (name || element.course)) this.#do({ kind: "rename", element: element.id, name });
    });
  }

  #move(ids, [dx, dy], positions = Object.fromEntries(this.canvas.nodes)) {
    const moved = ids.filter((id) => this.canvas.nodes.has(id));
    const to = Object.fromEntries(moved.map((id) => [id, [positions[id].x + dx, positions[id].y + dy]]));
    if (moved.length) this.#do({ kind: "move", to }, ids);
  }

  #deleteSelection() {
    if (this.canvas.selection.size) this.#do({ kind: "delete", elements: [...this.canvas.selection] }, []);
  }

  #askName(point, value, placeholder, onDone) {
    const { stage } = this.canvas;
    const input = make("input", stage, { className: "cairn-name", value, placeholder, ariaLabel: placeholder });
    this.#place(input, point, 104);
    const close = (keep) => {
      input.onblur = null;
      input.remove();
      if (keep) onDone(input.value.toWellFormed().trim());
    };
    input.onblur = () => close(true);
    input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      close(event.key === "Enter");
      stage.focus({ preventScroll: true });
    };
    input.focus({ preventScroll: true });
    input.select();
  }

  #place(element, point, inset = 0) {
    const { network, stage } = this.canvas;
    const { x, y } = network.canvasToDOM(point);
    const clamp = (value, margin, size) => Math.min(Math.max(value, margin), size - margin);
    element.style.left = `${clamp(x, inset, stage.clientWidth)}px`;
    element.style.top = `${clamp(y, inset / 5, stage.clientHeight)}px`;
  }
}
