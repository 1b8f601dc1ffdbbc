// A switch for each handler, grouped by the service that has it.
import { el, panel } from '../kit/dom.js';
import { actionButton } from './action.js';
import { ask } from './api.js';
import { box, field, loaded, muted } from './parts.js';

/**
 * @typedef {import('./action.js').Action} Action
 * @typedef {{id: number, name?: string, service?: string, message?: string}} Handler
 */

/** @param {Handler} handler */
const nameOf = ({ id, name }) => name ?? `Handler ${id}`;

/** @type {(handler: Handler) => Action} */
const disable = (handler) => ({
  name: 'disable',
  verb: 'Switch off',
  title: `Switch off ${nameOf(handler)}`,
  about: 'Within about a second every gateway refuses it, until it is switched on again.',
  done: `${nameOf(handler)} is off`,
  isHarsh: true,
  fields: [field('What players are told', 'message', { value: 'Back soon', required: true })],
  body: (form) => ({ handlerId: handler.id, message: form.get('message') }),
});

/** @type {(handler: Handler) => Action} */
const enable = (handler) => ({
  name: 'enable',
  verb: 'Switch on',
  title: `Switch on ${nameOf(handler)}`,
  about: 'Within about a second every gateway serves it again.',
  done: `${nameOf(handler)} is on`,
  body: () => ({ handlerId: handler.id }),
});

/** @param {Handler} handler @param {Handler | undefined} off @param {() => void} reload */
function handlerSwitch(handler, off, reload) {
  const toggle = actionButton((off ? enable : disable)(handler), reload);
  Object.assign(toggle, { className: 'switch', textContent: '' });
  toggle.setAttribute('role', 'switch');
  toggle.setAttribute('aria-checked', String(!off));
  return el('label', { className: 'handler', 'data-handler': handler.id },
    box('', `${nameOf(handler)} `, muted(`${handler.id}`), off && box('told', off.message)),
    toggle);
}

/** @param {import('./watch.js').Watch} watch */
export const maintenanceView = (watch) =>
  loaded(async (reload) => {
    /** @type {Handler[]} */
    const off = (await ask('maintenance')).maintenance.handlers;
    /** @type {Handler[]} One that is off keeps its switch, though no worker announces it. */
    const known = [...off, ...watch.gateways.flatMap((status) => status.handlers)];
    const handlers = [...new Map(known.map((each) => [each.id, each])).values()];
    handlers.sort((a, b) => a.id - b.id);
    const services = [...new Set(handlers.map(({ service }) => service))].sort();
    const panels = services.map((service) =>
      panel(`switches-${service ?? ''}`, service ?? 'No service', ...handlers
        .filter((each) => each.service === service)
        .map((each) => handlerSwitch(each, off.find(({ id }) => id === each.id), reload))));
    return [
      muted('A handler that is off is refused with your message. Switches outlast restarts.'),
      box('columns', ...panels),
    ];
  });
