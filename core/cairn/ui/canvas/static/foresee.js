// The scene as it will be once the server has taken the pending gestures.
import { groupId } from "./groups.js";

export function foresee(scene, gestures) {
  const nodes = new Map(scene.nodes.map((node) => [node.id, node]));
  const edges = new Map(scene.edges.map((edge) => [edge.id, edge]));
  const change = (id, fields) => nodes.has(id) && nodes.set(id, { ...nodes.get(id), ...fields });
  const connect = (source, target) => {
    const id = flowEdgeId(source, target);
    if (!edges.has(id) || edges.get(id).offer) edges.set(id, { id, source, target, name: "", tone: scene.tones.plain });
  };
  const regroup = (elements, group) => {
    for (const node of nodes.values()) if (elements.includes(node.id) || elements.includes(groupId(node.group))) change(node.id, { group });
  };
  for (const gesture of gestures) {
    const { kind, node } = gesture;
    if (kind === "add" && !nodes.has(node)) {
      const [[x, y], { group, drawnAt }] = [gesture.at ?? gesture.drawnAt, gesture];
      nodes.set(node, { id: node, x, y, group, drawnAt, shape: "box", tone: scene.tones.step, ...boxFor(gesture.name) });
      if (gesture.after) connect(gesture.after, node);
    }
    if (kind === "connect") connect(gesture.source, gesture.target);
    if (kind === "rename") change(gesture.element, boxFor(gesture.name)), regroup(nodes.has(gesture.element) ? [] : [gesture.element], gesture.name);
    if (kind === "fill" && gesture.field === "group") regroup([gesture.element], gesture.value.replace(/\s+/g, " ").trim());
    if (kind === "group") regroup(gesture.elements, gesture.name);
    if (kind === "move") for (const [id, [x, y]] of Object.entries(gesture.to)) change(id, { x, y, moved: true });
    if (kind === "delete") for (const id of gesture.elements) nodes.delete(id), edges.delete(id);
  }
  return { ...scene, nodes: [...nodes.values()], edges: [...edges.values()] };
}

// As `edge_id` in graph/layout.py spells it.
export function flowEdgeId(source, target) {
  return JSON.stringify([source, "LEADS_TO", target, 0]);
}

function boxFor(name) {
  return { name, lines: [name], w: Math.min(170, Math.max(64, name.length * 8 + 26)), h: 35 };
}
