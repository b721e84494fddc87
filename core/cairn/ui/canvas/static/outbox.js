// Carries gestures to the server, each exactly once.
//
// A gesture stays in localStorage until the server has acknowledged its id, so a reload or a dropped
// connection loses none. The server ignores ids that it has seen, so sending one again is harmless.
// One message is in flight at a time, because Streamlit keeps only the latest value of a state.
import { randomId } from "./dom.js";

const RESEND_AFTER = 2500;

export class Outbox {
  #inFlight = null;
  #selection = null;

  constructor(key) {
    this.prefix = `${key}:gesture:`;
    this.pending = this.#stored().sort((a, b) => a.time - b.time);
  }

  add(gesture) {
    const time = Math.max(Date.now(), (this.pending.at(-1)?.time ?? 0) + 1);
    const numbered = { ...gesture, id: randomId(), time };
    this.pending.push(numbered);
    localStorage.setItem(this.prefix + numbered.id, JSON.stringify(numbered));
  }

  // In place of the same field's older text: the keystroke before, or what a closed tab left unsent.
  replace(gesture) {
    const isOutdated = ({ id, kind, element, field }) =>
      kind === gesture.kind && element === gesture.element && field === gesture.field &&
      !this.pending.slice(0, -1).some((earlier) => earlier.id === id);
    const outdated = this.#stored().filter(isOutdated);
    this.add(gesture);
    this.#forget(outdated.map(({ id }) => id));
  }

  noteSelection(ids) {
    this.#selection = ids;
  }

  acknowledge({ message, gestures }, send) {
    this.send = send;
    this.#forget(gestures);
    if (this.#inFlight?.id !== message) return;
    if (this.#inFlight.selection === this.#selection) this.#selection = null;
    this.#inFlight = null;
  }

  flush() {
    if (this.#inFlight && Date.now() - this.#inFlight.sent < RESEND_AFTER * this.#inFlight.tries) return;
    // Another tab may have typed over a field's text since.
    this.pending = this.pending.filter(({ kind, id }) => kind !== "fill" || localStorage.getItem(this.prefix + id));
    if (!this.pending.length && !this.#selection) return void (this.#inFlight = null);
    const message = { id: randomId(), gestures: this.pending, selection: this.#selection };
    this.#inFlight = { ...message, sent: Date.now(), tries: Math.min(3, (this.#inFlight?.tries ?? 0) + 1) };
    this.send(structuredClone(message));
  }

  get status() {
    if (!this.pending.length) return "Saved";
    return this.#inFlight?.tries > 1 ? "Not saved yet; kept in this browser" : "Saving…";
  }

  #stored() {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(this.prefix));
    return names.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
  }

  #forget(ids) {
    for (const id of ids) localStorage.removeItem(this.prefix + id);
    this.pending = this.pending.filter((gesture) => !ids.includes(gesture.id));
  }
}
