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
     * @param {Cluster} cluster
     * @param {PlayerOptions} options
     */
    constructor(cluster: Cluster, options: PlayerOptions);
    /**
     * The pushes and broadcasts that the last call, with its messages, sent to this player.
     * @type {Push[]}
     */
    pushes: Push[];
    /** The player's uuid. @readonly */
    readonly player: string;
    signedIn: boolean;
    /**
     * Returns the reply once the call's messages are delivered, or throws what a handler threw.
     * @param {string | number} handler Its name or id.
     * @param {Fields} [payload]
     * @returns {Reply}
     */
    call(handler: string | number, payload?: Fields): Reply;
    /**
     * All that this player has been sent since this was last called.
     * @returns {Push[]}
     */
    takePushes(): Push[];
    #private;
}
/** A cluster in memory, and its first player. */
export class Rig extends RigPlayer {
    /**
     * @param {Service | Service[]} services What `serve` returned.
     * @param {RigOptions} [options]
     */
    constructor(services: Service | Service[], options?: RigOptions);
    set now(ms: number);
    /** What handlers see as `call.now`. Setting it fires no timer, as in an outage. */
    get now(): number;
    set holdsMessages(holds: boolean);
    /** While it is true, messages wait for `deliver`. */
    get holdsMessages(): boolean;
    /** The scores of the last call and its messages. */
    get scores(): import("./rig-records.js").Submission[];
    /**
     * Another player. As in a cluster, others' messages cannot reach a guest who has stored nothing.
     * @param {PlayerOptions} [options]
     */
    addPlayer(options?: PlayerOptions): RigPlayer;
    /**
     * The shared record, if it exists.
     * @param {string} kind
     * @param {string | number} key
     * @returns {RigRecord | undefined}
     */
    record(kind: string, key: string | number): RigRecord | undefined;
    /**
     * As `call`, from your own server.
     * @param {string | number} handler
     * @param {Fields} [payload]
     * @param {{player?: string, requestId?: string}} [options] A shared record needs no `player`.
     * @returns {Reply}
     */
    serverCall(handler: string | number, payload?: Fields, options?: {
        player?: string;
        requestId?: string;
    }): Reply;
    /**
     * Delivers the messages that wait, oldest first, and those that they send. Returns how many.
     * @param {number} [count] The most to deliver.
     */
    deliver(count?: number): number;
    /**
     * Moves the clock on, and fires each timer at its time. Those that fire count as the last call.
     * @param {number} ms
     */
    advance(ms: number): void;
    /**
     * Makes another pack current. Earlier ones are still found by their ids. Throws, as a push
     * would fail, if a service's `checkPack` refuses it.
     * @param {Record<string, any>} content Its `custom/NAME.json` files, by name.
     */
    useContent(content: Record<string, any>): void;
    #private;
}
export type Fields = Record<string, any>;
/**
 * A failure has `code` and `message`.
 */
export type Reply = {
    status: "success" | "fail";
} & Fields;
export type PlayerOptions = Holdings & {
    signedIn?: boolean;
};
export type RigSettings = {
    /**
     * In ms since 1970. Default: the start of 2030, UTC.
     */
    now?: number | undefined;
    /**
     * Fixes the random numbers.
     */
    seed?: string | number | undefined;
    /**
     * The pack's `custom/NAME.json` files, by name.
     */
    content?: Record<string, any> | undefined;
    /**
     * The pack's currencies, items and shop.
     */
    wallet?: RigWallet | undefined;
    /**
     * By name. The players' own scores join them.
     */
    boards?: Record<string, RigBoard> | undefined;
    /**
     * Values for the services' own options.
     */
    options?: Record<string, any> | undefined;
    /**
     * Stand-ins for other services'
     * questions, by id. To refuse, return `{status: 'fail', code, message}`.
     */
    answers?: Record<number, (payload: Fields) => Fields> | undefined;
};
export type RigOptions = RigSettings & PlayerOptions;
import { RigRecord } from './rig-records.js';
import type { Push } from './rig-records.js';
import { Cluster } from './rig-cluster.js';
import type { Service } from './worker.js';
import type { Holdings } from './rig-records.js';
import type { RigWallet } from './rig-wallet.js';
import type { RigBoard } from './rig-boards.js';
