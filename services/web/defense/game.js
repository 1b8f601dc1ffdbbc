// A run of tower defence, as the server last told it. This file makes every request, and decides
// nothing: after each change it asks again for the run and for the wave's timeline. Its methods
// must run one at a time, which the kit's `follow` sees to.
import { phaseAt } from './timeline.js';

/** @typedef {import('./types.js').Run} Run */
/** @typedef {import('./types.js').TowerType} TowerType */
/**
 * @typedef {object} Result
 * @property {'won' | 'lost' | 'ended' | 'elsewhere'} outcome
 * @property {number} score
 * @property {number} best
 * @property {import('./types.js').Wave} wave
 */

const MOVE_INTERVAL_MS = 2000; // the server refuses a `moveStage` that comes sooner
const CLOCK_SLACK_MS = 1000;
const BEFORE_BATTLE_MS = 1000;
export const LAST_LOOK_MS = 900; // at the end of a battle, before the result covers it

/** @param {Run | null} run */
function pictureOf(run) {
  if (!run) return '';
  // Until the player starts it, a run's times move with the clock.
  return JSON.stringify([run.state === 'waiting' || run.waveStartsAt, run.map, run.towers]);
}

/** @param {Run | null} run */
const isDecided = (run) => run?.state === 'won' || run?.state === 'lost';

export class Game {
  /** @type {Run | null} */
  run = null;
  /** @type {import('./types.js').Wave | null} */
  wave = null;
  /** @type {Result | null} Of the last run, until there is another. */
  result = null;

  #umpire;
  #onReward;
  #clockOffset = -Infinity;
  #stageSeenAt = 0;
  #caughtUpAt = 0;

  /**
   * @param {import('../umpire/umpire.js').Umpire} umpire
   * @param {() => void} onReward A cleared wave has paid into the player's wallet.
   */
  constructor(umpire, onReward) {
    this.#umpire = umpire;
    this.#onReward = onReward;
  }

  /** The server's time. It errs on the early side, so no kill is claimed before it happens. */
  get now() {
    if (this.wave && this.run?.state === 'waiting') return this.wave.startsAt - BEFORE_BATTLE_MS;
    return performance.now() + this.#clockOffset;
  }

  /** @returns {import('./types.js').View['phase']} */
  get phase() {
    if (!this.run || !this.wave) return 'idle';
    if (this.run.state === 'waiting') return 'waiting';
    const phase = phaseAt(this.wave, this.now);
    return phase === 'cleared' && this.run.nextStage === undefined ? 'won' : phase;
  }

  /** All that changes only when the player acts. */
  get picture() {
    return pictureOf(this.run);
  }

  /** Whether nothing will happen until the player says so. */
  get isAtRest() {
    return ['idle', 'waiting', 'cleared'].includes(this.phase);
  }

  get canMoveOn() {
    if (this.phase === 'waiting') return true;
    return this.phase === 'cleared' && this.now >= this.#stageSeenAt + MOVE_INTERVAL_MS;
  }

  /** @param {TowerType} towerType */
  isFree(towerType) {
    return towerType.starter && Boolean(this.run?.freeTowers);
  }

  /** @param {TowerType} towerType */
  canAfford(towerType) {
    return this.isFree(towerType) || towerType.levels[0].cost <= (this.run?.gold ?? 0);
  }

