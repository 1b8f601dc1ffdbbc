// The rig's records, and what a handler's effects do to one. The refusals are the cluster's, word
// for word.
import { checkInteger, clone, copyObject, lookUp, packedSize, setOwn } from './data.js';
import { listGoods, noRoomFor, walletProblem } from './run.js';

/** @import { Message, StoredDocument } from './call.js' */
/** @import { Effect, Sort } from './run.js' */

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {Message['from']} Address
 * @typedef {{at: number, handler: number, payload: Fields}} Timer
 * @typedef {{event: string, data: any, delayMs: number, broadcast: boolean}} Push
 * @typedef {{board: string, score: number, tieBreak?: number, bestEvent?: string, replay?: object,
 *   isLatest?: boolean}} Submission
 *
 * @typedef {object} JournalLine The wallet's are under `wallet:NAME` and `item:NAME`.
 * @property {string} currency
 * @property {number} change
 * @property {number} balance
 * @property {string} reason
 * @property {number} subject
 *
 * @typedef {object} Delivery A message under way.
 * @property {Address} from
 * @property {Address} to
 * @property {number} handler
 * @property {number} onRefused
 * @property {Fields} payload
 * @property {[Sort, string, number][]} goods
 * @property {number} hops
 * @property {string} [caller] The player whose request began it.
 * @property {{code: string, reason: string}} [refusal] In one that is going back.
 *
 * @typedef {object} Holdings What a record starts with.
 * @property {Record<string, Fields>} [documents] By name.
 * @property {Record<string, number>} [formats] Those documents' formats, by name. Default: 1.
 * @property {Record<string, number>} [balances]
 * @property {Record<string, number>} [items]
 */

const WALLET_NAMES_MAX = 256;
const KEY_BYTES_MAX = 128;
const SENDS_MAX = 128;
const MESSAGE_BYTES_MAX = 16 * 1024;
const HOPS_MAX = 16;
const TIMERS_MAX = 64;
const TIMER_NAME_BYTES_MAX = 64;
const TIMER_BYTES_MAX = 1024;
const RECIPIENTS_MAX = 1024;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const SHARED_UUID = /^.{14}[89].{4}[89ab]/i;

export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {(holds: unknown, code: string, message: string) => void} */
export function refuseUnless(holds, code, message) {
  if (!holds) throw new Refusal(code, message);
}

/** @type {(text: string, bytesMax: number) => boolean} */
const fits = (text, bytesMax) =>
  text !== '' && Buffer.byteLength(text) <= bytesMax && !text.includes('\0');

/** @type {(name: string, value: unknown) => string} */
export function checkKeyField(name, value) {
  const key = typeof value === 'string' || Number.isInteger(value) ? String(value) : '';
  const rule = `'${name}' must be an integer, or a string of 1 to ${KEY_BYTES_MAX} bytes`;
  refuseUnless(fits(key, KEY_BYTES_MAX), 'invalid_payload', rule);
  return key;
}

/** @type {(uuid: string) => string} */
function checkUuid(uuid) {
  const message = "There is no such player: that is not a player's uuid";
  refuseUnless(UUID.test(uuid) && !SHARED_UUID.test(uuid), 'not_found', message);
  return uuid.toLowerCase();
}

/** @type {(to: Address) => Address} */
function checkTarget(to) {
  if (to.player !== undefined) return { player: checkUuid(to.player) };
  const rule = `The key of a ${to.kind} must have 1 to ${KEY_BYTES_MAX} bytes`;
  refuseUnless(fits(to.key, KEY_BYTES_MAX), 'invalid_payload', rule);
  return to;
}

/** @type {(payload: Fields, bytesMax: number) => Fields} */
function checkPayload(payload, bytesMax) {
  const message = `The payload of a message or timer would be over ${bytesMax} bytes`;
  refuseUnless(packedSize(payload) <= bytesMax, 'too_large', message);
  return payload;
}

