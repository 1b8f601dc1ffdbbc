// Finding a room, what it holds, and ending it with a refund.
import { el, formatNumber, panel } from '../kit/dom.js';
import { actionButton } from './action.js';
import { ask } from './api.js';
import { when } from './format.js';
import { goodsText } from './goods.js';
import { badge, box, button, folded, loaded, playerLink, searchForm, stats, table } from
  './parts.js';

/** @typedef {import('./api.js').Reply} Reply */

/** @type {(roomId: string) => import('./action.js').Action} */
const endRoom = (roomId) => ({
  name: 'endRoom',
  verb: 'End and refund',
  title: `End ${roomId}`,
  about: 'The game stops with no winner and no rating, and each player gets their stake back.',
  done: 'The room has ended',
  body: () => ({ roomId }),
  isHarsh: true,
});

/** @type {(seat: Reply | null, index: number, room: Reply) => import('./parts.js').Child[]} */
const seatRow = (seat, index, { turn, out, result }) => [
  String(index),
  seat?.player ? el('code', {}, playerLink(seat.player, seat.player)) : seat ? 'A bot' : 'Free',
  seat?.rating && formatNumber(Math.round(seat.rating.r)),
  box('row',
    seat && !seat.paid && badge('unpaid', 'warn'),
    turn?.includes(index) && badge('to move', 'info'),
    out?.includes(index) && badge('out', 'bad'),
    result?.winners.includes(index) && badge('won', 'good')),
  goodsText(result?.payouts?.[index]),
];

/** @param {string} roomId */
const roomPanel = (roomId) =>
  loaded(async (reload) => {
    const { table: terms, room, state } = await ask('room', { roomId });
    /** @type {(Reply | null)[]} */
    const seats = terms.seats;
    return [panel('room', roomId,
      stats([
        ['Phase', room.phase],
        ['Stake', goodsText(terms.stake) || 'None'],
        ['Revision', formatNumber(room.revision)],
      ]),
      box('row muted', `Last changed ${when(room.since)}`,
        room.result && badge(room.result.reason)),
      table(['Seat', 'Player', 'Rating', 'Status', 'Paid out'],
        seats.map((seat, index) => seatRow(seat, index, room)), ''),
      folded('Options', terms.options),
      state === null ? '' : folded('State, with its secrets', state),
      box('row', button('Refresh', '', reload),
        !room.result && actionButton(endRoom(roomId), reload, '')))];
  });

/** @param {string} [roomId] */
export function roomsView(roomId) {
  // What a player can send is the page's address, which ends with the id.
  const form = searchForm("A room's id, or its link", 'roomId', roomId ?? '',
    (text) => (location.hash = `rooms/${text.split('#').at(-1)}`));
  return box('stack', panel('search', 'Find a room', form), roomId && roomPanel(roomId));
}

/** @param {Reply} player */
export function roomsOf({ documents }) {
  /** @type {{seatings?: {roomId: string}[], ended?: string[]}} */
  const { seatings = [], ended = [] } = documents['um:rooms']?.value ?? {};
  const link = (/** @type {string} */ id) => el('a', { href: `#rooms/${id}` }, el('code', {}, id));
  const rows = [
    ...ended.map((id) => [link(id), badge('ended')]),
    ...seatings.map(({ roomId }) => [link(roomId), badge('open', 'info')]),
  ];
  return panel('rooms', 'Rooms', table(['Room', 'Status'], rows.reverse(), 'In no room.'));
}
