// Messages and timers that are parked after a fault, and what an operator can do about each.
import { el, panel } from '../kit/dom.js';
import { actionButton } from './action.js';
import { ask } from './api.js';
import { brief, duration } from './format.js';
import { goodsText } from './goods.js';
import { badge, box, button, loaded, muted, playerLink, stats, table } from './parts.js';

/** @typedef {import('./action.js').Action} Action @typedef {import('./api.js').Reply} Reply */

/** @param {Reply} counts Of `messages` and of `timers`. */
export const messageStats = ({ messages, timers }) =>
  stats([
    ['Messages waiting', brief(messages.waiting)],
    ['Messages overdue', brief(messages.overdue)],
    ['Messages parked', brief(messages.parked)],
    ['Timers set', brief(timers.waiting)],
    ['Timers overdue', brief(timers.overdue)],
    ['Timers parked', brief(timers.parked)],
  ]);

/** @param {Reply} item */
export function describeParked(item) {
  const { kind, name, from, to } = item;
  const [sender, target] = [from, to].map((end) => end?.record ?? end?.player);
  return [kind, name, sender && `from ${sender}`, target && `to ${target}`,
    item.goods && `with ${goodsText(item.goods)}`].filter(Boolean).join(' ');
}

/** @type {(item: Reply) => Action} */
const retry = (item) => ({
  name: 'retry',
  verb: 'Retry',
  title: `Retry the ${describeParked(item)}`,
  about: 'It is tried again now, and parked again if the fault is still there.',
  done: 'It is no longer parked',
  body: () => ({ id: item.id }),
});

/** @type {Record<string, [string, string]>} The button and what follows, by kind. */
const ENDINGS = {
  message: ['Send back', 'Its handler will not run. The sender gets a refusal, and any goods.'],
  return: ['Send back', 'Its goods reach their owner, and the handler for a refusal will not run.'],
  timer: ['Drop', 'The timer is removed, and its handler will not run.'],
  unreadable: ['Give up', 'It is removed unless it may hold goods.'],
};

/** @type {(item: Reply) => Action} */
function sendBack(item) {
  const [verb, about] = ENDINGS[item.kind] ?? ENDINGS.message;
  const title = `${verb} the ${describeParked(item)}`;
  return { ...retry(item), name: 'sendBack', verb, title, about, isHarsh: true };
}

/** @param {{player?: string, record?: string} | undefined} end */
const party = (end) =>
  (end?.player ? el('code', {}, playerLink(end.player, end.player.slice(0, 8))) : end?.record);

/** @param {Reply} item @param {() => void} reload */
const row = (item, reload) => [
  box('', el('strong', {}, item.kind), item.name && ` ${item.name}`, ' ',
    item.test && badge('load test')),
  party(item.from),
  party(item.to),
  item.handlerId && box('', `${item.handler ?? ''} `, muted(`${item.handlerId}`)),
  goodsText(item.goods),
  item.time && duration(Math.max(Date.now() - item.time, 0)),
  item.reason,
  box('row ends', actionButton(retry(item), reload),
    item.canSendBack && actionButton(sendBack(item), reload)),
];

export const messagesView = () =>
  loaded(async (reload) => {
    const report = await ask('messages');
    /** @type {Reply[]} */
    const items = report.parked.sort(
      (/** @type {Reply} */ a, /** @type {Reply} */ b) => (a.time ?? 0) - (b.time ?? 0));
    const unlisted = report.messages.parked + report.timers.parked - items.length;
    const headings = ['What', 'From', 'To', 'Handler', 'Goods', 'Age', 'Reason', ''];
    return [
      messageStats(report),
      panel('parked', 'Parked after a fault',
        table(headings, items.map((item) => row(item, reload)), 'Nothing is parked.'),
        box('row apart',
          el('span', { className: 'muted' }, unlisted > 0 && `${brief(unlisted)} more are parked. `,
            el('code', {}, 'umpire messages retry --all'), ' retries all at once.'),
          button('Refresh', 'small', reload))),
    ];
  });
