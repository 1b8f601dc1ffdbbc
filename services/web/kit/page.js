// A page's client, and the frame that shows its connection and its player.
import { Umpire, UmpireError } from '../umpire/umpire.js';
import { accountButton } from './account.js';
import { ignoreDoubleTaps } from './controls.js';
import { el } from './dom.js';
import { mountFrame } from './frame.js';
import { notify, standingNotice } from './notices.js';
import { ROOT } from './root.js';
import { TappedSocket } from './tap.js';
import { wordsOfError } from './words.js';

const STATES = {
  connecting: 'Connecting…',
  connected: 'Connected',
  reconnecting: 'Reconnecting…',
  closed: 'Closed',
};

const SLOW_MS = 3000;
// A panel whose worker is down says so itself, and must not hold up the game beside it.
const PANEL_READS = /^(get(Leaderboard|Wallet|Shop|Inbox|FriendCode|Account)|listFriends)$/;
const PANEL_TIMEOUT_MS = 30_000;
const NOT_KEPT = { code: 'reply_not_kept', message: 'That went through, but its reply was lost' };

/** Tells of a change that was or may have been made, and whose outcome the page has not seen. */
const unseenChanges = new EventTarget();

/** Tells when `slowCalls` changes. */
const slowness = new EventTarget();
let slowCalls = 0;

/** @param {number} change */
function countSlowCalls(change) {
  slowCalls += change;
  slowness.dispatchEvent(new Event('change'));
}

/** A page needs no case for a reply without its fields: that is an error, and the game reloads. */
class PageClient extends Umpire {
  /** @type {Umpire['call']} */
  async call(handler, payload, options) {
    const isPanels = PANEL_READS.test(String(handler));
    if (isPanels) options = { timeoutMs: PANEL_TIMEOUT_MS, ...options };
    let isSlow = false;
    const timer = setTimeout(() => {
      isSlow = !isPanels;
      if (isSlow) countSlowCalls(1);
    }, SLOW_MS);
    try {
      const reply = await super.call(handler, payload, options);
      if (reply.replyNotKept) throw new UmpireError({ ...reply, ...NOT_KEPT });
      return reply;
    } catch (error) {
      if (!(error instanceof UmpireError)) throw error;
      if (error.switchedOff && error.mayHaveApplied) error.message += ' (it may have gone through)';
      // The caller deals with the error first.
      if (error.code === NOT_KEPT.code || error.mayHaveApplied)
        setTimeout(() => unseenChanges.dispatchEvent(new Event('change')));
      throw error;
    } finally {
      clearTimeout(timer);
      if (isSlow) countSlowCalls(-1);
    }
  }
}

/** @param {Umpire} umpire */
function connectionBadge(umpire) {
  const badge = el('span', { id: 'connection', role: 'status' });
  function show() {
    badge.dataset.state = umpire.state;
    badge.replaceChildren(el('span', {}, STATES[umpire.state]));
  }
  show();
  umpire.onState(show);
  return badge;
}

/**
 * Connects as the player of the last visit, or as a new guest, and puts up the frame.
 * @param {Record<string, string>} [links] For the bar: each one's path, and what it says.
 * @returns {Umpire}
 */
export function openPage(links) {
  // A call outlasts any outage, so a page never has to guess what became of it.
  const umpire = new PageClient(ROOT, { WebSocket: TappedSocket, timeoutMs: Infinity });
  ignoreDoubleTaps();
  mountFrame([connectionBadge(umpire), accountButton(umpire)], links);
  const sayRefused = standingNotice();
  umpire.on('connection', () => sayRefused(''));
  umpire.onSession((session, reason) => {
    const isKept = reason && (session || reason.switchedOff);
    sayRefused(isKept ? wordsOfError(reason) : '');
    if (reason && !isKept) notify(wordsOfError(reason), 'warn');
  });
  const sayWaiting = standingNotice();
  slowness.addEventListener('change', () =>
    sayWaiting(slowCalls > 0 ? 'Waiting for the server. This page keeps trying.' : ''),
  );
  return umpire;
}

/**
 * The place to load or resume a game: `listener` is called once the player is known, and again
 * when signing in, registering or signing out has changed who it is. Not after a lost connection.
 * It is also called, with `isStale`, after a change whose outcome the page could not learn.
 * @param {Umpire} umpire
 * @param {(player: {uuid: string, userId?: string, isStale: boolean}) => void} listener A guest has
 *   no `userId`.
 */
export function onPlayer(umpire, listener) {
  let last = '';
  let isStale = false;
  function check() {
    if (umpire.state !== 'connected' || !umpire.session) return;
    const { uuid, userId } = umpire.session;
    const player = `${uuid} ${userId}`;
    if (player === last && !isStale) return;
    const news = { uuid, userId, isStale };
    [last, isStale] = [player, false];
    listener(news);
  }
  unseenChanges.addEventListener('change', () => {
    isStale = true;
    check();
  });
  umpire.onState(check);
  umpire.onSession(check);
  queueMicrotask(check);
}

/**
 * Tells a game that runs by itself when to stand still, and with null when it may go on. `slow`
 * means that a call has had no answer for 3 s, which is all that shows of a dead network at first.
 * `away` means that the tab is hidden.
 * @param {Umpire} umpire
 * @param {(pause: 'offline' | 'slow' | 'dialog' | 'away' | null) => void} listener
 */
export function onPause(umpire, listener) {
  /** @type {Parameters<typeof listener>[0]} */
  let last = null;
  function pauseNow() {
    if (umpire.state === 'reconnecting') return 'offline';
    if (slowCalls > 0) return 'slow';
    if (document.querySelector('dialog[open]')) return 'dialog';
    return document.hidden ? 'away' : null;
  }
  function check() {
    const pause = pauseNow();
    if (pause !== last) listener((last = pause));
  }
  umpire.onState(check);
  slowness.addEventListener('change', check);
  document.addEventListener('visibilitychange', check);
  new MutationObserver(check).observe(document.body, { subtree: true, attributeFilter: ['open'] });
}