/** @type {(name: string) => string} */
function checkTimerName(name) {
  refuseUnless(
    fits(name, TIMER_NAME_BYTES_MAX) && !name.startsWith('um:'),
    'invalid_payload',
    `A timer's name must have 1 to ${TIMER_NAME_BYTES_MAX} bytes, and not start with 'um:'`,
  );
  return name;
}

/** @type {(pocket: Record<string, number>, held: Map<string, number>) => void} */
function refill(pocket, held) {
  for (const name of Object.keys(pocket)) delete pocket[name];
  for (const [name, amount] of held) setOwn(pocket, name, amount);
}

/** A player's record, or a shared one. */
export class RigRecord {
  /** @type {Map<string, StoredDocument>} */
  documents = new Map();
  /**
   * By name.
   * @type {Map<string, Timer>}
   */
  timers = new Map();
  /**
   * The lines that the last call, with its messages, added.
   * @type {JournalLine[]}
   */
  journal = [];
  /** When a shared record is next looked at for deletion, or 0. */
  expiresAt = 0;
  changedAt = 0;

  /**
   * @param {Address} address
   * @param {Holdings} [holdings]
   */
  constructor(address, { documents = {}, formats, balances, items } = {}) {
    /** @readonly */
    this.address = address;
    /** The wallet. Nothing is held at zero. */
    this.balances = { ...balances };
    /** The inventory. */
    this.items = { ...items };
    for (const [name, value] of Object.entries(documents)) {
      const format = checkInteger(lookUp(formats, name) ?? 1, 'the format', 1);
      this.documents.set(name, { value: copyObject(value, name), format });
    }
  }

  /**
   * A copy of the document.
   * @param {string} name
   * @returns {Fields | undefined}
   */
  read(name) {
    return clone(this.documents.get(name)?.value);
  }
}

/** What one call does to its record. Until `commit`, a step may throw a `Refusal`. */
export class Draft {
  hasChanges = false;
  /** @type {Delivery[]} */
  deliveries = [];
  /** @type {(Push & {to?: string[]})[]} */
  pushes = [];
  /** @type {Submission[]} */
  scores = [];
  /** @type {JournalLine[]} */
  #journal = [];
  #recipients = 0;
  #now;
  #origin;
  #timers;
  #expiresAt;

  /**
   * @param {RigRecord} record
   * @param {number} now
   * @param {{hops: number, caller?: string}} origin Of the message that it handles, or 0 hops.
   */
  constructor(record, now, origin) {
    this.record = record;
    this.documents = new Map(record.documents);
    this.held = {
      currency: new Map(Object.entries(record.balances)),
      item: new Map(Object.entries(record.items)),
    };
    this.#now = now;
    this.#origin = origin;
    this.#timers = new Map(record.timers);
    this.#expiresAt = record.expiresAt;
  }

  /**
   * A gift must fit. A return or a shared record's payout is owed, and may pass the cap on names.
   * @param {Delivery} delivery
   */
  receive({ from, goods, refusal }) {
    const isOwed = Boolean(refusal || from.kind);
    for (const [sort, name, amount] of goods) {
      if (isOwed && walletProblem(sort, name, this.held[sort].get(name) ?? 0, amount)) {
        throw new RangeError(`the record is owed more ${name} than its wallet can hold`);
      }
      this.#move(sort, name, amount, refusal ? 'um:returned' : 'um:received', isOwed);
    }
  }

