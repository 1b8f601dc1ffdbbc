// The rig's stand-in for a cluster: it keeps the records, delivers their messages and fires their
// timers. Where a cluster would park one for its operator, it throws.
import { isDeepStrictEqual } from 'node:util';
import { clone } from './data.js';
import { checkKeyField, Draft, Refusal, refuseUnless, RigRecord } from './rig-records.js';
import { goodsOf } from './run.js';
import { checkFields } from './rig-host.js';

/** @import { Address, Fields, Delivery, Push, Submission } from './rig-records.js' */
/** @import { Reply } from './rig.js' */
/** @import { Request } from './run.js' */
/** @import { Entry, Host } from './rig-host.js' */

/** @typedef {{record: {signedIn: boolean, pushes: Push[]}, inbox: Push[]}} Listener */

const NO_PLAYER = 'There is no such player, or they have stored nothing yet';
// With these a message or a timer has not been ruled on, and is tried again.
const FAULTS = [
  ...['internal_error', 'content_missing', 'handler_not_found'],
  ...['busy', 'rate_limited', 'timeout', 'unavailable'],
];
const TIMER_FAULTS = [...FAULTS, 'invalid_payload', 'too_large'];
const EXPIRY_QUIET_MS = 60 * 1000;
const EXPIRY_RETRY_MS = 60 * 60 * 1000;
const FIRINGS_AT_ONE_TIME_MAX = 1000;

/** @type {(address: Address) => string} */
const nameOf = ({ player, kind, key }) => player ?? `${kind}/${key}`;

/** @type {(record: RigRecord) => boolean} */
const holdsGoods = ({ balances, items }) => Object.keys({ ...balances, ...items }).length > 0;

/**
 * The refusal that the action ends in, if any. One with a code among `faults` is thrown.
 * @type {(act: () => unknown, faults?: string[], where?: string) => Refusal | undefined}
 */
function attempt(act, faults = [], where = '') {
  try {
    act();
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!faults.includes(error.code)) return error;
    throw new Error(`${where} fails with ${error.code}: ${error.message}`, { cause: error });
  }
}

/** @type {(first: Fields, again: Fields) => void} */
function checkRepeat(first, again) {
  const isSameTarget = first.target === again.target;
  const how = isSameTarget ? 'with another handler or payload' : 'for another player or record';
  const message = `This requestId was already used ${how}`;
  refuseUnless(isDeepStrictEqual(first, again), 'request_id_reused', message);
}

export class Cluster {
  /** @type {Map<string, Listener>} */
  players = new Map();
  /** @type {Submission[]} */
  scores = [];
  holdsMessages = false;
  /** @type {Map<string, RigRecord>} */
  #records = new Map();
  /** @type {WeakSet<RigRecord>} */
  #written = new WeakSet();
  /** @type {Delivery[]} */
  #deliveries = [];
  /** @type {Map<string, {request: Fields, reply: Reply}>} */
  #serverReceipts = new Map();

  /**
   * @param {Host} host
   * @param {number} now
   */
  constructor(host, now) {
    this.host = host;
    this.now = now;
  }

  /** @param {RigRecord} record */
  add(record) {
    this.#records.set(nameOf(record.address), record);
  }

  /** @param {Address} address */
  find(address) {
    return this.#records.get(nameOf(address));
  }

  /** A new guest has no record yet, and so only their own requests reach them. */
  #findStored(/** @type {Address} */ address) {
    const record = this.find(address);
    if (!record || this.#written.has(record) || this.#isSignedIn(address.player)) return record;
    return record.documents.size > 0 || holdsGoods(record) ? record : undefined;
  }

  #forgetLastCall() {
    this.scores = [];
    for (const record of this.#records.values()) record.journal = [];
    for (const { record } of this.players.values()) record.pushes = [];
  }

