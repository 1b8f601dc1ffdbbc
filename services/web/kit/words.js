// Refusals and goods in a player's words. The protocol's own messages are for programmers.
import { UmpireError } from '../umpire/umpire.js';
import { formatNumber } from './dom.js';

/** @typedef {Record<string, string | null | undefined>} Words By code. */

const NO_ANSWER = 'The server is not answering. Try again in a moment.';
export const MOVED_ON = 'The game has moved on. Look again.';
const FAULT = 'Something went wrong. Try again.';
const UNSURE = 'That may have gone through. Look before you try again.';
const SIGNED_OUT = 'You have been signed out.';

/** @type {Words} */
const WORDS = {
  bad_request: FAULT,
  bad_response: NO_ANSWER,
  busy: NO_ANSWER,
  client_version_mismatch: 'This page is out of date. Reload it.',
  content_missing: 'This game was started on rules that are gone. Start a new one.',
  gave_up: NO_ANSWER,
  handler_not_found: 'This part of the game is not running just now.',
  insufficient_funds: 'You cannot afford that.',
  internal_error: FAULT,
  invalid_payload: 'That is not possible here.',
  invalid_token: 'The server does not know you. See the account button.',
  not_found: 'That is no longer there.',
  player_changed: 'Another player has signed in here.',
  rate_limited: 'That was too much at once. Wait a moment.',
  reply_not_kept: 'That went through, but its answer was lost.',
  request_id_reused: FAULT,
  request_too_old: UNSURE,
  timeout: NO_ANSWER,
  token_expired: SIGNED_OUT,
  token_revoked: SIGNED_OUT,
  too_large: 'That is too large to send.',
  too_many_calls: NO_ANSWER,
  unauthorized: SIGNED_OUT,
  unavailable: NO_ANSWER,
};

/** @param {Words} words This page's. An empty one says nothing, and null is the server's own. */
export function addWords(words) {
  Object.assign(WORDS, words);
}

/**
 * The operator's words, and a game's own refusals, are taken to be meant for players.
 * @param {unknown} error What is not a refusal is a bug, and is thrown again.
 * @param {Words} [words] For this call alone.
 */
export function wordsOfError(error, words) {
  if (!(error instanceof UmpireError)) throw error;
  if (error.switchedOff) return error.message;
  return { ...WORDS, ...words }[error.code] ?? error.message;
}

/** @param {string[]} words */
export const listOf = (words) => new Intl.ListFormat('en').format(words);

/** @param {import('../umpire/rooms.js').Goods} goods */
export function wordsOfGoods({ currencies, items }) {
  const amounts = Object.entries({ ...currencies, ...items });
  return listOf(amounts.map(([name, amount]) => `${formatNumber(amount)} ${name}`));
}
