// Finding a player. The query is in the address, so that Back returns to its results.
import { el, panel } from '../kit/dom.js';
import { ask } from './api.js';
import { badge, box, button, loaded, playerLink, searchForm, table } from './parts.js';
import { nameOf } from './player_actions.js';

/** @typedef {import('./api.js').Reply} Reply */

const NOBODY = 'Nobody was found. Of a uuid, give at least the first six characters.';

/** How far the last search has gone. */
let last = { query: '', count: 0 };

/** @param {Reply} player */
const row = ({ uuid, name, userId, email, banned }) => [
  playerLink(uuid, nameOf({ name, userId, uuid })),
  [...new Set([userId, email])].filter(Boolean).join(', '),
  el('code', {}, uuid),
  banned && badge('banned', 'bad'),
];

/** Each request searches a stretch, so it asks until it has something new. @param {string} query */
function results(query) {
  /** @type {Map<string, Reply>} */
  const players = new Map();
  /** @type {string | undefined} */
  let cursor;
  /** @type {HTMLElement} */
  const holder = loaded(async (reload) => {
    const wanted = Math.max(players.size + 1, last.query === query ? last.count : 0);
    do {
      const reply = await ask('find', { query, cursor });
      for (const player of reply.players) players.set(player.uuid, player);
      cursor = reply.cursor;
    } while (cursor && players.size < wanted && holder.isConnected);
    last = { query, count: players.size };
    const found = table(['Name', 'Account', 'Uuid', ''], [...players.values()].map(row),
      NOBODY);
    const further = button('Search further', '', () => {
      further.disabled = true;
      reload();
    });
    return cursor ? [found, further] : [found];
  });
  return holder;
}

/** @param {string} [parameters] Such as `?q=ann`. */
export function searchView(parameters) {
  const query = new URLSearchParams(parameters).get('q') ?? '';
  const found = el('div', { id: 'found' }, query && results(query));
  const label = 'Part of a name, or the start of a user id, e-mail address or uuid';
  const form = searchForm(label, 'query', query, (q) => {
    history.replaceState(null, '', `#players/?${new URLSearchParams({ q })}`);
    found.replaceChildren(q && results(q));
  });
  return box('stack', panel('search', 'Find a player', form, found));
}
