// Runs handlers for one player in memory, with no cluster or clock: for testing rules.
import { inspect, isDeepStrictEqual } from 'node:util';
import { checkInteger, copyObject, deepFreeze, lookUp } from './data.js';
import { payloadProblem } from './payload.js';
import { markUsed } from './pipe.js';
import { Run } from './run.js';

/** @import { StoredDocument } from './call.js' */
/** @import { Effect, Packs, Question, Request, Result } from './run.js' */
/** @import { Handler, Service } from './worker.js' */

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{status: 'success' | 'fail'} & Fields} Reply A failure has `code` and `message`.
 *
 * @typedef {object} RigOptions
 * @property {number} [now] In ms since 1970. Default: the start of 2030, UTC.
 * @property {number | string} [seed] Fixes the random numbers.
 * @property {boolean} [signedIn]
 * @property {Record<string, Fields>} [documents] What the player starts with, by name.
 * @property {Record<string, number>} [balances]
 * @property {Record<string, number>} [items]
 * @property {Record<string, any>} [content] The pack's `custom/NAME.json` files, by name.
 * @property {Record<number, (payload: Fields) => Fields>} [answers] Stand-ins for other services'
 *   questions, by id. To refuse, return `{status: 'fail', code, message}`.
 */

const PLAYER = '00000000-0000-4000-8000-000000000001';
const QUESTIONS_MAX = 8;
const PUSHES_MAX = 64;
const SCORES_MAX = 8;
// Assigning would not do for an item called `__proto__`.
const PLAIN_PROPERTY = { writable: true, enumerable: true, configurable: true };

/** @type {(code: string, message: string) => Reply} */
const failure = (code, message) => ({ status: 'fail', code, message });

/** @type {(name: string, count: number, max: number, what: string) => void} */
function checkCount(name, count, max, what) {
  if (count > max) throw new RangeError(`${name} makes more than ${max} ${what}`);
}

export class Rig {
  /** The player's uuid. @readonly */
  player = PLAYER;
  /**
   * The last call's pushes and broadcasts.
   * @type {{event: string, data: any, delayMs: number, broadcast: boolean}[]}
   */
  pushes = [];
  /**
   * The last call's scores.
   * @type {{board: string, score: number, bestEvent?: string, replay?: object}[]}
   */
  scores = [];
  /**
   * The last call's journal lines. The wallet's are under `wallet:NAME` and `item:NAME`.
   * @type {{currency: string, change: number, balance: number, reason: string, subject: number}[]}
   */
  journal = [];

  /** @type {[string, Handler][]} */
  #handlers;
  /** @type {Map<string, StoredDocument>} */
  #documents = new Map();
  /** @type {Packs} */
  #packs = new Map();
  #packId = '';
  #answers;
  #seed;
  #calls = 0;