  /** @param {Effect} effect */
  apply({ do: how, ...fields }) {
    const { name, ...rest } = fields;
    switch (how) {
      case 'write':
        this.documents.set(name, /** @type {StoredDocument} */ (rest));
        break;
      case 'erase':
        if (!this.documents.delete(name)) return;
        break;
      case 'score':
        this.scores.push(/** @type {Submission} */ (fields));
        break;
      case 'setScore':
        this.scores.push(/** @type {Submission} */ ({ ...fields, isLatest: true }));
        break;
      case 'journal':
        this.#journal.push(/** @type {JournalLine} */ (fields));
        break;
      case 'send':
        this.#send(fields);
        break;
      case 'schedule':
        this.#schedule(fields);
        break;
      case 'cancel':
        if (!this.#timers.delete(checkTimerName(name))) return;
        break;
      case 'expire':
        if (fields.at === 0 && this.#expiresAt === 0) return;
        this.#expiresAt = fields.at && Math.max(fields.at, this.#now);
        break;
      case 'push':
      case 'broadcast':
        return this.#push(fields, how === 'broadcast');
      default: {
        const { currency, item, amount, reason } = fields;
        const by = how.startsWith('spend') ? -amount : amount;
        return this.#move(item ? 'item' : 'currency', item ?? currency, by, reason);
      }
    }
    this.hasChanges = true;
  }

  /** @type {(sort: Sort, name: string, by: number, reason: string, isOwed?: boolean) => void} */
  #move(sort, name, change, reason, isOwed = false) {
    if (change === 0) return;
    const pocket = this.held[sort];
    const held = pocket.get(name) ?? 0;
    const isCrowded = change > 0 && held === 0 && pocket.size >= WALLET_NAMES_MAX && !isOwed;
    const problem = isCrowded ? noRoomFor(name, change) : walletProblem(sort, name, held, change);
    if (problem) throw new Refusal(...problem);
    const balance = held + change;
    if (balance === 0) pocket.delete(name);
    else pocket.set(name, balance);
    const currency = `${sort === 'item' ? 'item' : 'wallet'}:${name}`;
    this.#journal.push({ currency, change, balance, reason, subject: 0 });
    this.hasChanges = true;
  }

  /** @type {(effect: Fields, broadcast: boolean) => void} */
  #push({ event, data, delayMs = 0, to }, broadcast) {
    const players = to?.map((/** @type {string} */ uuid) => checkUuid(uuid));
    this.#recipients += players?.length ?? 0;
    const message = `A call may push to at most ${RECIPIENTS_MAX} named players`;
    refuseUnless(this.#recipients <= RECIPIENTS_MAX, 'too_large', message);
    this.pushes.push({ event, data, delayMs, broadcast, to: players });
  }

  /** @param {Fields} effect */
  #send({ to, handler, payload, onRefused = 0, goods = {} }) {
    const { caller, hops } = this.#origin;
    const ends = { from: this.record.address, to: checkTarget(to) };
    const tooMany = `A call may send at most ${SENDS_MAX} messages`;
    refuseUnless(this.deliveries.length < SENDS_MAX, 'too_large', tooMany);
    refuseUnless(hops < HOPS_MAX, 'too_large', `A chain of messages may have at most ${HOPS_MAX}`);
    const listed = listGoods(goods) ?? [];
    for (const [sort, name, amount] of listed) this.#move(sort, name, -amount, 'um:sent');
    checkPayload(payload, MESSAGE_BYTES_MAX);
    const contents = { handler, onRefused, payload, goods: listed };
    this.deliveries.push({ ...ends, ...contents, caller, hops: hops + 1 });
  }

  /** @param {Fields} effect */
  #schedule({ name, at, handler, payload = {} }) {
    this.#timers.set(checkTimerName(name), { at: Math.max(at, this.#now), handler, payload });
    const tooMany = `A record may have at most ${TIMERS_MAX} timers`;
    refuseUnless(this.#timers.size <= TIMERS_MAX, 'too_large', tooMany);
    checkPayload(payload, TIMER_BYTES_MAX);
  }

  commit() {
    const { record } = this;
    record.documents = this.documents;
    record.timers = this.#timers;
    record.expiresAt = this.#expiresAt;
    record.changedAt = this.#now;
    record.journal.push(...this.#journal);
    refill(record.balances, this.held.currency);
    refill(record.items, this.held.item);
  }
}
