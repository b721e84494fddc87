// A point is [x, y]. A box is { x, y, w, h }, about its centre. A line is a list of points.

export function between(a, b, share) {
  return [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
}

export function distance(a, b) {
  return Math.hypot(b[0] - a[0], b[1] - a[1]);
}

export function boxAt([x, y], { w, h } = { w: 0, h: 0 }) {
  return { x, y, w, h };
}

export function boundsOf(boxes) {
  let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { x, y, w, h } of boxes) {
    [left, right] = [Math.min(left, x - w / 2), Math.max(right, x + w / 2)];
    [top, bottom] = [Math.min(top, y - h / 2), Math.max(bottom, y + h / 2)];
  }
  return { x: (left + right) / 2, y: (top + bottom) / 2, w: right - left, h: bottom - top };
}

export function overlaps(a, b, margin = 0) {
  return Math.abs(a.x - b.x) <= (a.w + b.w) / 2 + margin && Math.abs(a.y - b.y) <= (a.h + b.h) / 2 + margin;
}

export function contains(box, { x, y }, margin = 0) {
  return Math.abs(x - box.x) <= box.w / 2 + margin && Math.abs(y - box.y) <= box.h / 2 + margin;
}

// The shares of the way from a to b at which it enters and leaves the box, or null.
export function crossing(a, b, box, margin = 0) {
  let enter = 0;
  let leave = 1;
  for (let axis = 0; axis < 2; axis++) {
    const offset = (axis ? box.y : box.x) - a[axis];
    const half = (axis ? box.h : box.w) / 2 + margin;
    const step = b[axis] - a[axis] || 1e-9;
    enter = Math.max(enter, Math.min((offset - half) / step, (offset + half) / step));
    leave = Math.min(leave, Math.max((offset - half) / step, (offset + half) / step));
    if (enter >= leave) return null;
  }
  return [enter, leave];
}

export function passesThrough(line, box, margin = 0) {
  return line.some((point, i) => i > 0 && crossing(line[i - 1], point, box, margin));
}

export function distanceToLine(line, point) {
  return Math.min(
    ...line.slice(1).map((b, i) => {
      const a = line[i];
      const along = ((point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1])) / distance(a, b) ** 2;
      return distance(point, between(a, b, Math.min(1, Math.max(0, along || 0))));
    }),
  );
}

// A cubic spline is a start, then three points a segment.
export function flattened(spline) {
  const line = [spline[0]];
  for (let first = 0; first + 3 < spline.length; first += 3) {
    for (let step = 1; step <= 6; step++) {
      let hull = spline.slice(first, first + 4);
      while (hull.length > 1) hull = hull.slice(1).map((point, i) => between(hull[i], point, step / 6));
      line.push(hull[0]);
    }
  }
  return line;
}

export function lengthOf(line) {
  return line.slice(1).reduce((sum, point, i) => sum + distance(line[i], point), 0);
}

export function pointAlong(line, share) {
  const lengths = line.slice(1).map((point, i) => distance(line[i], point));
  let left = share * lengthOf(line);
  for (const [i, length] of lengths.entries()) {
    if (left < length) return between(line[i], line[i + 1], left / length);
    left -= length;
  }
  return line.at(-1);
}
