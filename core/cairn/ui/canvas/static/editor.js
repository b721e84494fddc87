// Turns what a person does on the canvas into gestures, and shows them before the server answers.
import { make, randomId, write } from "./dom.js";
import { flowEdgeId, foresee } from "./foresee.js";
import { contains } from "./geometry.js";
import { entryOf, groupId } from "./groups.js";
import { Outbox } from "./outbox.js";
import { stroke } from "./paint.js";

const TYPING_PAUSE = 600; // milliseconds
const CATCH_UP_AFTER = 100; // so that a burst of edits redraws the side panel once
const HANDLE_RADIUS = 9;
const OVERVIEW_HINT = "Double-click a group to open it.";
const NUDGES = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };

export class Editor {
  #unfinished = new Map(); // boxes whose text counts only once it is whole, and what then to do
  #typedAt = -Infinity;
  #catchUp;

  constructor(canvas, { key, editing }, onSync) {
    Object.assign(this, { canvas, onSync });
    this.outbox = new Outbox(key);
    this.noun = editing.noun;
    this.edgeQuestion = editing.edge_question ?? "When is it taken?";
    this.#addControls(editing);
    this.#listenToMouse();
    this.#addConnectHandle();
    canvas.stage.addEventListener("keydown", (event) => this.#onKey(event));
    canvas.onSelect = () => {
      this.outbox.noteSelection([...canvas.selection]);
      this.#sync();
    };
    const leave = () => [...this.#unfinished.keys()].forEach((box) => this.release(box));
    addEventListener("pagehide", leave);
    let hadFocus = true;
    canvas.onTick = () => {
      for (const box of this.#unfinished.keys()) if (!box.isConnected || box.matches(":disabled")) this.release(box);
      if (!canvas.root.isConnected) return removeEventListener("pagehide", leave);
      // Coming back to this tab asks the server for what was done in others.
      if (document.hasFocus() && !hadFocus && this.scene) canvas.onSelect();
      hadFocus = document.hasFocus();
      if (this.scene) this.#sync();
    };
  }

  receive(scene, send) {
    const { acknowledged, jump, selection } = scene.editing;
    const [isFirst, isNewSession] = [!this.scene, this.scene?.editing.session !== scene.editing.session];
    this.scene = scene;
    this.outbox.acknowledge(acknowledged, send);
    this.#refresh();
    const selected = JSON.parse(sessionStorage.getItem(`${this.canvas.key}:selection`)); // before a reload
    if (isFirst) this.canvas.select(selection.length ? selection : (selected ?? []), false);
    const jumped = `${this.canvas.key}:jump`; // so that coming back to the page does not jump again
    if (jump && jump.id !== sessionStorage.getItem(jumped)) {
      sessionStorage.setItem(jumped, jump.id);
      this.outbox.noteSelection(null); // it was made before the jump
      this.canvas.jumpTo(jump.elements, false);
    } else if ((isFirst || isNewSession) && [...this.canvas.selection].join() !== selection.join()) this.canvas.onSelect();
    this.#sync();
    clearTimeout(this.#catchUp);
    if (scene.editing.is_page_stale) this.#catchUp = setTimeout(() => this.outbox.pending.length || this.canvas.onSelect(), CATCH_UP_AFTER);
  }

  do(gesture, select) {
    this.outbox.add(gesture);
    this.#refresh();
    if (select) this.canvas.select(select);
    else this.#sync();
  }

  // The server finds it a place. Until then it is shown below the node that it follows.
  addAfter(name, after) {
    const { x, y, group } = this.canvas.scene.nodes.find(({ id }) => id === after) ?? this.canvas.viewport.box;
    this.do({ kind: "add", node: `n_${randomId()}`, name, after, group, drawnAt: [Math.round(x), Math.round(y) + 80] });
  }

  // A field's value. Typed text is sent at the next pause.
  fill(gesture) {
    this.outbox.replace(gesture);
    this.#typedAt = gesture.before === undefined ? -Infinity : performance.now();
    this.#refresh();
    this.#sync();
  }

  hold(box, finish) {
    this.#unfinished.set(box, finish);
    this.#sync();
  }

  // The person has left the box, or the page.
  release(box) {
    const finish = this.#unfinished.get(box);
    this.#unfinished.delete(box);
    this.#typedAt = -Infinity;
    finish?.();
    this.#sync();
  }

  #refresh() {
    if (!this.dragging) this.canvas.show(foresee(this.scene, this.outbox.pending));
    this.handle.hidden ||= !this.canvas.nodes.has(this.hovered);
  }

  #sync() {
    if (performance.now() - this.#typedAt > TYPING_PAUSE) this.outbox.flush();
    const busy = this.outbox.pending.length > 0;
    write(this.status, this.#unfinished.size ? "Enter saves it" : this.outbox.status);
    this.undo.disabled = !busy && !this.scene.editing.can_undo;
    this.redo.disabled = !busy && !this.scene.editing.can_redo;
    const selected = this.#selected();
    this.remove.disabled = !selected.some((each) => !each.isGroup);
    this.group.disabled = !selected.some((each) => !each.course);
    write(this.group, selected.length === 1 && selected[0].isGroup ? "Ungroup" : "Group");
    const { isOverview, scene } = this.canvas;
    this.hint.hidden = !isOverview && scene.edges.length > 2;
    write(this.hint, isOverview ? OVERVIEW_HINT : `Double-click to add a ${this.noun}. To connect two, drag from the dot under the first.`);
    const ids = JSON.stringify([...this.canvas.selection]);
    if (ids !== this.rememberedSelection) sessionStorage.setItem(`${this.canvas.key}:selection`, (this.rememberedSelection = ids));
    this.onSync();
  }

  #selected() {
    return [...this.canvas.selection].map((id) => this.canvas.find(id)).filter(Boolean);
  }

  #addControls({ has_groups }) {
    const { canvas } = this;
    this.undo = canvas.button("Undo", "Ctrl+Z", () => this.do({ kind: "undo" }));
    this.redo = canvas.button("Redo", "Ctrl+Y", () => this.do({ kind: "redo" }));
    this.remove = canvas.button("Delete", "Delete the selection (Del)", () => this.#deleteSelection());
    const add = canvas.button(`Add ${this.noun}`, "Or double-click the canvas (N)", () => this.#addNearSelection());
    const tidy = canvas.button("Tidy", "Lay the graph out afresh", () => this.do({ kind: "tidy" }));
    this.group = canvas.button("Group", "Put the selected nodes in a group, or dissolve one (Ctrl+G)", () => this.#groupSelection());
    this.group.hidden = !has_groups;
    canvas.bar.prepend(add, this.remove, this.group, this.undo, this.redo, tidy);
    this.status = make("span", canvas.bar, { className: "cairn-status", role: "status" });
    this.hint = make("div", canvas.stage, { className: "cairn-empty" });
  }

  #listenToMouse() {
    const { canvas } = this;
    const { network } = canvas;
    network.on("click", ({ pointer, event }) => {
      if (canvas.hasJustToggled) canvas.select([...canvas.selection], false); // vis has selected by itself
      else this.#click(canvas.elementAt(pointer.canvas), event.srcEvent);
    });
    canvas.stage.addEventListener("dblclick", (event) => {
      if (event.target.matches("input, .cairn-map") || canvas.hasJustToggled) return;
      const point = canvas.pointOf(event);
      const hit = canvas.elementAt(point);
      if (hit?.shape === "card") canvas.toggle(hit.name);
      else if (hit) this.#rename(hit);
      else this.#add(point);
    });
    network.on("dragStart", ({ nodes, event }) => {
      this.handle.hidden = true;
      this.dragging = nodes.length > 0 && !event.srcEvent.shiftKey && !canvas.isOverview;
      if (this.dragging) canvas.selection = new Set(nodes);
    });
    network.on("dragging", ({ nodes }) => this.dragging && canvas.track(nodes));
    network.on("dragEnd", ({ nodes, event }) => {
      if (this.dragging) {
        this.dragging = false;
        this.#move(nodes, [0, 0], network.getPositions(nodes));
      } else if (event.srcEvent.shiftKey) canvas.select(network.getSelectedNodes());
      else canvas.select([...canvas.selection], false);
    });
    network.on("zoom", () => (this.handle.hidden = true));
  }

  #click(hit, { ctrlKey, metaKey, shiftKey }) {
    if (hit?.offer) return this.#connect(...hit.ends);
    const ids = new Set(ctrlKey || metaKey || shiftKey ? this.canvas.selection : []);
    if (hit && !hit.isBundle && !ids.delete(hit.id)) ids.add(hit.id);
    this.canvas.select([...ids]);
  }

  #addConnectHandle() {
    const { canvas } = this;
    const handle = make("div", canvas.stage, { className: "cairn-handle", title: "Drag to connect", hidden: true });
    this.handle = handle;
    let line = null;
    canvas.stage.addEventListener("pointermove", (event) => {
      if (line) return (line.to = canvas.pointOf(event)), canvas.network.redraw();
      const [point, scale] = [canvas.pointOf(event), canvas.network.getScale()];
      if (event.buttons || (event.target === handle && !canvas.nodeAt(point))) return;
      const node = canvas.nodeAt(point) ?? canvas.nodeAt(point, 10);
      this.hovered = node?.id;
      handle.hidden = !node || node.isGroup;
      if (handle.hidden) return;
      // Under a small node it sits lower, and leaves the node itself free.
      const lower = Math.min(HANDLE_RADIUS - 1, Math.max(0, HANDLE_RADIUS - (node.h * scale) / 4));
      this.#place(handle, { x: node.x, y: node.y + node.h / 2 + lower / scale });
    });
    handle.onpointerdown = (event) => {
      handle.setPointerCapture(event.pointerId);
      line = { source: this.hovered, from: canvas.pointOf(event), to: canvas.pointOf(event) };
    };
    handle.onpointerup = (event) => {
      if (!line) return;
      const { source, from, to } = line;
      line = null;
      handle.hidden = true;
      canvas.network.redraw();
      if (Math.hypot(to.x - from.x, to.y - from.y) * canvas.network.getScale() < 10) {
        return this.#click(canvas.nodeAt(from) ?? canvas.nodes.get(source), event);
      }
      const target = canvas.nodeAt(to, 6);
      if (target) this.#connect(source, (target.isGroup ? entryOf(target.members) : target).id);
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
    const only = selected.length === 1 && canvas.find(selected[0]);
    const commands = event.ctrlKey || event.metaKey
      ? {
          z: () => this.do({ kind: event.shiftKey ? "redo" : "undo" }),
          y: () => this.do({ kind: "redo" }),
          g: () => this.group.hidden || this.#groupSelection(),
          a: () => canvas.select([...canvas.nodes.keys()]),
        }
      : {
          delete: () => this.#deleteSelection(),
          backspace: () => this.#deleteSelection(),
          escape: () => canvas.select([]),
          enter: () => only && (only.isGroup ? canvas.toggle(only.name) : this.#rename(only)),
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
    const { canvas } = this;
    const group = canvas.frames.find((frame) => frame.boxes.some((box) => contains(box, point)))?.name ?? canvas.nodes.get(after)?.group ?? "";
    const place = { at: canvas.storedPoint(point), drawnAt: [Math.round(point.x), Math.round(point.y)], group };
    this.#askName(point, "", `Name the ${this.noun}`, (name) => {
      const node = `n_${randomId()}`;
      if (name) this.do({ kind: "add", node, name, after, ...place }, [node]);
    });
  }

  #addNearSelection() {
    const { canvas } = this;
    const after = canvas.selection.size === 1 ? canvas.nodes.get([...canvas.selection][0]) : undefined;
    const point = after ? { x: after.x, y: after.y + after.h / 2 + 60 } : canvas.network.getViewPosition();
    while (canvas.nodeAt(point, 50)) point.x += 60;
    this.#add(point, after?.isGroup ? undefined : after?.id);
  }

  #connect(source, target) {
    this.do({ kind: "connect", source, target }, [flowEdgeId(source, target)]);
  }

  #rename(element) {
    if (element.isBundle) return;
    const [x, y] = element.course?.labelAt ?? [element.x, element.y];
    const question = element.course ? this.edgeQuestion : `Name the ${element.isGroup ? "group" : this.noun}`;
    this.#askName({ x, y }, element.name, question, (name) => {
      if (name === element.name || !(name || element.course)) return;
      this.do({ kind: "rename", element: element.id, name }, element.isGroup && [groupId(name)]);
    });
  }

  #groupSelection() {
    const chosen = this.#selected().filter((each) => !each.course);
    const elements = chosen.map(({ id }) => id);
    if (!chosen.length) return;
    if (chosen.length === 1 && chosen[0].isGroup) return this.do({ kind: "group", elements, name: "" }, []);
    this.#askName(entryOf(chosen), "", "Name the group", (name) => name && this.do({ kind: "group", elements, name }, [groupId(name)]));
  }

  #move(ids, [dx, dy], positions = Object.fromEntries(this.canvas.nodes)) {
    const { nodes, isOverview } = this.canvas;
    const moved = ids.filter((id) => nodes.has(id)).flatMap((id) =>
      nodes.get(id).stands.map((node) => [node.id, [positions[id].x + dx + node.dx, positions[id].y + dy + node.dy]]),
    );
    if (moved.length && !isOverview) this.do({ kind: "move", to: Object.fromEntries(moved) }, ids);
  }

  // Never the nodes that a group hides: the panel has a button for that, which counts them.
  #deleteSelection() {
    const elements = this.#selected().filter((each) => !each.isGroup).map(({ id }) => id);
    if (elements.length) this.do({ kind: "delete", elements }, []);
  }

  #askName(point, value, placeholder, onDone) {
    const { stage } = this.canvas;
    const input = make("input", stage, { className: "cairn-name", value, placeholder, ariaLabel: placeholder });
    this.#place(input, point, 104);
    const close = (keep) => {
      input.onblur = null;
      input.remove();
      if (!keep) this.#unfinished.delete(input);
      this.release(input);
    };
    input.oninput = () => this.hold(input, () => onDone(input.value.toWellFormed().replace(/\s+/g, " ").trim()));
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
