export function checkFields(entry: Entry, payload: Fields): void;
export class Host {
    /**
     * @param {Service[]} services
     * @param {RigOptions} options
     * @param {number} now
     */
    constructor(services: Service[], options: RigOptions, now: number);
    boards: Boards;
    /** @param {Fields} content */
    useContent(content: Fields): void;
    /**
     * @param {string | number} wanted A handler's name or id.
     * @returns {Entry}
     */
    find(wanted: string | number): Entry;
    /**
     * Throws a `Refusal`, or what the handler throws.
     * @param {Entry} entry
     * @param {Omit<Request, 'seed' | 'pack'>} known Its fields have been checked.
     * @returns {{reply: Fields, effects: Effect[]}}
     */
    run(entry: Entry, known: Omit<Request, "seed" | "pack">): {
        reply: Fields;
        effects: Effect[];
    };
    #private;
}
export type Entry = {
    name: string;
    handler: Handler;
    service: Service;
    options: OptionValues;
};
import type { Fields } from './rig-records.js';
import { Boards } from './rig-boards.js';
import type { Request } from './run.js';
import type { Effect } from './run.js';
import type { Service } from './worker.js';
import type { RigOptions } from './rig.js';
import type { Handler } from './worker.js';
import type { OptionValues } from './worker.js';
