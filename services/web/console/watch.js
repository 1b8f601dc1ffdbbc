// Asks for the cluster's status once a second, whichever view is open, and remembers it.
import { asConsoleError, ask } from './api.js';
import { Meter } from './meter.js';
import { Roll } from './roll.js';

export const INTERVAL_MS = 1000;
// Gateways report once a second, so one that has missed a few is taken for gone.
const SILENT_MS = 4000;

export class Watch {
  meter = new Meter();
  roll = new Roll();
  /** @type {import('./meter.js').Status[]} The gateway that answered is first. */
  gateways = [];
  /** @type {import('./api.js').Reply} */
  redis = {};
  #isStopped = false;

  /** Resolves with the error, if there was one. */
  async look() {
    try {
      const { time, gateways, redis } = await ask('status');
      this.gateways = gateways.filter((/** @type {any} */ each) => each.ageMs < SILENT_MS);
      this.redis = redis;
      this.meter.take(this.gateways);
      this.roll.take(this.gateways, time);
      return null;
    } catch (error) {
      const failure = asConsoleError(error);
      this.meter.take([]);
      return failure;
    }
  }

  /** @param {(error: import('./api.js').ConsoleError | null) => void} onLook */
  async run(onLook) {
    while (!this.#isStopped) {
      await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
      const error = this.#isStopped ? null : await this.look();
      if (!this.#isStopped) onLook(error);
    }
  }

  stop() {
    this.#isStopped = true;
  }

  /** The services that some gateway still expects workers for, in order of name. */
  get services() {
    const all = this.gateways.flatMap((status) => status.services);
    const wanted = all.filter(({ name, retired }) => !retired || this.roll.of(name).length > 0);
    return /** @type {string[]} */ ([...new Set(wanted.map(({ name }) => name))]).sort();
  }
}
