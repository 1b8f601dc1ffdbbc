// The built-in wallet's handlers for the rig: the shop, cloud saves and those for your own
// server, which answer as the cluster's do.
import { isDeepStrictEqual } from 'node:util';
import { copyObject, isName, lookUp, packedSize, SHORT_NAME_BYTES_MAX } from './data.js';
import { GOODS_RULE, goodsOf, listGoods } from './run.js';

/** @import { Call } from './call.js' */
/** @import { Field, Service } from './worker.js' */

/**
 * @typedef {object} RigWallet What a pack's `wallet/` files hold.
 * @property {{id: string, name?: string}[]} [currencies]
 * @property {{id: string, name?: string, consumable?: boolean, maxOwned?: number}[]} [items]
 * @property {{id: string, name?: string, price: Record<string, number>, item?: string,
 *   count?: number}[]} [shop]
 * @property {{slots?: number, bytes?: number}} [saves]
 *
 * @typedef {Record<string, any>} Fields
 */

const NAME_RULE = "1 to 32 letters, digits, '-', '_' and '.'";
const SAVES = 'um:saves';
const VERSION_MAX = 10 ** 14 - 1;

/**
 * The wallet's part of a compiled pack.
 * @param {RigWallet} given
 * @returns {Fields}
 */
export function compileWallet(given) {
  const { currencies = [], items = [], shop = [], saves = {} } = copyObject(given, 'wallet');
  /** @type {(row: Fields) => Fields} */
  const named = (row) => ({ name: row.id, ...row });
  return {
    saveSlots: saves.slots ?? 8,
    saveBytes: saves.bytes ?? 256 * 1024,
    currencies: currencies.map(named),
    items: items.map((/** @type {Fields} */ row) => ({ consumable: true, ...named(row) })),
    shop: shop.map((/** @type {Fields} */ row) => ({ item: row.id, count: 1, ...named(row) })),
  };
}

/** @type {(call: Call, table: string, id: string) => Fields | undefined} */
const rowOf = (call, table, id) =>
  call.pack().wallet[table].find((/** @type {Fields} */ row) => row.id === id);

/** @param {Call} call */
function getWallet(call) {
  const { balances, items } = call.wallet();
  const zeros = call.pack().wallet.currencies.map((/** @type {Fields} */ { id }) => [id, 0]);
  return { balances: { ...Object.fromEntries(zeros), ...balances }, items };
}

/** @param {Call} call */
function getShop(call) {
  const { currencies, items, shop } = call.pack().wallet;
  return { currencies, items, offers: shop };
}

/** @param {Call} call */
function buyItem(call) {
  const { offerId, quantity = 1, price } = call.payload;
  const offer =
    rowOf(call, 'shop', offerId) ?? call.fail('offer_not_found', 'The shop has no such offer');
  if (price && !isDeepStrictEqual(price, offer.price)) {
    call.fail('price_changed', "That is not the offer's price now");
  }
  const { item } = offer;
  const count = quantity * offer.count;
  const { maxOwned = Infinity } = rowOf(call, 'items', item) ?? {};
  const room = Math.max(maxOwned - call.itemCount(item), 0);
  if (count > room) call.fail('item_limit', `You may own ${room} more ${item}, not ${count}`);
  for (const name of Object.keys(offer.price).sort()) {
    call.spend(name, quantity * offer.price[name], 'buy');
  }
  call.grantItem(item, count, 'buy');
  return getWallet(call);
}

/** @param {Call} call */
function useItem(call) {
  const { itemId, quantity = 1 } = call.payload;
  const { consumable } =
    rowOf(call, 'items', itemId) ??
    call.fail('item_not_found', 'The content pack has no such item');
  if (!consumable) call.fail('item_not_usable', `${itemId} cannot be used up`);
  call.spendItem(itemId, quantity, 'use');
  return getWallet(call);
}

/** @type {(slot: string, save?: Fields) => Fields} */
const summary = (slot, { version = 0, savedAt = null, bytes = 0 } = {}) => ({
  slot,
  version,
  savedAt,
  bytes,
});

/** @param {Call} call */
function openSlot(call) {
  const { slot } = call.payload;
  if (!isName(slot, SHORT_NAME_BYTES_MAX)) {
    call.fail('invalid_payload', `'slot' must be ${NAME_RULE}`);
  }
  const all = call.read(SAVES) ?? {};
  const others = Object.entries(all).filter(([name]) => name !== slot);
  return { slot, save: lookUp(all, slot), others };
}

/** @param {Call} call */
function openForChange(call) {
  const opened = openSlot(call);
  if (call.payload.version === (opened.save?.version ?? 0)) return opened;
  return call.fail('save_conflict', `The slot ${opened.slot} has another version: get it first`);
}

/** @param {Call} call */
function listSaves(call) {
  const { saveSlots, saveBytes } = call.pack().wallet;
  const saves = Object.entries(call.read(SAVES) ?? {}).map((entry) => summary(...entry));
  return { maxSlots: saveSlots, maxBytes: saveBytes, saves };
}