  /**
   * @param {'client' | 'server'} access
   * @param {string | number} handler
   * @param {Fields} payload
   * @param {{player?: string, requestId?: string}} sender
   * @returns {Reply}
   */
  request(access, handler, payload, { player, requestId }) {
    const entry = this.host.find(handler);
    const { id, record: rule } = entry.handler;
    const target = rule ? `${rule.kind}/${payload[rule.key ?? '']}` : player;
    const request = { target, id, payload };
    this.#forgetLastCall();
    /** @type {Reply} */
    let reply = { status: 'success' };
    const refusal = attempt(() => {
      const isAllowed = (entry.handler.access ?? 'client') === access;
      refuseUnless(isAllowed, 'handler_not_found', 'Handler Not Found');
      const first = requestId === undefined ? undefined : this.#serverReceipts.get(requestId);
      if (first) checkRepeat(first.request, request);
      reply = first?.reply ?? { ...reply, ...this.#serve(entry, payload, player) };
    });
    if (refusal) return { status: 'fail', code: refusal.code, message: refusal.message };
    if (requestId !== undefined && entry.handler.kind !== 'read') {
      this.#serverReceipts.set(requestId, { request, reply });
    }
    if (!this.holdsMessages) this.#deliverAll();
    return clone(reply);
  }

  /** @type {(entry: Entry, payload: Fields, player?: string) => Fields} */
  #serve(entry, payload, player) {
    const { kind, record: rule, access } = entry.handler;
    if (kind === 'question') {
      checkFields(entry, payload);
      const { reply, effects } = this.host.run(entry, { now: this.now, payload });
      const draft = new Draft(new RigRecord({ player: '' }), this.now, { hops: 0 });
      for (const effect of effects) draft.apply(effect);
      this.#commit(draft);
      return reply;
    }
    const record = rule ? this.#sharedRecord(entry, payload) : this.#playerRecord(entry, player);
    const caller = access === 'server' ? undefined : player;
    checkFields(entry, payload);
    const draft = new Draft(record, this.now, { hops: 0, caller });
    return this.#run(entry, draft, { payload, player, signedIn: this.#isSignedIn(caller) });
  }

