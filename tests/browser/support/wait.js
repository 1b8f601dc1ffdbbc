// Waiting on conditions. The patience only turns a hang into a failure that names the condition.
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 20_000;

/** Resolves with the condition's first true value. */
export async function until(condition) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`this never became true: ${condition}`);
}

/** Messages that have arrived, each to be taken once. */
export class Inbox {
  messages = [];
  #takers = new Set();

  put(message) {
    this.messages.push(message);
    for (const look of this.#takers) look();
  }

  take(matches = () => true) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new Error(`nothing matched ${matches} in ${JSON.stringify(this.messages)}`));
      }, PATIENCE_MS);
      const look = () => {
        const at = this.messages.findIndex(matches);
        if (at < 0) return;
        clearTimeout(timer);
        this.#takers.delete(look);
        resolve(this.messages.splice(at, 1)[0]);
      };
      this.#takers.add(look);
      look();
    });
  }

  async push(event) {
    return (await this.take((message) => message.event === event)).data;
  }
}