/** @param {Call} call */
function getSave(call) {
  const { slot, save } = openSlot(call);
  return { ...summary(slot, save), data: JSON.parse(save?.json ?? 'null') };
}

/** @param {Call} call */
function putSave(call) {
  const { slot, save, others } = openForChange(call);
  const { saveSlots, saveBytes } = call.pack().wallet;
  if (!save && others.length >= saveSlots) {
    call.fail('saves_full', `A player may have ${saveSlots} saves`);
  }
  const bytes = packedSize(call.payload.data);
  const total = others.reduce((sum, [, other]) => sum + other.bytes, bytes);
  if (bytes > (save?.bytes ?? 0) && total > saveBytes) {
    const message = `The saves would take ${total} bytes, and a player may have ${saveBytes}`;
    call.fail('saves_full', message);
  }
  const json = JSON.stringify(call.payload.data);
  const made = { version: call.randomInt(1, VERSION_MAX), savedAt: call.now, bytes, json };
  call.write(SAVES, Object.fromEntries([...others, [slot, made]]));
  return summary(slot, made);
}

/** @param {Call} call */
function deleteSave(call) {
  const { slot, others } = openForChange(call);
  call.write(SAVES, Object.fromEntries(others));
  return summary(slot);
}

/** @type {(call: Call, sort: string, name: string) => number} */
const held = (call, sort, name) => (sort === 'item' ? call.itemCount(name) : call.balance(name));

/** @param {Call} call */
function readOrder(call) {
  /** @type {(message: string) => never} */
  const refuse = (message) => call.fail('invalid_payload', message);
  const { goods, reason = '' } = call.payload;
  const listed =
    listGoods(goods) ?? refuse(`'goods' must be ${GOODS_RULE}. A name is ${NAME_RULE}`);
  if (listed.length === 0) refuse("'goods' must have an amount above 0");
  if (/\0|^um:/.test(reason)) refuse("'reason' must not hold a NUL, or start with 'um:'");
  for (const [sort, name] of listed) {
    const table = sort === 'item' ? 'items' : 'currencies';
    const isKnown = call.pack().wallet[table].length === 0 || rowOf(call, table, name);
    if (!isKnown && !held(call, sort, name)) refuse(`'${name}' is not among the pack's ${table}`);
  }
  return listed;
}

/** @param {Call} call */
function serverGrant(call) {
  for (const [sort, name, amount] of readOrder(call)) {
    call[sort === 'item' ? 'grantItem' : 'grant'](name, amount, call.payload.reason ?? 'grant');
  }
  return call.wallet();
}

/** @param {Call} call */
function serverTakeBack(call) {
  /** @type {Parameters<typeof goodsOf>[0]} */
  const missing = [];
  for (const [sort, name, amount] of readOrder(call)) {
    const taken = Math.min(held(call, sort, name), amount);
    call[sort === 'item' ? 'spendItem' : 'spend'](name, taken, call.payload.reason ?? 'takeBack');
    if (taken < amount) missing.push([sort, name, amount - taken]);
  }
  return { ...call.wallet(), missing: goodsOf(missing) };
}

/** @param {Call} call */
const serverGetPlayer = (call) => ({ name: null, banned: false, ...getWallet(call) });

/** @type {Record<string, Field>} */
const { text, quantity, price, version, data } = {
  text: { type: 'string' },
  quantity: { type: 'int', optional: true, min: 1, max: 1_000_000 },
  price: { type: 'map', optional: true },
  version: { type: 'int' },
  data: { type: 'any' },
};
const documents = [SAVES];
/** @type {Record<string, Field>} */
const order = {
  goods: { type: 'map' },
  reason: { type: 'string', optional: true, min: 1, max: 64 },
};
const forServer = /** @type {const} */ ({ access: 'server', wallet: true });

/** @type {Service} */
export const walletService = {
  name: 'wallet',
  handlers: {
    getWallet: { id: 91, kind: 'read', wallet: true, run: getWallet },
    getShop: { id: 92, kind: 'read', run: getShop },
    buyItem: { id: 93, fields: { offerId: text, quantity, price }, wallet: true, run: buyItem },
    useItem: { id: 94, fields: { itemId: text, quantity }, wallet: true, run: useItem },
    listSaves: { id: 95, kind: 'read', documents, run: listSaves },
    getSave: { id: 96, kind: 'read', fields: { slot: text }, documents, run: getSave },
    putSave: { id: 97, fields: { slot: text, version, data }, documents, run: putSave },
    deleteSave: { id: 98, fields: { slot: text, version }, documents, run: deleteSave },
    serverGrant: { id: 340, ...forServer, fields: order, run: serverGrant },
    serverTakeBack: { id: 341, ...forServer, fields: order, run: serverTakeBack },
    serverGetPlayer: { id: 342, ...forServer, kind: 'read', run: serverGetPlayer },
  },
};
