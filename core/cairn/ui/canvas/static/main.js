// Streamlit calls these whenever their data changes, so what they make lives on its DOM element.
import { AddForm } from "./add_form.js";
import { Canvas } from "./canvas.js";
import { make, randomId } from "./dom.js";
import { Editor } from "./editor.js";
import { completed } from "./feed.js";
import { Inputs } from "./inputs.js";

const visLoaded = new Promise((onload, onerror) =>
  make("script", document.head, { src: `${location.origin}/vis/vis-network.min.js`, onload, onerror }),
);

// Streamlit reruns one fragment for all that happens at once. A tap on a button also ends the typing
// before it, and would be lost if that text went to the canvas's fragment.
const PRESS = 1000; // milliseconds
let pressedPageAt = -Infinity;
addEventListener("pointerdown", ({ target }) => target.closest?.(".cairn-canvas, .cairn-inputs") || (pressedPageAt = performance.now()), true);

export async function canvas({ parentElement, data: { text }, setStateValue }) {
  const data = JSON.parse(text);
  await visLoaded;
  let root = parentElement.querySelector(".cairn-canvas");
  if (!root) {
    root = make("div", parentElement, { className: "cairn-canvas" });
    root.style.height = data.height;
    root.canvas = new Canvas(root, data);
    if (data.editing) root.editor = new Editor(root.canvas, data, updateInputs);
  }
  if (!root.editor) return root.canvas.show(data);
  const scene = completed(data, root.editor.scene);
  // An edit reruns the canvas alone, if the page round it has a listener for all else.
  const send = (message) => {
    const { revision, editing } = root.editor.scene;
    const isEdit = message.gestures.length && (message.selection ?? editing.selection).join() === editing.selection.join();
    const isAlone = isEdit && performance.now() - pressedPageAt > PRESS;
    const set = (!isAlone && document.querySelector(".cairn-listener")?.setStateValue) || setStateValue;
    set("outbox", { ...message, has: revision, jump: editing.jump?.id, selected: [...root.canvas.selection] });
  };
  if (scene) root.editor.receive(scene, send);
  else setStateValue("outbox", { id: randomId() }); // asks for the whole scene
}

export function listener({ parentElement, setStateValue }) {
  const element = parentElement.querySelector(".cairn-listener") ?? make("span", parentElement, { className: "cairn-listener" });
  element.setStateValue = setStateValue;
}

export function inputs({ parentElement, data: { text } }) {
  const data = JSON.parse(text);
  const old = parentElement.querySelector(".cairn-inputs");
  if (old?.inputs.element === data.element) old.inputs.suggest(data.inputs);
  else {
    old?.remove();
    const fresh = new Inputs(parentElement, data);
    fresh.root.inputs = fresh;
  }
  updateInputs();
}

export function addForm({ parentElement, data: { text } }) {
  const form = parentElement.querySelector(".cairn-add")?.inputs ?? new AddForm(parentElement);
  form.root.inputs = form;
  if (text !== form.offered) form.offer(JSON.parse((form.offered = text)));
  updateInputs();
}

function updateInputs() {
  const { editor } = [...document.querySelectorAll(".cairn-canvas")].find((root) => root.editor?.scene) ?? {};
  for (const { inputs } of document.querySelectorAll(".cairn-inputs")) inputs.update(editor);
}
