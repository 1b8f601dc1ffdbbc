// The cluster in the order that a request crosses it: gateways, each service's workers, Redis.
import { el, panel } from '../kit/dom.js';
import { brief, counted, duration, percent, size } from './format.js';
import { badge, box, muted } from './parts.js';
import { bottleneckOf } from './pressure.js';

/** @typedef {import('./watch.js').Watch} Watch @typedef {import('./roll.js').Member} Member */

/** @type {Record<string, string>} */
export const TONES = {
  ready: 'good', serving: 'good', joined: 'good',
  'not ready': 'warn', waiting: 'warn', draining: 'warn',
  lost: 'bad', silent: 'bad', stopped: '',
};

/** @type {(title: string, state: HTMLElement, ...lines: string[]) => HTMLElement} */
const node = (title, state, ...lines) =>
  box('node', box('row apart', el('strong', {}, title), state), ...lines.map(muted));

/** @param {Member} member */
function gatewayNode({ host, pid, state, facts, goneAt }) {
  const figures = `${counted(facts.players, 'player')} · up ${duration(facts.uptimeMs)}`;
  return node(`pid ${pid}`, badge(state, TONES[state]), host, goneAt ? '' : figures);
}

/** @param {Member} member */
function workerChip({ host, pid, state, facts }) {
  const title = `${host}, pid ${pid}: ${state}`;
  const figure = state === 'serving' ? percent(facts.load) : state;
  const properties = { className: `worker ${TONES[state]}`, title, 'data-state': state };
  const chip = el('span', { ...properties, 'data-pid': pid }, `${pid}`, el('b', {}, figure));
  chip.style.setProperty('--load', percent(state === 'serving' ? facts.load : 0));
  return chip;
}

/** @param {Watch} watch @param {string} name */
function serviceNode(watch, name) {
  const workers = watch.roll.of(name);
  const rate = watch.meter.history.get(name)?.at(-1)?.rate ?? 0;
  const isDown = workers.every((worker) => worker.goneAt);
  const isStrained = bottleneckOf(watch.meter.history.get(name));
  const mood = (isDown && 'down') || (isStrained && 'strained') || (rate > 0 ? 'active' : '');
  const className = `node service ${mood}`;
  const state = isDown ? badge('no worker', 'bad') : muted(rate > 0 ? `${brief(rate)}/s` : 'idle');
  return el('div', { className, 'data-service': name },
    box('row apart', el('strong', {}, name), state), box('workers', ...workers.map(workerChip)));
}

/** @param {Watch} watch */
function redisNodes({ redis, gateways }) {
  const version = `Redis ${gateways[0]?.redis.version ?? ''}`;
  if (redis.reachable === null) return [node(version, badge('checking'))];
  if (!redis.reachable) return [node(version, badge('unreachable', 'bad'))];
  return redis.primaries.map((/** @type {import('./api.js').Reply} */ each) =>
    node(version, badge('up', 'good'), each.name,
      `${size(each.usedBytes)}${each.maxBytes ? ` of ${size(each.maxBytes)}` : ''} in memory`,
      `${counted(each.commandsPerSecond, 'command')}/s · ${counted(each.clients, 'client')}`,
      `Ping ${brief(each.pingUs / 1000)} ms`));
}

/** @param {Watch} watch */
export function picture(watch) {
  const isBusy = [...watch.meter.history.values()].some((readings) => readings.at(-1)?.rate);
  const wire = () => box(`wire ${isBusy ? 'active' : ''}`);
  const services = watch.services.map((name) => serviceNode(watch, name));
  return box('picture',
    panel('gateways', 'Gateways', ...watch.roll.of('gateway').map(gatewayNode)),
    wire(),
    panel('workers', 'Workers, by pid and load', box('services', ...services)),
    wire(),
    panel('redis', 'Storage', ...redisNodes(watch)));
}
