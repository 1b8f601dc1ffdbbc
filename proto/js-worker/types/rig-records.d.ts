export function refuseUnless(holds: unknown, code: string, message: string): void;
export function checkKeyField(name: string, value: unknown): string;
export class Refusal extends Error {
    /**
     * @param {string} code
     * @param {string} message
     */
    constructor(code: string, message: string);
    code: string;
}
/** A player's record, or a shared one. */
export class RigRecord {
    /**
     * @param {Address} address
     * @param {Holdings} [holdings]
     */
    constructor(address: Address, { documents, formats, balances, items }?: Holdings);
    /** @type {Map<string, StoredDocument>} */
    documents: Map<string, StoredDocument>;
    /**
     * By name.
     * @type {Map<string, Timer>}
     */
    timers: Map<string, Timer>;
    /**
     * The lines that the last call, with its messages, added.
     * @type {JournalLine[]}
     */
    journal: JournalLine[];
    /** When a shared record is next looked at for deletion, or 0. */
    expiresAt: number;
    changedAt: number;
    /** @readonly */
    readonly address: {
        player: string;
        kind?: undefined;
        key?: undefined;
    } | {
        player?: undefined;
        kind: string;
        key: string;
    };
    /** The wallet. Nothing is held at zero. */
    balances: {
        [x: string]: number;
    };
    /** The inventory. */
    items: {
        [x: string]: number;
    };
    /**
     * A copy of the document.
     * @param {string} name
     * @returns {Fields | undefined}
     */
    read(name: string): Fields | undefined;
}
/** What one call does to its record. Until `commit`, a step may throw a `Refusal`. */
export class Draft {
    /**
     * @param {RigRecord} record
     * @param {number} now
     * @param {{hops: number, caller?: string}} origin Of the message that it handles, or 0 hops.
     */
    constructor(record: RigRecord, now: number, origin: {
        hops: number;
        caller?: string;
    });
    hasChanges: boolean;
    /** @type {Delivery[]} */
    deliveries: Delivery[];
    /** @type {(Push & {to?: string[]})[]} */
    pushes: (Push & {
        to?: string[];
    })[];
    /** @type {Submission[]} */
    scores: Submission[];
    record: RigRecord;
    documents: Map<string, StoredDocument>;
    held: {
        currency: Map<string, number>;
        item: Map<string, number>;
    };
    /**
     * A gift must fit. A return or a shared record's payout is owed, and may pass the cap on names.
     * @param {Delivery} delivery
     */
    receive({ from, goods, refusal }: Delivery): void;
    /** @param {Effect} effect */
    apply({ do: how, ...fields }: Effect): void;
    commit(): void;
    #private;
}
export type Fields = Record<string, any>;
export type Address = Message["from"];
export type Timer = {
    at: number;
    handler: number;
    payload: Fields;
};
export type Push = {
    event: string;
    data: any;
    delayMs: number;
    broadcast: boolean;
};
export type Submission = {
    board: string;
    score: number;
    tieBreak?: number;
    bestEvent?: string;
    replay?: object;
    isLatest?: boolean;
};
/**
 * The wallet's are under `wallet:NAME` and `item:NAME`.
 */
export type JournalLine = {
    currency: string;
    change: number;
    balance: number;
    reason: string;
    subject: number;
};
/**
 * A message under way.
 */
export type Delivery = {
    from: Address;
    to: Address;
    handler: number;
    onRefused: number;
    payload: Fields;
    goods: [Sort, string, number][];
    hops: number;
    /**
     * The player whose request began it.
     */
    caller?: string | undefined;
    /**
     * In one that is going back.
     */
    refusal?: {
        code: string;
        reason: string;
    } | undefined;
};
/**
 * What a record starts with.
 */
export type Holdings = {
    /**
     * By name.
     */
    documents?: Record<string, Fields> | undefined;
    /**
     * Those documents' formats, by name. Default: 1.
     */
    formats?: Record<string, number> | undefined;
    balances?: Record<string, number> | undefined;
    items?: Record<string, number> | undefined;
};
import type { StoredDocument } from './call.js';
import type { Effect } from './run.js';
import type { Message } from './call.js';
import type { Sort } from './run.js';
