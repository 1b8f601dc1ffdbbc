/**
 * Declares a service. Under `umpire host` it also starts answering; anywhere else it does not, so
 * that a test can import the same file and give the result to a `Rig`.
 *
 * @template const T
 * @param {string} name
 * @param {{[K in keyof T]: Handler<T[K]>}} handlers By name.
 * @returns {Service}
 */
export function serve<const T>(name: string, handlers: { [K in keyof T]: Handler<T[K]>; }): Service;
export type Call<P = Record<string, any>> = import("./call.js").Call<P>;
export type FieldTypes = {
    any: any;
    bool: boolean;
    int: number;
    number: number;
    string: string;
    cell: [number, number];
    array: any[];
    map: Record<string, any>;
};
/**
 * A field of the payload, checked before the handler runs.
 */
export type Field = {
    type: keyof FieldTypes;
    /**
     * Whether it may be absent or `null`.
     */
    optional?: boolean | undefined;
    /**
     * An integer bound on a number, a cell's coordinates, a string's bytes or
     * a container's items.
     */
    min?: number | undefined;
    max?: number | undefined;
};
export type Payload<F> = unknown extends F ? Record<string, any> : { [K in keyof F]: F[K] extends Field ? FieldTypes[F[K]["type"]] | (F[K]["optional"] extends true ? undefined : never) : never; };
export type Handler<F = any> = {
    /**
     * What clients call it by: 1000 or more, and unique in the cluster.
     */
    id: number;
    /**
     * A `change`, the default, is applied once
     * however often it is retried. A `read` changes nothing. A `question` answers `call.ask`.
     */
    kind?: "change" | "read" | "question" | undefined;
    fields?: (F & Record<string, Field>) | undefined;
    /**
     * The player's documents that it reads or writes.
     */
    documents?: readonly string[] | undefined;
    /**
     * Whether it uses the player's wallet or inventory.
     */
    wallet?: boolean | undefined;
    /**
     * Lifts the reply's limit of 64 KiB. A retry computes it again.
     */
    largeReply?: boolean | undefined;
    /**
     * Returns the reply's
     * fields. It may be run several times for one request, so it must depend on `call` alone.
     */
    run: (call: Call<Payload<F>>) => Record<string, unknown> | void;
};
export type Service = {
    name: string;
    handlers: Record<string, Handler>;
};
