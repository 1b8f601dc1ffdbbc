// Umpire's handlers in JavaScript. `serve` declares them, and `umpire host` runs the file.
import { checkDeclarations } from './declarations.js';
import { answerHost, explainIfNeverUsed, isHosted } from './pipe.js';

/**
 * @template [P=Record<string, any>]
 * @typedef {import('./call.js').Call<P>} Call
 */

/**
 * @typedef {object} FieldTypes
 * @property {any} any
 * @property {boolean} bool
 * @property {number} int
 * @property {number} number
 * @property {string} string
 * @property {[number, number]} cell
 * @property {any[]} array
 * @property {Record<string, any>} map
 */

/**
 * @typedef {object} Field A field of the payload, checked before the handler runs.
 * @property {keyof FieldTypes} type
 * @property {boolean} [optional] Whether it may be absent or `null`.
 * @property {number} [min] An integer bound on a number, a cell's coordinates, a string's bytes or
 *   a container's items.
 * @property {number} [max]
 */

/**
 * @template F
 * @typedef {unknown extends F ? Record<string, any> : {
 *   [K in keyof F]: F[K] extends Field
 *     ? FieldTypes[F[K]['type']] | (F[K]['optional'] extends true ? undefined : never)
 *     : never
 * }} Payload
 */

/**
 * @template [F=any]
 * @typedef {object} Handler
 * @property {number} id What clients call it by: 1000 or more, and unique in the cluster.
 * @property {'change' | 'read' | 'question'} [kind] A `change`, the default, is applied once
 *   however often it is retried. A `read` changes nothing. A `question` answers `call.ask`.
 * @property {F & Record<string, Field>} [fields]
 * @property {readonly string[]} [documents] The player's documents that it reads or writes.
 * @property {boolean} [wallet] Whether it uses the player's wallet or inventory.
 * @property {boolean} [largeReply] Lifts the reply's limit of 64 KiB. A retry computes it again.
 * @property {(call: Call<Payload<F>>) => Record<string, unknown> | void} run Returns the reply's
 *   fields. It may be run several times for one request, so it must depend on `call` alone.
 */

/** @typedef {{name: string, handlers: Record<string, Handler>}} Service */

/** @type {string | undefined} */
let hostedName;

/**
 * Declares a service. Under `umpire host` it also starts answering; anywhere else it does not, so
 * that a test can import the same file and give the result to a `Rig`.
 *
 * @template const T
 * @param {string} name
 * @param {{[K in keyof T]: Handler<T[K]>}} handlers By name.
 * @returns {Service}
 */
export function serve(name, handlers) {
  const service = /** @type {Service} */ ({ name, handlers });
  checkDeclarations(service);
  if (!isHosted()) {
    explainIfNeverUsed();
  } else if (hostedName) {
    throw new Error(`'${name}' needs a process of its own: this one serves '${hostedName}'`);
  } else {
    hostedName = name;
    answerHost(service);
  }
  return service;
}
