// Makes a whole scene of one that holds only changes, as feed.py sends them.

// Gives null if they are changes to a scene that this canvas does not have.
export function completed(scene, old) {
  if (!scene.since) return scene;
  if (old?.revision !== scene.since && old?.revision !== scene.revision) return null;
  const changed = (part) => {
    const byId = new Map([...old[part], ...scene[part].put].map((each) => [each.id, each]));
    for (const id of scene[part].drop) byId.delete(id);
    return [...byId.values()];
  };
  return { ...scene, nodes: changed("nodes"), edges: changed("edges") };
}
