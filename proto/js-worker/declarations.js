// Checks what was given to `serve`, so that a slip is named at start-up and in tests alike.

/** @import { Field, Handler, Service } from './worker.js' */

const NAME = /^[\w.-]{1,64}$/;
const NAME_RULE = "1 to 64 letters, digits, '-', '_' and '.'";
const FIRST_ID = 1000;
const LAST_ID = 2 ** 31 - 1;
const KINDS = ['change', 'read', 'question'];
const FIELD_TYPES = ['any', 'bool', 'int', 'number', 'string', 'cell', 'array', 'map'];
const HANDLER_KEYS = ['id', 'kind', 'fields', 'documents', 'wallet', 'largeReply', 'run'];
const FIELD_KEYS = ['type', 'optional', 'min', 'max'];

/** @type {(holds: unknown, where: string, rule: string) => void} */
function insist(holds, where, rule) {
  if (!holds) throw new TypeError(`${where}: ${rule}`);
}

/** @type {(value: unknown) => boolean} */
const isName = (value) => typeof value === 'string' && NAME.test(value);

/** @type {(value: unknown, keys: string[], where: string) => void} */
function checkKeys(value, keys, where) {
  const known = keys.join(', ');
  insist(value && typeof value === 'object', where, `must be an object, with some of ${known}`);
  for (const key of Object.keys(Object(value))) {
    insist(keys.includes(key), where, `'${key}' is not one of ${known}`);
  }
}

/** The bounds as the host takes them: both, or neither. @param {Field} field */
export function boundsOf({ type, min, max }) {
  if (min === undefined && max === undefined) return undefined;
  const lowest = ['string', 'array', 'map'].includes(type) ? 0 : Number.MIN_SAFE_INTEGER;
  return { min: min ?? lowest, max: max ?? Number.MAX_SAFE_INTEGER };
}

/** @type {(field: Field, where: string) => void} */
function checkField(field, where) {
  checkKeys(field, FIELD_KEYS, where);
  insist(FIELD_TYPES.includes(field.type), where, `type must be one of ${FIELD_TYPES.join(', ')}`);
  const bounds = boundsOf(field);
  if (!bounds) return;
  const { min, max } = bounds;
  insist(!['any', 'bool'].includes(field.type), where, `'${field.type}' takes no min or max`);
  insist([min, max].every(Number.isSafeInteger), where, 'min and max must be integers');
  insist(min <= max, where, 'min must not be over max');
  insist(min !== 0 || max !== 0, where, 'min and max must not both be 0');
}

/** @type {(handler: Handler, name: string) => void} */
function checkHandler(handler, name) {
  insist(isName(name), name, `a handler's name must be ${NAME_RULE}`);
  checkKeys(handler, HANDLER_KEYS, name);
  const { id, kind = 'change', fields = {}, documents = [], wallet, run } = handler;
  const isInRange = Number.isInteger(id) && id >= FIRST_ID && id <= LAST_ID;
  insist(isInRange, name, `id must be an integer from ${FIRST_ID} to ${LAST_ID}`);
  insist(KINDS.includes(kind), name, `kind must be one of ${KINDS.join(', ')}`);
  insist(typeof run === 'function', name, 'run must be a function');
  const areNames = Array.isArray(documents) && documents.every(isName);
  insist(areNames, name, `documents must be an array of names, each ${NAME_RULE}`);
  insist(new Set(documents).size === documents.length, name, 'documents has a name twice');
  const usesPlayer = wallet || documents.length > 0;
  insist(kind !== 'question' || !usesPlayer, name, 'a question has no documents or wallet');
  insist(!Array.isArray(fields), name, "fields must be an object, as {level: {type: 'int'}}");
  for (const [key, field] of Object.entries(fields)) checkField(field, `${name}.fields.${key}`);
}

/** @param {Service} service */
export function checkDeclarations({ name, handlers }) {
  insist(isName(name), 'serve', `the first argument is the service's name: ${NAME_RULE}`);
  const entries = Object.entries(handlers ?? {});
  insist(entries.length > 0, 'serve', 'the second argument is an object of handlers, by name');
  const owners = new Map();
  for (const [key, handler] of entries) {
    checkHandler(handler, key);
    insist(!owners.has(handler.id), key, `id ${handler.id} is taken by ${owners.get(handler.id)}`);
    owners.set(handler.id, key);
  }
}
