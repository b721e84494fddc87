// The side panel's fields. Each keystroke goes into the editor's outbox, and so into localStorage.
import { make, randomId } from "./dom.js";
import { groupId } from "./groups.js";

const TAGS = { line: "input", area: "textarea", choice: "select", switch: "input" };

export class Inputs {
  #boxes = new Map();
  #typing = null; // the field that is being typed in

  constructor(parent, { element, inputs, values }) {
    Object.assign(this, { element, values, root: make("fieldset", parent, { className: "cairn-inputs" }) });
    const more = inputs.some((input) => input.folded) && make("details", this.root);
    const folded = more && (make("summary", more, { textContent: "More" }), make("div", more));
    for (const input of inputs) this.#add(input, input.folded ? folded : this.root);
    if (more) this.root.append(more);
    this.suggest(inputs);
  }

  suggest(inputs) {
    for (const { field, options } of inputs.filter((input) => input.options && input.kind === "line")) {
      this.#boxes.get(field).list.replaceChildren(...Object.keys(options).map((value) => new Option("", value)));
    }
  }

  // Shows what is saved, or about to be. It never writes over what is being typed.
  update(editor) {
    this.editor = editor;
    const { fields } = editor?.scene?.editing ?? {};
    if (fields?.element === this.element) this.values = fields.values;
    const pending = editor?.outbox.pending.filter(({ kind, element }) => kind === "fill" && element === this.element) ?? [];
    for (const [field, box] of this.#boxes) {
      const value = pending.findLast((gesture) => gesture.field === field)?.value ?? this.values[field];
      if (this.#typing !== field && read(box) !== value) box[box.role === "switch" ? "checked" : "value"] = value;
    }
    // The panel lags behind the canvas, and in an outage does not follow it at all.
    const selection = editor?.canvas.selection;
    this.root.disabled = !editor || (selection.size > 0 && !selection.has(this.element));
  }

  #add({ field, label, kind, help, options, columns, required, on_leaving }, parent) {
    const [cell, id] = [make("div", parent, { className: `cairn-${kind}`, title: help }), `input-${randomId()}`];
    cell.style.gridColumn = `span ${columns}`;
    make("label", cell, { textContent: label, htmlFor: id });
    const box = make(TAGS[kind], cell, { id, required, autocomplete: "off" });
    this.#boxes.set(field, box);
    if (required) make("small", cell, { textContent: "It needs a name, so the old one stays." });
    if (kind === "switch") Object.assign(box, { type: "checkbox", role: "switch" });
    if (kind === "choice") box.append(...Object.entries(options).map(([value, text]) => new Option(text, value)));
    else if (options) box.setAttribute("list", make("datalist", cell, { id: `${id}-list` }).id);
    if (kind === "switch" || kind === "choice") return void (box.onchange = () => this.#send(field));
    box.placeholder = help;
    box.onbeforeinput = () => void (this.#typing || (box.before = box.value));
    box.oninput = () => {
      this.#typing = field;
      if (on_leaving) this.editor.hold(box, () => this.#send(field));
      else this.#send(field, box.before);
    };
    box.onblur = () => {
      this.#typing = null;
      this.editor?.release(box);
    };
    if (kind === "line") box.onchange = box.onblur; // Enter
  }

  #send(field, before) {
    const { editor, element } = this;
    const value = read(this.#boxes.get(field));
    if (field !== "group_name") return editor.fill({ kind: "fill", element, field, value, before });
    const name = value.replace(/\s+/g, " ").trim();
    if (name) editor.do({ kind: "rename", element, name }, editor.canvas.selection.has(element) && [groupId(name)]);
  }
}

function read(box) {
  return box.role === "switch" ? box.checked : box.value.toWellFormed();
}
