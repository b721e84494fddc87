// Users' text enters the page only through properties such as textContent, never as HTML.
export function make(tag, parent, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  parent.append(element);
  return element;
}

// Even the same text would be laid out, and read aloud, again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
