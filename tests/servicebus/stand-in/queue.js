// A queue with scheduled messages and peek-locks, which remembers what happened to it.

const { randomBytes } = require("node:crypto");

const SCHEDULED = "x-opt-scheduled-enqueue-time";

class Queue {
  constructor({ lockSeconds = 60, maxMessageBytes = 256 * 1024, faults = [] }) {
    this.lockSeconds = lockSeconds;
    this.maxMessageBytes = maxMessageBytes;
    /** What goes wrong with the next transfers, one entry for each. */
    this.faults = faults;
    this.consumers = new Set();
    this.ready = [];
    this.locks = new Map();
    /** What tests read: the transfers that came, and the fate of each stored message. */
    this.history = { transfers: [], messages: [] };
  }

  store(message) {
    const scheduledAt = message.message_annotations?.[SCHEDULED];
    const story = {
      messageId: message.message_id,
      scheduledAt,
      deliveredAt: [],
      renewals: 0,
      completed: false,
    };
    const entry = { message, story, number: this.history.messages.push(story) };
    this.#offerAt(entry, scheduledAt?.getTime() ?? 0);
  }

  /** Hands waiting messages to consumers that have credit. */
  pump() {
    for (const consumer of this.consumers) {
      while (this.ready.length > 0 && consumer.hasCredit()) {
        const entry = this.ready.shift();
        const token = randomBytes(16);
        entry.story.deliveredAt.push(new Date());
        consumer.deliver(entry, token, this.#lock(token.toString("hex"), entry));
      }
    }
  }

  /** Returns when the lock now ends, or nothing if it was lost. */
  renew(token) {
    const entry = this.#unlock(token);
    if (entry) {
      entry.story.renewals += 1;
      return this.#lock(token, entry);
    }
  }

  complete(token) {
    const entry = this.#unlock(token);
    if (entry) entry.story.completed = true;
  }

  abandon(token) {
    const entry = this.#unlock(token);
    if (entry) this.#offerAt(entry, 0);
  }

  #offerAt(entry, time) {
    const wait = time - Date.now();
    if (wait > 0) {
      // Node's timers overflow after 24 days.
      setTimeout(() => this.#offerAt(entry, time), Math.min(wait, 60_000));
    } else {
      this.ready.push(entry);
      this.pump();
    }
  }

  #lock(token, entry) {
    const length = this.lockSeconds * 1000;
    this.locks.set(token, { entry, timer: setTimeout(() => this.abandon(token), length) });
    return new Date(Date.now() + length);
  }

  #unlock(token) {
    const lock = this.locks.get(token);
    this.locks.delete(token);
    clearTimeout(lock?.timer);
    return lock?.entry;
  }
}

module.exports = { Queue };
