// Finding a player.
import { el, panel } from '../kit/dom.js';
import { ask } from './api.js';
import { badge, box, button, field, loaded, playerLink, table } from './parts.js';
import { nameOf } from './player_actions.js';

/** @typedef {import('./api.js').Reply} Reply */

/** @param {Reply} player */
const row = ({ uuid, name, userId, banned }) => [
  playerLink(uuid, nameOf({ name, userId, uuid })),
  userId,
  el('code', {}, uuid),
  banned && badge('banned', 'bad'),
];

/**
 * Names are searched a stretch at a time.
 * @param {string} query @param {Reply[]} earlier @param {unknown} [cursor]
 * @returns {HTMLElement}
 */
function results(query, earlier, cursor) {
  const holder = loaded(async () => {
    const reply = await ask('find', { query, cursor });
    const all = [...earlier, ...reply.players];
    const players = [...new Map(all.map((player) => [player.uuid, player])).values()];
    const none = reply.cursor ? 'Nobody so far.' : 'Nobody has that uuid, user id or name.';
    const found = table(['Name', 'User id', 'Uuid', ''], players.map(row), none);
    const goOn = () => holder.replaceWith(results(query, players, reply.cursor));
    return reply.cursor ? [found, button('Search further', '', goOn)] : [found];
  });
  return holder;
}

export function searchView() {
  const found = el('div', { id: 'found' });
  const form = el('form', { className: 'search', role: 'search', onsubmit: search },
    field('A uuid, a user id, or part of a name', 'query', { type: 'search', required: true }),
    el('button', { className: 'primary' }, 'Find'));

  function search(/** @type {Event} */ event) {
    event.preventDefault();
    found.replaceChildren(results(String(new FormData(form).get('query')).trim(), []));
  }

  return box('stack', panel('search', 'Find a player', form, found));
}
