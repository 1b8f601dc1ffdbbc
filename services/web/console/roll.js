// Who is in the cluster: each gateway and worker once, however many gateways know of it. One that
// has gone stays for a while, so that a crash is still on show after its replacement has come.
import { serviceIn } from './meter.js';

const GONE_KEPT_MS = 60_000;
const GONE_MAX = 24;
const EVENTS_KEPT = 50;

/**
 * @typedef {import('./meter.js').Status} Status
 *
 * @typedef {object} Member
 * @property {string} role "gateway", or the name of a worker's service.
 * @property {string} host
 * @property {number} pid
 * @property {string} state As the gateway says; or once it has gone, "lost", "stopped" or "silent".
 * @property {Status} facts Its part of the status document.
 * @property {number} [goneAt]
 *
 * @typedef {{at: number, member: Member, what: string}} Change
 */

/** @param {Status[]} statuses */
function membersOf(statuses) {
  /** @type {Map<string, Member>} */
  const members = new Map();
  /** @param {string} role @param {string} state @param {Status} facts */
  const add = (role, state, facts) => {
    const { host, pid } = facts;
    members.set(JSON.stringify([role, host, pid]), { role, host, pid, state, facts });
  };
  for (const { gateway, ready, services } of statuses) {
    add('gateway', ready ? 'ready' : 'not ready', gateway);
    for (const { name, workers } of services) {
      for (const worker of workers) add(name, worker.state, worker);
    }
  }
  return members;
}

export class Roll {
  /** @type {Change[]} Newest first. */
  changes = [];
  /** @type {Map<string, Member>} */
  #members = new Map();
  /** @type {Status[]} */
  #last = [];
  #firstLookAt = Infinity;

  /** @param {string} role */
  of(role) {
    return [...this.#members.values()].filter((member) => member.role === role);
  }

  /** @param {Status[]} statuses @param {number} at */
  take(statuses, at) {
    const present = membersOf(statuses);
    for (const [key, member] of this.#members) {
      if (member.goneAt || present.has(key)) continue;
      Object.assign(member, { goneAt: at, state: this.#fateOf(member, statuses) });
      this.changes.unshift({ at, member, what: member.state });
    }
    for (const [key, member] of present) {
      const known = this.#members.get(key);
      // Other gateways are heard of a little after the first look, however long they have run.
      const startedAt = at - (member.facts.uptimeMs ?? 0);
      const isNews = known ? known.goneAt : startedAt > this.#firstLookAt;
      if (isNews) this.changes.unshift({ at, member, what: 'joined' });
      this.#members.set(key, member);
    }
    this.#last = statuses;
    this.#firstLookAt = Math.min(this.#firstLookAt, at);
    this.#forget(at);
  }

  /** A drain can begin and end between two looks, so only the gateway's count tells a crash. */
  #fateOf(/** @type {Member} */ member, /** @type {Status[]} */ statuses) {
    if (member.role === 'gateway') return 'silent';
    const lostAt = (/** @type {Status | undefined} */ status) =>
      serviceIn(status, member.role)?.workersLost ?? 0;
    const earlier = (/** @type {Status} */ now) =>
      this.#last.find((status) => status.gateway.id === now.gateway.id);
    return statuses.some((now) => lostAt(now) > lostAt(earlier(now))) ? 'lost' : 'stopped';
  }

  #forget(/** @type {number} */ at) {
    this.changes.splice(EVENTS_KEPT);
    const gone = [...this.#members].filter(([, member]) => member.goneAt);
    gone.forEach(([key, { goneAt = at }], i) => {
      if (at - goneAt > GONE_KEPT_MS || i < gone.length - GONE_MAX) this.#members.delete(key);
    });
  }
}
