export class Cluster {
    /**
     * @param {Host} host
     * @param {number} now
     */
    constructor(host: Host, now: number);
    /** @type {Map<string, Listener>} */
    players: Map<string, Listener>;
    /** @type {Submission[]} */
    scores: Submission[];
    holdsMessages: boolean;
    host: Host;
    now: number;
    /** @param {RigRecord} record */
    add(record: RigRecord): void;
    /** @param {Address} address */
    find(address: Address): RigRecord | undefined;
    /**
     * @param {'client' | 'server'} access
     * @param {string | number} handler
     * @param {Fields} payload
     * @param {{player?: string, requestId?: string}} sender
     * @returns {Reply}
     */
    request(access: "client" | "server", handler: string | number, payload: Fields, { player, requestId }: {
        player?: string;
        requestId?: string;
    }): Reply;
    /** @param {number} count */
    deliver(count: number): number;
    /** @param {number} until */
    advance(until: number): void;
    #private;
}
export type Listener = {
    record: {
        signedIn: boolean;
        pushes: Push[];
    };
    inbox: Push[];
};
import type { Submission } from './rig-records.js';
import type { Host } from './rig-host.js';
import { RigRecord } from './rig-records.js';
import type { Address } from './rig-records.js';
import type { Fields } from './rig-records.js';
import type { Reply } from './rig.js';
import type { Push } from './rig-records.js';
