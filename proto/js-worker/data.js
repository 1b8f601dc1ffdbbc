// What may leave a handler. JSON.stringify would turn NaN into null and a Map into {} without a
// word, and a player's progress with them.

const DEPTH_MAX = 16;
const LABEL_BYTES_MAX = 64;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** Half of an emoji, as `slice` can leave, has no UTF-8. @param {string} text */
export const wellFormed = (text) => text.replace(LONE_SURROGATE, '\ufffd');

/** @type {(value: any) => boolean} */
function isPlainObject(value) {
  if (value === null || typeof value !== 'object') return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** @param {any} value */
export function describe(value) {
  if (typeof value === 'string') return `the string ${JSON.stringify(value)}`;
  if (typeof value === 'function' || typeof value === 'bigint') return `a ${typeof value}`;
  if (value === null || typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return 'an array';
  return isPlainObject(value) ? 'an object' : `an instance of ${value.constructor?.name}`;
}

/**
 * A deep copy, as JSON would carry it. Properties that are `undefined` are left out.
 * @param {any} value
 * @param {string} where Names the value in an error.
 * @returns {any}
 */
export function copyData(value, where, depth = 0) {
  if (typeof value === 'string') return wellFormed(value);
  if (value === null || typeof value === 'boolean') return value;
  if (Number.isFinite(value)) return value === 0 ? 0 : value;
  if (!Array.isArray(value) && !isPlainObject(value)) {
    throw new TypeError(`${where} is ${describe(value)}, which JSON cannot hold`);
  }
  if (depth === DEPTH_MAX) throw new TypeError(`${where} is over ${DEPTH_MAX} levels deep`);
  if (Array.isArray(value)) {
    return Array.from(value, (item, at) => copyData(item, `${where}[${at}]`, depth + 1));
  }
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [wellFormed(key), copyData(item, `${where}.${key}`, depth + 1)]),
  );
}

/** @type {(value: unknown, where: string) => Record<string, any>} */
export function copyObject(value, where) {
  if (isPlainObject(value)) return copyData(value, where);
  throw new TypeError(`${where} must be a plain object, not ${describe(value)}`);
}

/** @type {(value: number, where: string, min?: number, max?: number) => number} */
export function checkInteger(value, where, min = Number.MIN_SAFE_INTEGER, max = 2 ** 53 - 1) {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  const rule = Number.isInteger(value) ? `from ${min} to ${max}` : 'an integer';
  throw new TypeError(`${where} must be ${rule}, not ${describe(value)}`);
}

/** @type {(value: string, where: string) => string} */
export function checkText(value, where) {
  if (typeof value === 'string' && value !== '') return wellFormed(value);
  throw new TypeError(`${where} must be some text, not ${describe(value)}`);
}

/** @type {(value: string, where: string) => string} */
export function checkLabel(value, where) {
  const label = checkText(value, where);
  if (Buffer.byteLength(label) <= LABEL_BYTES_MAX && !/\p{Cc}/u.test(label)) return label;
  throw new TypeError(`${where} must have at most ${LABEL_BYTES_MAX} bytes, and no control code`);
}

/** @type {(value: string, where: string, bytesMax: number) => string} */
export function checkName(value, where, bytesMax) {
  const isName = typeof value === 'string' && /^[\w.-]+$/.test(value);
  if (isName && value.length <= bytesMax) return value;
  const rule = `1 to ${bytesMax} letters, digits, '-', '_' and '.'`;
  throw new TypeError(`${where} must be ${rule}, not ${describe(value)}`);
}

/**
 * Names may come from players, so `constructor` must find nothing.
 * @template T
 * @param {Record<string, T> | undefined} table
 * @param {string} name
 */
export function lookUp(table, name) {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

/**
 * @template T
 * @param {T} value
 */
export function deepFreeze(value) {
  if (value && typeof value === 'object') Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
