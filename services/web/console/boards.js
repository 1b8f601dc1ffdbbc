// Any leaderboard and period, a page at a time. The address holds the query, so Back returns to it.
import { el, formatNumber, panel } from '../kit/dom.js';
import { ask } from './api.js';
import { formatScore, when } from './format.js';
import { box, button, choice, empty, field, loaded, muted, playerLink, table } from './parts.js';

/** @typedef {import('./api.js').Reply} Reply */

const PAGE_ROWS = 50;
/** @type {Record<string, string>} */
const PERIODS = { allTime: 'All time', daily: 'Day', weekly: 'Week' };

/** @param {Record<string, string>} query */
const go = (query) => (location.hash = `boards/?${new URLSearchParams(query)}`);

/** @param {Record<string, string>} query */
async function page(query) {
  const { board, period, date } = query;
  const offset = Number(query.offset) || 0;
  const dated = period !== 'allTime' && date ? { date } : {};
  const shown = (await ask('board', { board, period, ...dated, offset, limit: PAGE_ROWS })).board;
  const rows = shown.entries.map((/** @type {Reply} */ row) =>
    [formatNumber(row.rank), playerLink(row.uuid, row.name), formatScore(row), when(row.time)]);
  const turn = (/** @type {string} */ text, /** @type {number} */ to) =>
    button(text, '', () => go({ ...query, date: shown.date ?? '', offset: String(to) }));
  return [
    table(['Rank', 'Player', 'Score', 'Time'], rows, 'Nobody is ranked here.'),
    box('row',
      muted(`${formatNumber(shown.total)} ranked${shown.date ? `, from ${shown.date}` : ''}`),
      offset > 0 && turn('Previous', Math.max(offset - PAGE_ROWS, 0)),
      offset + PAGE_ROWS < shown.total && turn('Next', offset + PAGE_ROWS)),
  ];
}

export const boardsView = (subject = '') =>
  loaded(async () => {
    /** @type {string[]} */
    const names = (await ask('boards')).boards;
    const given = Object.fromEntries(new URLSearchParams(subject));
    const { board = names[0], period = 'allTime', date = '', offset = '0' } = given;
    if (!board) return [panel('boards', 'Boards', empty('No board has been declared or played.'))];
    const form = el('form', { className: 'row', onchange: show, onsubmit: show },
      choice('Board', { name: 'board', value: board }, names.map((name) => [name])),
      choice('Period', { name: 'period', value: period }, Object.entries(PERIODS)),
      period !== 'allTime' && field('Date, or today', 'date', { type: 'date', value: date }));

    function show(/** @type {Event} */ event) {
      event.preventDefault();
      // A date changes with each digit that is typed, so it waits for Enter or the button.
      if (event.type === 'change' && event.target instanceof HTMLInputElement) return;
      go(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
    }

    if (period !== 'allTime') form.append(el('button', {}, 'Show'));
    return [panel('boards', 'Boards', form, loaded(() => page({ board, period, date, offset })))];
  });
