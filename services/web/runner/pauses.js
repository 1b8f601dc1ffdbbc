// Why a run stands still, and what that has cost it, in a player's words.
import { formatNumber } from '../kit/kit.js';

/** @typedef {import('../umpire/verified.js').VerifiedRun} VerifiedRun */
/** @typedef {'offline' | 'slow' | 'dialog' | 'away'} Cause */

const CAUSES = {
  offline: 'The connection was lost.',
  slow: 'The server did not answer in time.',
  dialog: 'You opened a dialog.',
  away: 'You left the page.',
  stall: 'The page stood still.',
};

/** @type {(...sentences: (string | false)[]) => string} */
const join = (...sentences) => sentences.filter(Boolean).join(' ');

export class Pauses {
  #cause = '';
  #highest = 0;
  #stoppedAt = performance.now();

  /** @param {Cause} cause */
  begin(cause) {
    this.#cause = CAUSES[cause];
  }

  /** @param {VerifiedRun} run Call this after each of its updates. */
  note({ phase, state }) {
    this.#highest = phase === 'playing' ? state.score : Math.max(this.#highest, state.score);
    if (phase === 'playing') this.#cause = '';
    if (phase !== 'waiting') this.#stoppedAt = performance.now();
  }

  /** @param {VerifiedRun} run */
  describeWait({ pausesLeft, pauseMsLeft }) {
    if (pausesLeft === 0) return join(this.#cause, 'The run has no pause left.');
    const seconds = Math.floor((this.#stoppedAt + pauseMsLeft - performance.now()) / 1000);
    if (seconds <= 0) return join(this.#cause, 'The run has used up its time to wait.');
    return join(this.#cause, `The run can wait for about ${seconds} s.`);
  }

  /** @param {VerifiedRun} run */
  describeReturn({ state, pausesLeft }) {
    const loss = this.#describeLoss(state.score);
    return join(loss && this.#why, loss, `Pauses left: ${pausesLeft}`);
  }

  /** @type {(run: VerifiedRun, reply: import('../umpire/umpire.js').Reply) => string} */
  describeEnd({ hasLapsed, pausesLeft }, { state, score }) {
    const loss = this.#describeLoss(score);
    if (!hasLapsed && !loss) return state === 'crashed' ? 'You crashed.' : 'Run ended.';
    const limit = pausesLeft > 0 ? 'could not wait that long' : 'had no pause left';
    return join(this.#why, hasLapsed && `The run ${limit}, so it has ended.`, loss);
  }

  get #why() {
    return this.#cause || CAUSES.stall;
  }

  /** @param {number} counted */
  #describeLoss(counted) {
    const points = this.#highest - counted;
    const last = points === 1 ? 'point' : `${formatNumber(points)} points`;
    return points > 0 && `Your last ${last} reached the server too late to count.`;
  }
}
