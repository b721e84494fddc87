// Streamlit calls render() whenever the data changes, so the canvas lives on its DOM element.
import { Canvas } from "./canvas.js";
import { make } from "./dom.js";
import { Editor } from "./editor.js";

const visLoaded = new Promise((onload, onerror) =>
  make("script", document.head, { src: `${location.origin}/vis/vis-network.min.js`, onload, onerror }),
);

export async function render({ parentElement, data, setStateValue }) {
  await visLoaded;
  let root = parentElement.querySelector(".cairn-canvas");
  if (!root) {
    root = make("div", parentElement, { className: "cairn-canvas" });
    root.style.height = data.height;
    root.canvas = new Canvas(root, data);
    if (data.editing) root.editor = new Editor(root.canvas, data);
  }
  if (root.editor) root.editor.receive(data, (message) => setStateValue("outbox", message));
  else root.canvas.show(data);
}
