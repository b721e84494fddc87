// Adds a step without a mouse. A name that is half typed is still there after a reload.
import { make, randomId } from "./dom.js";

export class AddForm {
  constructor(parent) {
    this.root = make("form", parent, { className: "cairn-inputs cairn-add" });
    const field = (tag, label, properties) => {
      const [cell, id] = [make("div", this.root), `input-${randomId()}`];
      make("label", cell, { textContent: label, htmlFor: id });
      return make(tag, cell, { id, ...properties });
    };
    // Until the canvas has loaded, there is nowhere to keep what is typed.
    this.name = field("input", "Name of the step", { autocomplete: "off", disabled: true });
    this.after = field("select", "After");
    make("button", this.root, { textContent: "Add" });
    this.name.oninput = () => sessionStorage.setItem(this.key, this.name.value);
    this.root.onsubmit = (event) => {
      event.preventDefault();
      const name = this.name.value.toWellFormed().trim();
      if (!name || !this.editor) return;
      this.editor.addAfter(name, this.after.value || undefined);
      this.name.value = "";
      this.name.oninput();
    };
  }

  offer(nodes) {
    const chosen = this.after.value;
    const options = [["", "Nothing yet"], ...nodes].map(([id, name]) => new Option(name, id, false, id === chosen));
    this.after.replaceChildren(...options);
  }

  update(editor) {
    if (!editor || editor === this.editor) return;
    Object.assign(this, { editor, key: `${editor.canvas.key}:new-name` });
    this.name.disabled = false;
    this.name.value ||= sessionStorage.getItem(this.key) ?? "";
  }
}