  /** @type {(entry: Entry, player?: string) => RigRecord} */
  #playerRecord({ name, handler: { access, kind } }, player) {
    if (player === undefined) throw new TypeError(`${name} has no record, so it needs a {player}`);
    const record = access === 'server' ? this.#findStored({ player }) : this.find({ player });
    if (!record || !this.players.has(player)) throw new Refusal('not_found', NO_PLAYER);
    // Even a refusal leaves a receipt.
    if (kind !== 'read') this.#written.add(record);
    return record;
  }

  /** @type {(entry: Entry, payload: Fields) => RigRecord} */
  #sharedRecord(entry, payload) {
    const { kind = '', key: field = '', create } = entry.handler.record ?? {};
    // A field's own rule says more than that of all keys.
    if (attempt(() => checkKeyField(field, payload[field]))) checkFields(entry, payload);
    const address = { kind, key: checkKeyField(field, payload[field]) };
    const record = this.find(address);
    refuseUnless(record || create, 'not_found', `There is no such ${kind.replace(/^um\./, '')}`);
    return record ?? new RigRecord(address);
  }

  /** @param {string} [player] */
  #isSignedIn(player = '') {
    return this.players.get(player)?.record.signedIn ?? false;
  }

  /**
   * Runs the handler, and commits what it does.
   * @type {(entry: Entry, draft: Draft, known: Partial<Request>) => Fields}
   */
  #run(entry, draft, known) {
    const { reply, effects } = this.host.run(entry, {
      ...known,
      now: this.now,
      key: draft.record.address.key,
      documents: Object.fromEntries(draft.documents),
      balances: Object.fromEntries(draft.held.currency),
      items: Object.fromEntries(draft.held.item),
    });
    for (const effect of effects) draft.apply(effect);
    this.#commit(draft, known.player);
    return reply;
  }

  /** @type {(draft: Draft, player?: string) => void} */
  #commit(draft, player = '') {
    if (draft.hasChanges) {
      draft.commit();
      this.add(draft.record);
      this.#written.add(draft.record);
    }
    this.#deliveries.push(...draft.deliveries);
    for (const submitted of draft.scores) {
      const { board, score, tieBreak, isLatest, replay } = submitted;
      const row = { uuid: player, name: '', score, time: this.now, hasReplay: Boolean(replay) };
      this.scores.push(submitted);
      this.host.boards.submit(board, { ...row, tieBreak, isLatest }, this.#isSignedIn(player));
    }
    for (const { to = [player], ...push } of draft.pushes) {
      for (const uuid of push.broadcast ? this.players.keys() : to) {
        const listener = this.players.get(uuid);
        listener?.record.pushes.push(push);
        listener?.inbox.push(push);
      }
    }
  }

  /** @type {(id: number, address: Address) => Entry} */
  #internal(id, address) {
    const entry = this.host.find(id);
    const { access, record: { kind = address.kind } = {} } = entry.handler;
    if (access === 'internal' && kind === address.kind) return entry;
    throw new TypeError(
      access === 'internal'
        ? `${entry.name} is for a record of the kind '${kind}', not for ${nameOf(address)}`
        : `${entry.name} must declare access: 'internal' to take a message or a timer`,
    );
  }

  /** @param {number} count */
  deliver(count) {
    this.#forgetLastCall();
    return this.#deliverAll(count);
  }

  #deliverAll(count = Infinity) {
    let delivered = 0;
    for (; delivered < count && this.#deliveries.length > 0; delivered++) {
      this.#deliverOne(/** @type {Delivery} */ (this.#deliveries.shift()));
    }
    return delivered;
  }

  /** @param {Delivery} delivery */
  #deliverOne(delivery) {
    const { from, to, handler, onRefused, goods } = delivery;
    const entry = handler === 0 ? undefined : this.#internal(handler, to);
    const where = `the message for ${entry?.name} on ${nameOf(to)}`;
    const refusal = attempt(() => this.#take(delivery, entry), FAULTS, where);
    if (!refusal) return;
    if (delivery.refusal) {
      // Nothing refuses a return: without its handler's changes, the goods are still taken in.
      this.#take(delivery);
    } else if (onRefused !== 0 || goods.length > 0) {
      const back = { from: to, to: from, handler: onRefused, onRefused: 0 };
      const { code, message: reason } = refusal;
      this.#deliveries.push({ ...delivery, ...back, refusal: { code, reason } });
    }
  }

  /** @type {(delivery: Delivery, entry?: Entry) => void} */
  #take(delivery, entry) {
    const { to, payload, caller } = delivery;
    const { player } = to;
    const record = player === caller ? this.find(to) : this.#findStored(to);
    const mayCreate = !player && (delivery.refusal || entry?.handler.record?.create);
    refuseUnless(record || mayCreate, 'not_found', player ? NO_PLAYER : 'There is no such record');
    if (entry) checkFields(entry, payload);
    const draft = new Draft(record ?? new RigRecord(to), this.now, delivery);
    draft.receive(delivery);
    const signedIn = player === caller && this.#isSignedIn(caller);
    const message = { from: delivery.from, goods: goodsOf(delivery.goods), ...delivery.refusal };
    if (entry) this.#run(entry, draft, { payload, player, signedIn, message });
    else this.#commit(draft);
  }

  /** @param {number} until */
  advance(until) {
    /** @type {Map<RigRecord, number>} */
    const firings = new Map();
    let hasFired = false;
    for (let due; (due = this.#nextDue(until)); ) {
      const { record, name, at } = due;
      if (at > this.now) firings.clear();
      this.now = Math.max(this.now, at);
      if (name === undefined) {
        this.#expire(record);
        continue;
      }
      const count = (firings.get(record) ?? 0) + 1;
      if (count > FIRINGS_AT_ONE_TIME_MAX) {
        throw new RangeError(`the timer '${name}' keeps being set for a time that has come`);
      }
      firings.set(record, count);
      if (!hasFired) this.#forgetLastCall();
      hasFired = true;
      this.#fire(record, name);
      if (!this.holdsMessages) this.#deliverAll();
    }
    this.now = until;
  }

  /** An expiry has no name. @param {number} until */
  #nextDue(until) {
    /** @type {{record: RigRecord, name?: string, at: number} | undefined} */
    let due;
    /** @type {(record: RigRecord, at: number, name?: string) => void} */
    const consider = (record, at, name) => {
      if (at <= until && at < (due?.at ?? Infinity)) due = { record, name, at };
    };
    for (const record of this.#records.values()) {
      for (const [name, { at }] of record.timers) consider(record, at, name);
      if (record.expiresAt !== 0) consider(record, record.expiresAt);
    }
    return due;
  }

  /** @type {(record: RigRecord, name: string) => void} */
  #fire(record, name) {
    const { handler = 0, payload = {} } = record.timers.get(name) ?? {};
    record.timers.delete(name);
    record.changedAt = this.now;
    const entry = this.#internal(handler, record.address);
    const run = () => {
      checkFields(entry, payload);
      const draft = new Draft(record, this.now, { hops: 0 });
      this.#run(entry, draft, { payload, player: record.address.player });
    };
    attempt(run, TIMER_FAULTS, `the timer '${name}' of ${nameOf(record.address)}`);
  }

  /** @param {RigRecord} record */
  #expire(record) {
    const { address, timers, changedAt } = record;
    const isSending = this.#deliveries.some(({ from }) => from === address);
    const isInUse = timers.size > 0 || holdsGoods(record) || isSending;
    if (isInUse) record.expiresAt = this.now + EXPIRY_RETRY_MS;
    else if (this.now < changedAt + EXPIRY_QUIET_MS) record.expiresAt = changedAt + EXPIRY_QUIET_MS;
    else this.#records.delete(nameOf(address));
  }
}
