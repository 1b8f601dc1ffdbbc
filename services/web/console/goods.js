// Goods in the console's words and forms.
import { formatNumber } from '../kit/dom.js';
import { box, button, choice, field } from './parts.js';

/** @typedef {import('./api.js').Reply} Reply */

const POCKETS = { currencies: 'Currency', items: 'Item' };

/** @param {Reply} [goods] */
export const goodsText = (goods) =>
  [...Object.entries(goods?.currencies ?? {}), ...Object.entries(goods?.items ?? {})]
    .map(([name, amount]) => `${formatNumber(amount)} ${name}`)
    .join(', ');

/** @param {{to: number, goods: Reply}[]} ranks */
export const ranksText = (ranks) =>
  ranks.map(({ to, goods }, i) => {
    const from = (ranks[i - 1]?.to ?? 0) + 1;
    return `${from === to ? `rank ${to}` : `ranks ${from} to ${to}`}: ${goodsText(goods)}`;
  }).join('; ');

/**
 * Rows of what and how much, whose fields have this name. They offer the pack's ids, or take any
 * if it declares none.
 * @param {string} name
 * @param {Record<string, string[]>} declared
 * @param {boolean} [required] Whether the first row is.
 */
export function goodsFields(name, declared, required = false) {
  const isFree = declared.currencies.length + declared.items.length === 0;
  const choices = Object.entries(POCKETS).flatMap(([pocket, label]) =>
    (isFree ? [[`${pocket}:`, label]] : declared[pocket].map((id) => [`${pocket}:${id}`, id])));
  const row = (/** @type {object} */ amount = {}) => box('row',
    choice('Goods', { name }, choices),
    isFree && field('Its id', `${name}.id`, { autocapitalize: 'off' }),
    field('Amount', `${name}.amount`, { type: 'number', min: 1, ...amount }));
  const more = button('More goods', 'small', () => more.before(row()));
  return box('stack', row({ required }), more);
}

/** Those of goodsFields, or undefined if no row has an amount. */
export function goodsIn(/** @type {FormData} */ form, /** @type {string} */ name) {
  const [ids, amounts] = [form.getAll(`${name}.id`), form.getAll(`${name}.amount`)];
  /** @type {Reply | undefined} */
  let goods;
  form.getAll(name).forEach((chosen, i) => {
    if (!amounts[i]) return;
    const [pocket, id] = `${chosen}${ids[i] ?? ''}`.trim().split(/:(.*)/);
    const held = ((goods ??= {})[pocket] ??= Object.create(null));
    held[id] = (held[id] ?? 0) + Number(amounts[i]);
  });
  return goods;
}