  /**
   * @param {Service | Service[]} services What `serve` returned.
   * @param {RigOptions} [options]
   */
  constructor(services, options = {}) {
    markUsed();
    this.#handlers = [services].flat().flatMap((service) => {
      if (service?.handlers) return Object.entries(service.handlers);
      throw new TypeError('a Rig takes what serve() returned: export default serve(...)');
    });
    this.#answers = options.answers ?? {};
    this.#seed = options.seed ?? 1;
    /** What handlers see as `call.now`. */
    this.now = options.now ?? Date.UTC(2030, 0, 1);
    this.signedIn = options.signedIn ?? false;
    /** The wallet. Nothing is held at zero. */
    this.balances = { ...options.balances };
    /** The inventory. */
    this.items = { ...options.items };
    for (const [name, value] of Object.entries(options.documents ?? {})) {
      this.#documents.set(name, { value: copyObject(value, name), format: 1 });
    }
    this.useContent(options.content ?? {});
  }

  /** @param {number} ms */
  advance(ms) {
    this.now += checkInteger(ms, 'ms', 0);
  }

  /**
   * Makes another pack current. Earlier ones are still found by their ids.
   * @param {Record<string, any>} content Its `custom/NAME.json` files, by name.
   */
  useContent(content) {
    this.#packId = `pack-${this.#packs.size + 1}`;
    this.#packs.set(this.#packId, deepFreeze({ custom: copyObject(content, 'content') }));
  }

  /**
   * A copy of the player's document.
   * @param {string} name
   * @returns {Fields | undefined}
   */
  read(name) {
    return structuredClone(this.#documents.get(name)?.value);
  }

  /**
   * Returns the reply, or throws what the handler threw.
   * @param {string | number} handler Its name or id.
   * @param {Fields} [payload]
   * @returns {Reply}
   */
  call(handler, payload = {}) {
    const entry = this.#handlers.find(([name, { id }]) => handler === name || handler === id);
    if (!entry) {
      const names = this.#handlers.map(([name]) => name).join(', ');
      throw new TypeError(`there is no handler ${inspect(handler)}, only ${names}`);
    }
    this.pushes = [];
    this.scores = [];
    this.journal = [];
    const { reply, effects } = this.#settle(entry, copyObject(payload, 'payload'));
    for (const effect of effects) this.#apply(effect);
    return reply;
  }

  /**
   * Runs a handler until it has no more questions.
   * @param {[string, Handler]} entry
   * @param {Fields} payload
   * @returns {{reply: Reply, effects: Effect[]}}
   */
  #settle([name, handler], payload) {
    const problem = payloadProblem(handler.fields ?? {}, payload);
    if (problem) return { reply: failure('invalid_payload', problem), effects: [] };
    const request = { ...this.#request(handler), payload, answers: /** @type {Fields[]} */ ([]) };
    for (;;) {
      const { reply, effects = [], fail, ask, needPack } = this.#runTwice(name, handler, request);
      if (fail) return { reply: failure(fail.code, fail.message), effects };
      if (needPack) {
        const message = `The content pack '${needPack}' is not stored`;
        return { reply: failure('content_missing', message), effects };
      }
      if (!ask) {
        /** @type {(...ways: string[]) => number} */
        const count = (...ways) => effects.filter((effect) => ways.includes(effect.do)).length;
        checkCount(name, count('push', 'broadcast'), PUSHES_MAX, 'pushes');
        checkCount(name, count('score'), SCORES_MAX, 'scores');
        return { reply: { status: 'success', ...reply }, effects };
      }
      checkCount(name, request.answers.length + 1, QUESTIONS_MAX, 'questions');
      const { status, ...answer } = this.#answer(ask);
      if (status === 'fail') return { reply: failure(answer.code, answer.message), effects };
      request.answers.push(answer);
    }
  }

  /**
   * @param {Handler} handler
   * @returns {Request}
   */
  #request(handler) {
    const common = { now: this.now, seed: `${this.#seed}/${this.#calls++}`, pack: this.#packId };
    if (handler.kind === 'question') return common;
    const { player, signedIn, balances, items } = this;
    const documents = Object.fromEntries(this.#documents);
    return { ...common, player, signedIn, balances, items, documents };
  }

  /**
   * A cluster reruns a handler only now and then, so here is where to find one that cannot bear it.
   * @param {string} name
   * @param {Handler} handler
   * @param {Request} request
   * @returns {Result}
   */
  #runTwice(name, handler, request) {
    const run = () => new Run(name, handler, structuredClone(request), this.#packs).result();
    const [first, second] = [run(), run()];
    if (isDeepStrictEqual(first, second)) return first;
    throw new Error(
      `${name} gave two results for one request. Use call.random() and call.now, and keep ` +
        `state in documents.\n${JSON.stringify(first)}\n${JSON.stringify(second)}`,
    );
  }

  /**
   * @param {Question} question
   * @returns {Fields}
   */
  #answer({ handler, payload }) {
    const standIn = this.#answers[handler];
    if (standIn) return copyObject(standIn(payload), `answers[${handler}]()`);
    const entry = this.#handlers.find(([, { id, kind }]) => id === handler && kind === 'question');
    if (entry) return this.#settle(entry, payload).reply;
    throw new Error(`nothing answers ${handler}: give the rig {answers: {${handler}: () => ({})}}`);
  }

  /** @param {Effect} effect */
  #apply({ do: how, ...fields }) {
    const { name, event, data, delayMs, ...rest } = fields;
    if (how === 'write') this.#documents.set(name, /** @type {StoredDocument} */ (rest));
    else if (how === 'erase') this.#documents.delete(name);
    else if (how === 'score') this.scores.push(/** @type {Rig['scores'][0]} */ (rest));
    else if (how === 'journal') this.journal.push(/** @type {Rig['journal'][0]} */ (rest));
    else if (event) this.pushes.push({ event, data, delayMs, broadcast: how === 'broadcast' });
    else this.#move(how, fields);
  }

  /**
   * @param {string} how
   * @param {Fields} effect
   */
  #move(how, { currency, item, amount, reason }) {
    if (amount === 0) return;
    const [pocket, name] = item ? [this.items, item] : [this.balances, currency];
    const change = how.startsWith('spend') ? -amount : amount;
    const balance = (lookUp(pocket, name) ?? 0) + change;
    if (balance === 0) delete pocket[name];
    else Object.defineProperty(pocket, name, { ...PLAIN_PROPERTY, value: balance });
    const account = item ? `item:${name}` : `wallet:${name}`;
    this.journal.push({ currency: account, change, balance, reason, subject: 0 });
  }
}
