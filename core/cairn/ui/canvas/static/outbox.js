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
    this.pending = Object.keys(localStorage)
      .filter((name) => name.startsWith(this.prefix))
      .map((name) => JSON.parse(localStorage.getItem(name)))
      .sort((a, b) => a.time - b.time);
  }

  add(gesture) {
    const time = Math.max(Date.now(), (this.pending.at(-1)?.time ?? 0) + 1);
    const numbered = { ...gesture, id: randomId(), time };
    this.pending.push(numbered);
    localStorage.setItem(this.prefix + numbered.id, JSON.stringify(numbered));
  }

  noteSelection(ids) {
    this.#selection = ids;
  }

  acknowledge({ message, gestures }, send) {
    this.send = send;
    for (const id of gestures) localStorage.removeItem(this.prefix + id);
    this.pending = this.pending.filter((gesture) => !gestures.includes(gesture.id));
    if (this.#inFlight?.id !== message) return;
    if (this.#inFlight.selection === this.#selection) this.#selection = null;
    this.#inFlight = null;
  }

  flush() {
    if (this.#inFlight && Date.now() - this.#inFlight.sent < RESEND_AFTER * this.#inFlight.tries) return;
    if (!this.pending.length && !this.#selection) return void (this.#inFlight = null);
    const message = { id: randomId(), gestures: this.pending, selection: this.#selection };
    this.#inFlight = { ...message, sent: Date.now(), tries: Math.min(3, (this.#inFlight?.tries ?? 0) + 1) };
    this.send(structuredClone(message));
  }

  get status() {
    if (!this.pending.length) return "Saved";
    return this.#inFlight?.tries > 1 ? "Not saved yet; kept in this browser" : "Saving…";
  }
}
