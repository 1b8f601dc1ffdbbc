// Small pieces that the console's views share.
import { el } from '../kit/dom.js';
import { asConsoleError } from './api.js';

/** @typedef {Node | string | false | null | undefined} Child */

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const box = (className, ...children) => el('div', { className }, ...children);

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = '') => el('span', { className: `badge ${tone}` }, text);

/** @type {(text: string) => HTMLElement} */
export const muted = (text) => el('span', { className: 'muted' }, text);

/** @type {(text: string) => HTMLElement} */
export const empty = (text) => el('p', { className: 'empty' }, text);

/** @type {(text: string, className: string, onclick: () => unknown) => HTMLButtonElement} */
export const button = (text, className, onclick) =>
  el('button', { type: 'button', className, onclick }, text);

/** @type {(label: string, name: string, properties?: object) => HTMLElement} */
export const field = (label, name, properties) =>
  el('label', { className: 'field' }, label,
    el('input', { name, autocomplete: 'off', ...properties }));

/** @type {(label: string, properties: object, choices: string[][]) => HTMLElement} */
export const choice = (label, properties, choices) => {
  const options = choices.map(([value, text = value]) => el('option', { value }, text));
  // A value can be chosen only once it is among the options.
  const select = Object.assign(el('select', {}, ...options), properties);
  return el('label', { className: 'field' }, label, select);
};

/** @type {(label: string, name: string, required?: boolean) => HTMLElement} */
export const checkbox = (label, name, required = false) =>
  el('label', { className: 'row' }, el('input', { type: 'checkbox', name, required }), label);

/** @type {(label: string, name: string, value: string, find: (text: string) => void) => Node} */
export function searchForm(label, name, value, find) {
  function onsubmit(/** @type {Event} */ event) {
    event.preventDefault();
    find(String(new FormData(form).get(name)).trim());
  }
  /** @type {HTMLFormElement} */
  const form = el('form', { className: 'search', role: 'search', onsubmit },
    field(label, name, { type: 'search', required: true, value }),
    el('button', { className: 'primary' }, 'Find'));
  return form;
}

/** @type {(uuid: string, text: string) => HTMLElement} */
export const playerLink = (uuid, text) => el('a', { href: `#players/${uuid}` }, text);

/** @param {[string, string][]} figures Each with its name first. */
export const stats = (figures) =>
  el('dl', { className: 'stats' },
    ...figures.map(([name, value]) => box('', el('dt', {}, name), el('dd', {}, value))));

/** A value as JSON, folded away under its title. */
export function folded(/** @type {Child} */ title, /** @type {unknown} */ value) {
  const json = el('pre', {}, JSON.stringify(value, null, 2));
  return el('details', {}, el('summary', {}, title), json);
}

/**
 * On a narrow screen each row becomes a card, whose cells repeat their headings.
 * @param {string[]} headings An empty one is for a column of buttons.
 * @param {Child[][]} rows
 * @param {string} whenEmpty
 */
export function table(headings, rows, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) =>
    el('td', { 'data-heading': headings[i] }, content && box('', content));
  return el('table', {},
    el('thead', {}, el('tr', {}, ...headings.map((heading) => el('th', {}, heading)))),
    el('tbody', {}, ...rows.map((row) => el('tr', {}, ...row.map(cell)))));
}

/**
 * An element that shows what `draw` fetches, or why it could not.
 * @param {(reload: () => void) => Promise<Node[]>} draw
 */
export function loaded(draw) {
  const holder = box('stack', empty('Loading…'));
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    const nodes = await draw(reload).catch((error) => [
      box('trouble bad', el('span', { role: 'alert' }, asConsoleError(error).message),
        button('Try again', 'small', reload)),
    ]);
    if (turn === latest) holder.replaceChildren(...nodes);
  }
  reload();
  return holder;
}
