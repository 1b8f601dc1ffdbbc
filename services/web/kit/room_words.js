// What a room's page says, in a player's words and not the protocol's.
import { listOf, MOVED_ON, wordsOfError as plainWords } from './words.js';

/** @import { Result } from '../umpire/rooms.js' */

const NO_SEAT = 'This game has started without you.';

/** @type {Record<string, string | undefined>} */
const PROBLEMS = {
  insufficient_funds: 'You cannot pay the stake.',
  no_match: 'No opponent was found.',
  not_found: 'There is no such game. It may have ended long ago.',
  not_in_room: NO_SEAT,
  room_started: NO_SEAT,
  not_invited: 'This game is for other players.',
  not_playing: 'This game is not being played now.',
  not_your_turn: 'It is not your turn.',
  room_full: 'All the seats are taken.',
  sign_in_required: 'Sign in to play for a stake.',
  stale_revision: MOVED_ON,
  too_many_rooms: 'You have too many games going. Finish or cancel one first.',
};

/** @param {string} code */
export const wordsOfCode = (code) => PROBLEMS[code] ?? 'That did not work. Try again.';

/** @param {unknown} error */
export const wordsOfError = (error) => plainWords(error, PROBLEMS);

/** @param {number} ms */
export function wordsOfTime(ms) {
  const seconds = Math.ceil(ms / 1000);
  if (seconds > 48 * 3600) return `${Math.floor(seconds / 86_400)} days`;
  if (seconds > 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** @type {Record<string, string | undefined>} */
const CALLED_OFF = {
  cancelled: 'This game was cancelled.',
  abandoned: 'Nobody moved, so this game was called off.',
  operator: 'The operator ended this game.',
};

/** @type {(result: Result, seat: number | null) => 'Won' | 'Lost' | 'Draw' | 'Called off'} */
export function outcomeOf({ winners, reason }, seat) {
  if (CALLED_OFF[reason]) return 'Called off';
  if (winners.length === 0) return 'Draw';
  return winners.some((winner) => winner === seat) ? 'Won' : 'Lost';
}

/** @type {(result: Result, seat: number | null, nameOf: (seat: number) => string) => string} */
export function wordsOfResult(result, seat, nameOf) {
  const { winners, ranking, reason } = result;
  const calledOff = CALLED_OFF[reason];
  if (calledOff) return calledOff;
  const outcome = outcomeOf(result, seat);
  if (outcome === 'Draw') return 'It is a draw.';
  const verdict = outcome === 'Won' ? 'You won!' : `${listOf(winners.map(nameOf))} won.`;
  if (reason === 'ended' || !ranking[1]) return verdict;
  const losers = listOf(ranking[1].map(nameOf));
  return `${losers} ${reason === 'timeout' ? 'ran out of time' : 'resigned'}. ${verdict}`;
}
