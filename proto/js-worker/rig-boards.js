// The rig's leaderboards, which answer as `getLeaderboard` does. Days are UTC's, and weeks start on
// Monday.

/** @import { BoardPage, BoardQuery } from './call.js' */

/**
 * @typedef {object} RigBoard
 * @property {'highest' | 'lowest'} [order]
 * @property {('daily' | 'weekly')[]} [periods]
 * @property {number} [decimals]
 * @property {'highest' | 'lowest'} [tieBreak]
 * @property {boolean} [private]
 * @property {{score: number, tieBreak?: number, name?: string, uuid?: string, time?: number}[]}
 *   [scores] Those made so far. Each is another player's unless it has a `uuid`, and made at the
 *   start unless a `time`.
 *
 * @typedef {{uuid: string, name: string, score: number, time: number, hasReplay: boolean,
 *   tieBreak?: number, isLatest?: boolean}} Score
 * @typedef {{status: 'fail', code: string, message: string}} Refusal
 */

const DAY_MS = 24 * 60 * 60 * 1000;
const FIRST_MONDAY_MS = 4 * DAY_MS;
const PERIODS = { daily: { lengthMs: DAY_MS, kept: 7 }, weekly: { lengthMs: 7 * DAY_MS, kept: 4 } };

/** @type {(code: string, message: string) => Refusal} */
const refusal = (code, message) => ({ status: 'fail', code, message });
/** @type {(ms: number) => string} */
const dateOf = (ms) => new Date(ms).toISOString().slice(0, 10);

/**
 * @param {BoardQuery} query
 * @param {string[]} periods
 * @param {number} now
 * @returns {{date?: string, startsAt?: number, endsAt?: number} | Refusal}
 */
function choosePeriod({ period = 'allTime', date, ago = 0 }, periods, now) {
  if (!periods.includes(period)) {
    return refusal('period_not_found', `This board has no ${period} periods`);
  }
  if (period === 'allTime') {
    const isDated = date !== undefined || ago > 0;
    return isDated ? refusal('invalid_payload', 'date and ago need a daily or weekly period') : {};
  }
  const day = date === undefined ? now : Date.parse(date);
  if (date !== undefined && (Number.isNaN(day) || dateOf(day) !== date)) {
    return refusal('invalid_payload', 'date must be a day such as 2026-12-25');
  }
  const { lengthMs, kept } = PERIODS[period];
  /** @type {(ms: number) => number} */
  const startOf = (ms) => ms - ((ms - FIRST_MONDAY_MS) % lengthMs);
  const startsAt = startOf(day) - ago * lengthMs;
  const [earliest, latest] = [startOf(now) - kept * lengthMs, startOf(now)];
  if (startsAt < earliest || startsAt > latest) {
    const range = `${dateOf(earliest)} to ${dateOf(latest)}`;
    return refusal('period_not_found', `The ${period} periods are those of ${range}`);
  }
  return { date: dateOf(startsAt), startsAt, endsAt: startsAt + lengthMs };
}

export class Boards {
  #declared;
  /** @type {(Score & {board: string})[]} */
  #scores = [];

  /**
   * @param {Record<string, RigBoard>} declared
   * @param {number} now
   */
  constructor(declared, now) {
    this.#declared = new Map(Object.entries(declared));
    for (const [board, { scores = [] }] of this.#declared) {
      for (const given of scores) {
        const uuid = `00000000-0000-4000-9000-${String(this.#scores.length).padStart(12, '0')}`;
        this.submit(board, { uuid, name: '', time: now, hasReplay: false, ...given });
      }
    }
  }

  /**
   * Throws for a score that a cluster would not take.
   * @param {Record<string, any>} effect
   */
  check({ board, score }) {
    if (score === undefined) return;
    const { decimals = 0 } = this.#declared.get(board) ?? {};
    if (decimals === 0 && !Number.isInteger(score)) {
      throw new TypeError(`the score must be an integer, since '${board}' has no decimals`);
    }
    if (decimals > 0 && Math.abs(score) * 10 ** decimals >= 1e15) {
      throw new TypeError('the score has over 15 digits, with its decimals');
    }
  }

  /**
   * @param {string} board
   * @param {Score} made
   */
  submit(board, made, isSignedIn = true) {
    const rules = this.#declared.get(board) ?? {};
    if (rules.private && !isSignedIn) return;
    const scale = 10 ** (rules.decimals ?? 0);
    const score = (Math.sign(made.score) * Math.round(Math.abs(made.score) * scale)) / scale + 0;
    this.#scores.push({ board, ...made, score });
  }

  /**
   * @param {BoardQuery & {board: string}} query
   * @param {string} player
   * @param {number} now
   * @returns {BoardPage | Refusal}
   */
  read(query, player, now, isGuest = false) {
    const { board, period = 'allTime', offset = 0, limit = 10, around = 0 } = query;
    const rules = this.#declared.get(board) ?? {};
    const { order = 'highest', periods: extra = [], decimals } = rules;
    if (rules.private && isGuest) {
      return refusal('sign_in_required', 'This board is for signed-in players');
    }
    const periods = ['allTime', ...Object.keys(PERIODS).filter((p) => extra.some((e) => e === p))];
    const dates = choosePeriod(query, periods, now);
    if ('status' in dates) return dates;

    const { startsAt = -Infinity, endsAt = Infinity } = dates;
    const sign = order === 'lowest' ? 1 : -1;
    const tieSign = rules.tieBreak ? { lowest: 1, highest: -1 }[rules.tieBreak] : 0;
    /** @type {(a: Score, b: Score) => number} */
    const compare = (a, b) => sign * (a.score - b.score) ||
      tieSign * ((a.tieBreak ?? 0) - (b.tieBreak ?? 0)) || a.time - b.time;
    /** @type {Map<string, Score>} */
    const standing = new Map();
    for (const each of this.#scores) {
      if (each.board !== board || each.time < startsAt || each.time >= endsAt) continue;
      const old = standing.get(each.uuid);
      if (!old || each.isLatest || compare(each, old) < 0) standing.set(each.uuid, each);
    }
    const best = new Map();
    for (const each of [...standing.values()].sort(compare)) {
      const { uuid, name, score, tieBreak = 0, time, hasReplay } = each;
      const row = { rank: best.size + 1, uuid, name, score, time, hasReplay };
      best.set(uuid, rules.tieBreak ? { ...row, tieBreak } : row);
    }
    const rows = [...best.values()];
    const own = best.get(query.uuid ?? player);
    const near = own ? rows.slice(Math.max(own.rank - 1 - around, 0), own.rank + around) : [];
    return {
      ...{ board, order, periods, period, ...dates, total: rows.length },
      ...(decimals && { decimals }),
      entries: rows.slice(offset, offset + limit),
      ...(own && { own }),
      ...(around > 0 && { around: near }),
    };
  }
}
