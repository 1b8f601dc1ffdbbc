// Runs handlers in memory, with no cluster or clock: for testing rules.
import { checkInteger, copyObject } from './data.js';
import { markUsed } from './pipe.js';
import { RigRecord } from './rig-records.js';
import { Host } from './rig-host.js';
import { Cluster } from './rig-cluster.js';

/** @import { RigBoard } from './rig-boards.js' */
/** @import { Holdings, Push } from './rig-records.js' */
/** @import { RigWallet } from './rig-wallet.js' */
/** @import { Service } from './worker.js' */

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{status: 'success' | 'fail'} & Fields} Reply A failure has `code` and `message`.
 * @typedef {Holdings & {signedIn?: boolean}} PlayerOptions
 *
 * @typedef {object} RigSettings
 * @property {number} [now] In ms since 1970. Default: the start of 2030, UTC.
 * @property {number | string} [seed] Fixes the random numbers.
 * @property {Record<string, any>} [content] The pack's `custom/NAME.json` files, by name.
 * @property {RigWallet} [wallet] The pack's currencies, items and shop.
 * @property {Record<string, RigBoard>} [boards] By name. The players' own scores join them.
 * @property {Record<string, any>} [options] Values for the services' own options.
 * @property {Record<number, (payload: Fields) => Fields>} [answers] Stand-ins for other services'
 *   questions, by id. To refuse, return `{status: 'fail', code, message}`.
 *
 * @typedef {RigSettings & PlayerOptions} RigOptions
 */

export class RigPlayer extends RigRecord {
  /**
   * The pushes and broadcasts that the last call, with its messages, sent to this player.
   * @type {Push[]}
   */
  pushes = [];
  /** @type {Push[]} */
  #inbox = [];
  #cluster;

  /**
   * @param {Cluster} cluster
   * @param {PlayerOptions} options
   */
  constructor(cluster, options) {
    const uuid = `00000000-0000-4000-8000-${String(cluster.players.size + 1).padStart(12, '0')}`;
    super({ player: uuid }, options);
    /** The player's uuid. @readonly */
    this.player = uuid;
    this.signedIn = options.signedIn ?? false;
    this.#cluster = cluster;
    cluster.add(this);
    cluster.players.set(uuid, { record: this, inbox: this.#inbox });
  }

  /**
   * Returns the reply once the call's messages are delivered, or throws what a handler threw.
   * @param {string | number} handler Its name or id.
   * @param {Fields} [payload]
   * @returns {Reply}
   */
  call(handler, payload = {}) {
    const { player } = this;
    return this.#cluster.request('client', handler, copyObject(payload, 'payload'), { player });
  }

  /**
   * All that this player has been sent since this was last called.
   * @returns {Push[]}
   */
  takePushes() {
    return this.#inbox.splice(0);
  }
}

/** A cluster in memory, and its first player. */
export class Rig extends RigPlayer {
  #cluster;

  /**
   * @param {Service | Service[]} services What `serve` returned.
   * @param {RigOptions} [options]
   */
  constructor(services, options = {}) {
    markUsed();
    const now = options.now ?? Date.UTC(2030, 0, 1);
    const cluster = new Cluster(new Host([services].flat(), options, now), now);
    super(cluster, options);
    this.#cluster = cluster;
  }

  /** What handlers see as `call.now`. Setting it fires no timer, as in an outage. */
  get now() {
    return this.#cluster.now;
  }

  set now(ms) {
    this.#cluster.now = ms;
  }

  /** While it is true, messages wait for `deliver`. */
  get holdsMessages() {
    return this.#cluster.holdsMessages;
  }

  set holdsMessages(holds) {
    this.#cluster.holdsMessages = holds;
  }

  /** The scores of the last call and its messages. */
  get scores() {
    return this.#cluster.scores;
  }

  /**
   * Another player. As in a cluster, others' messages cannot reach a guest who has stored nothing.
   * @param {PlayerOptions} [options]
   */
  addPlayer(options = {}) {
    return new RigPlayer(this.#cluster, options);
  }

  /**
   * The shared record, if it exists.
   * @param {string} kind
   * @param {string | number} key
   * @returns {RigRecord | undefined}
   */
  record(kind, key) {
    return this.#cluster.find({ kind, key: String(key) });
  }

  /**
   * As `call`, from your own server.
   * @param {string | number} handler
   * @param {Fields} [payload]
   * @param {{player?: string, requestId?: string}} [options] A shared record needs no `player`.
   * @returns {Reply}
   */
  serverCall(handler, payload = {}, options = {}) {
    return this.#cluster.request('server', handler, copyObject(payload, 'payload'), options);
  }

  /**
   * Delivers the messages that wait, oldest first, and those that they send. Returns how many.
   * @param {number} [count] The most to deliver.
   */
  deliver(count = Infinity) {
    return this.#cluster.deliver(count);
  }

  /**
   * Moves the clock on, and fires each timer at its time. Those that fire count as the last call.
   * @param {number} ms
   */
  advance(ms) {
    this.#cluster.advance(this.now + checkInteger(ms, 'ms', 0));
  }

  /**
   * Makes another pack current. Earlier ones are still found by their ids. Throws, as a push
   * would fail, if a service's `checkPack` refuses it.
   * @param {Record<string, any>} content Its `custom/NAME.json` files, by name.
   */
  useContent(content) {
    this.#cluster.host.useContent(content);
  }
}
