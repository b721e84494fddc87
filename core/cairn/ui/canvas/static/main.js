// Streamlit calls render() whenever the data changes, so the canvas lives on its DOM element.
import { Canvas } from "./canvas.js";
import { make, randomId } from "./dom.js";
import { Editor } from "./editor.js";
import { completed } from "./feed.js";

const visLoaded = new Promise((onload, onerror) =>
  make("script", document.head, { src: `${location.origin}/vis/vis-network.min.js`, onload, onerror }),
);

export async function render({ parentElement, data: { text }, setStateValue }) {
  const data = JSON.parse(text);
  await visLoaded;
  let root = parentElement.querySelector(".cairn-canvas");
  if (!root) {
    root = make("div", parentElement, { className: "cairn-canvas" });
    root.style.height = data.height;
    root.canvas = new Canvas(root, data);
    if (data.editing) root.editor = new Editor(root.canvas, data);
  }
  if (!root.editor) return root.canvas.show(data);
  const scene = completed(data, root.editor.scene);
  const send = (message) => setStateValue("outbox", { ...message, has: root.editor.scene.revision });
  if (scene) root.editor.receive(scene, send);
  else setStateValue("outbox", { id: randomId() }); // asks for the whole scene
}