  /** Whether the battle has changed the run's figures since this was last asked. */
  takeNews() {
    const { wave, now } = this;
    if (!wave) return false;
    const times = [...wave.kills, ...wave.leaks].map(({ at }) => at);
    times.push(wave.endsAt, wave.endsAt + LAST_LOOK_MS);
    const hasNews = times.some((at) => this.#caughtUpAt < at && at <= now);
    this.#caughtUpAt = now;
    return hasNews;
  }

  /** For another player. */
  forget() {
    this.run = this.wave = this.result = null;
  }

  /** Claims the kills whose time has come, reads the run, and ranks it if it is won or lost. */
  async load() {
    await this.#claimKills();
    const { run, profile } = await this.#umpire.call('getState', { game: 'defense' });
    if (!run) return this.#closeGone(profile.defenseBest);
    const isKnown = pictureOf(run) === this.picture && run.state === 'fighting';
    const wave = isKnown && this.phase === 'fighting' ? this.wave : await this.#fetchWave();
    Object.assign(this, { run, wave, result: null });
    if (wave && isDecided(run) && this.now >= wave.endsAt + LAST_LOOK_MS) await this.end();
  }

  /** @returns {Promise<import('./types.js').FieldMap[]>} Those on which a run can start. */
  async listMaps() {
    const { maps } = await this.#umpire.call('listMaps');
    return maps.filter((/** @type {object} */ map) => 'defenseKind' in map);
  }

  /** @param {string} map */
  start(map) {
    return this.#change('gameStart', { game: 'defense', map, wait: true });
  }

  /** @type {(towerType: TowerType, cell: import('./types.js').Point) => Promise<void>} */
  build(towerType, { x, y }) {
    const handler = this.isFree(towerType) ? 'initTower' : 'purchaseTower';
    return this.#change(handler, { type: towerType.type, x, y });
  }

  /** @param {number} towerId */
  upgrade(towerId) {
    return this.#change('upgradeTower', { towerId });
  }

  /** @param {number} towerId */
  sell(towerId) {
    return this.#change('sellTower', { towerId });
  }

  moveOn() {
    const { state, stage, nextStage } = this.run ?? {};
    const targetStage = state === 'waiting' ? stage : nextStage;
    return this.#change('moveStage', { game: 'defense', currentStage: stage, targetStage });
  }

  /** Ranks the run. */
  async end() {
    const reply = await this.#umpire.call('gameEnd', { game: 'defense' }).catch((error) => {
      if (error.code !== 'no_run') throw error;
    });
    if (!reply) return this.#closeGone((await this.#umpire.call('getState')).profile.defenseBest);
    if (reply.stageRewards?.length) this.#onReward();
    const outcome = reply.won ? 'won' : this.phase === 'lost' ? 'lost' : 'ended';
    this.#close(outcome, reply.score, reply.best);
  }

  /** @param {number} best Another tab has ranked the run, if there was one. */
  #closeGone(best) {
    if (!this.run) return;
    const { state, score } = this.run;
    this.#close(state === 'won' || state === 'lost' ? state : 'elsewhere', score, best);
  }

  /** @type {(outcome: Result['outcome'], score: number, best: number) => void} */
  #close(outcome, score, best) {
    this.result = this.wave && { outcome, score, best, wave: this.wave };
    this.run = this.wave = null;
  }

  async #claimKills() {
    const { wave, now } = this;
    for (const { at, spawnId } of wave?.kills ?? []) {
      if (at > now || wave?.claimed.includes(spawnId)) continue;
      try {
        await this.#umpire.call('killMonster', { spawnId });
      } catch (error) {
        // Another tab may be ahead. The server pays what is left when the stage ends.
        if (Object(error).code !== 'already_claimed') return;
      }
      wave?.claimed.push(spawnId);
    }
  }

  /** @type {(handler: string, payload: object) => Promise<void>} */
  async #change(handler, payload) {
    const { stageRewards } = await this.#umpire.call(handler, payload);
    if (stageRewards?.length) this.#onReward();
    await this.load();
  }

  async #fetchWave() {
    const reply = await this.#umpire.call('getWave', { nextRoute: true });
    // The reply that was quickest to arrive tells the time best, unless the server's clock was set.
    const offset = reply.serverTime - performance.now();
    if (offset > this.#clockOffset || offset < this.#clockOffset - CLOCK_SLACK_MS) {
      this.#clockOffset = offset;
    }
    if (reply.startsAt !== this.wave?.startsAt) {
      this.#stageSeenAt = reply.serverTime;
      this.#caughtUpAt = 0;
    }
    return /** @type {import('./types.js').Wave} */ (reply);
  }
}
