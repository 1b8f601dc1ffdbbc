// What is on the course: the player's own run, a ranked run being watched, or neither.
import { TICK_MS } from '../umpire/course.js';
import { VerifiedRun } from '../umpire/verified.js';
import { byId, follow, formatNumber, keepTrying, notify, notifyError } from '../kit/kit.js';
import { clearFigures, showFigure, showPhase, showProgress, showRun } from './hud.js';
import { Pauses } from './pauses.js';
import { Playback } from './playback.js';
import { TITLE_FRAME, Track } from './track.js';

/** @typedef {import('../umpire/umpire.js').Reply} Reply */

// A jump that came just too late should not start the next run.
const REST_MS = 500;
const SLOW_MS = 1000;
const HOW_TO_PLAY = 'Jump over what is in your way, and up to what glitters. Run under the birds.';
const PARKED = 'It was left, or is in another tab. It cannot wait for long.';
const GIVE_UP = { title: 'End this run?', text: 'It is ranked as it stands.', yes: 'End run' };

export class Game {
  #umpire;
  #hooks;
  #page;
  #track = new Track(byId('track', HTMLCanvasElement));
  /** @type {VerifiedRun | Playback | null} It stays in the picture after it has ended. */
  #shown = null;
  /** @type {'loading' | 'idle' | 'parked' | 'running' | 'watching'} */
  #mode = 'loading';
  /** @type {string | undefined} */
  #player;
  /** @type {number | undefined} Of the run that the server holds. */
  #seed;
  /** @type {number | undefined} A reading may be overtaken by the reply that ranks its run. */
  #rankedSeed;
  /** @type {import('./pauses.js').Cause | null} */
  #heldBy = null;
  #pauses = new Pauses();
  #restsUntil = 0;
  /** When the run made the call that it is waiting for. */
  #askedAt = Infinity;
  watchSpeed = 1;

  /**
   * @param {import('../umpire/umpire.js').Umpire} umpire
   * @param {{onRanked: () => void, onReward: () => void}} hooks
   */
  constructor(umpire, hooks) {
    this.#umpire = umpire;
    this.#hooks = hooks;
    this.#page = follow(umpire, (reason) => this.#load(reason), { shown: () => `${this.#seed}` });
  }

  isRunning() {
    return this.#mode === 'running';
  }

  /** Starts a run, or takes up the one that is parked. */
  async play() {
    if (this.#mode === 'loading' || this.isRunning()) return;
    if (performance.now() < this.#restsUntil) return;
    await this.#page.act(async () => {
      if (this.#mode === 'parked') await this.#resume();
      else this.#run(await VerifiedRun.start(this.#client));
    });
  }

  /** @type {(row: {uuid: string, name: string}, where: {board: string, period: string}) => void} */
  watch({ uuid, name }, where) {
    if (this.#seed !== undefined) return notify('End your own run first.', 'warn');
    this.#page.act(async () => {
      const replay = await this.#umpire.call('getReplay', { ...where, uuid, withRules: true });
      this.#put('watching', new Playback(replay.rules, replay.run));
      byId('watching').textContent = `Replay · ${name}`;
      showFigure('verified', replay.score);
      showPhase('watching');
    });
  }

  jump() {
    if (this.#shown instanceof VerifiedRun) this.#shown.jump();
  }

  stop() {
    if (this.#mode === 'watching') return this.#welcome();
    const end = async () => {
      if (this.#mode === 'parked') {
        const reply = await this.#umpire.call('gameEnd', { game: 'runner', seed: this.#seed });
        this.#finish(reply, 'Run ended.');
      } else if (this.#shown instanceof VerifiedRun) {
        this.#shown.end().catch(() => {}); // `#run` hears the outcome
      }
    };
    this.#page.act(end, { question: GIVE_UP });
  }

  /** @param {import('./pauses.js').Cause | null} cause Why a run must stand still, if it must. */
  hold(cause) {
    const isNew = !this.#heldBy;
    // A panel's slow call is no reason to stop.
    if (cause === 'slow' && isNew && performance.now() - this.#askedAt < SLOW_MS) return;
    this.#heldBy = cause;
    if (!this.isRunning() || !(this.#shown instanceof VerifiedRun)) return;
    if (cause && (isNew || cause === 'offline')) this.#pauses.begin(cause);
    this.#shown.hold(cause !== null);
  }

  frame() {
    const shown = this.#shown;
    if (!shown) return this.#track.draw(TITLE_FRAME);
    if (shown instanceof Playback) shown.speed = this.watchSpeed;
    for (const event of shown.update())
      if (event.type === 'item') this.#track.showPickup(event.item);
    const { course } = shown;
    this.#track.draw({ scene: shown.scene(), rules: course.rules, state: course.state });
    if (this.#mode === 'idle') return;
    showProgress(course);
    if (shown instanceof VerifiedRun) {
      this.#pauses.note(shown);
      showRun(shown, this.#pauses);
    } else if (shown.isOver) {
      const text = `Its seed and jumps come to ${formatNumber(course.state.score)} points here.`;
      showPhase('watched', 'End of the replay', text);
    }
  }

  /** The run's client, which lets the page see what the server makes of each piece. */
  #client = {
    /** @type {import('../umpire/umpire.js').Umpire['call']} */
    call: async (handler, payload, options) => {
      const send = () => this.#umpire.call(handler, payload, options);
      this.#askedAt = performance.now();
      const call = handler === 'gameEnd' ? keepTrying(send) : send();
      const reply = await call.finally(() => (this.#askedAt = Infinity));
      const { seed } = reply.run ?? {};
      if (seed !== undefined) this.#seed = seed;
      if (this.isRunning() && 'score' in reply) showFigure('verified', reply.score);
      if (reply.stageRewards?.length) this.#hooks.onReward();
      return reply;
    },
  };

  /** @param {import('../kit/follow.js').Reason} reason */
  async #load(reason) {
    // A guest who registers keeps their uuid, and their run.
    const player = this.#umpire.session?.uuid;
    if (player !== this.#player) {
      this.#put('loading', null);
      showFigure('best', 0);
      showPhase('waiting', 'One moment…');
    }
    this.#player = player;
    /** @type {Reply} Only a new run can take the place of one whose pack is gone. */
    const state = await this.#umpire.call('getState', { game: 'runner' }).catch((error) => {
      if (error.code !== 'content_missing') throw error;
      return {};
    });
    const isOpen = state.run?.mode === 'verified' && state.run.seed !== this.#rankedSeed;
    const run = isOpen ? state.run : null;
    if (this.isRunning() && this.#shown instanceof VerifiedRun) {
      // A tab that takes a run up spends a pause.
      const isOurs = run?.seed === this.#seed && run.pausesLeft === this.#shown.pausesLeft;
      if (isOurs || reason !== 'tab') return;
    }
    showFigure('best', state.profile?.verifiedBest ?? 0);
    this.#seed = run?.seed;
    if (!run && (this.#mode === 'idle' || this.#mode === 'watching')) return;
    if (!run) return this.#welcome();
    const cannotWait = run.pausesLeft === 0 || run.clockMs - run.tick * TICK_MS > run.pauseMsLeft;
    if (reason === 'player' && run.behind && cannotWait) return this.#resume();
    this.#put('parked', null);
    showFigure('score', run.score);
    showFigure('verified', run.score);
    showFigure('items', run.course.items);
    showPhase('parked', 'You have a run under way', PARKED);
  }

  async #resume() {
    const run = await VerifiedRun.resume(this.#client);
    if (!run) return void this.#page.reload();
    this.#run(run);
    this.#pauses.begin('away');
  }

  /** @param {VerifiedRun} run */
  #run(run) {
    this.#put('running', run);
    const pauses = (this.#pauses = new Pauses());
    if (this.#heldBy) pauses.begin(this.#heldBy);
    run.hold(this.#heldBy !== null);
    showFigure('verified', run.state.score);
    run.result.then(
      (reply) => {
        if (reply && run === this.#shown) this.#finish(reply, pauses.describeEnd(run, reply));
      },
      (error) => run === this.#shown && this.#fail(error),
    );
  }

  /** @type {(reply: Reply, ending: string) => void} */
  #finish({ state, score, best }, ending) {
    const rank = score === best ? 'That is your best!' : `Your best is ${formatNumber(best)}.`;
    [this.#mode, this.#rankedSeed, this.#seed] = ['idle', this.#seed, undefined];
    if (this.#shown) showProgress(this.#shown.course);
    showFigure('score', score);
    showFigure('verified', score);
    showFigure('best', best);
    showPhase('idle', `${formatNumber(score)} points, verified`, `${ending} ${rank}`);
    if (state === 'crashed') this.#restsUntil = performance.now() + REST_MS;
    this.#page.announce();
    this.#hooks.onRanked();
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#put('loading', null);
    showPhase('waiting', 'One moment…');
    this.#page.reload('refusal');
    if (this.#player === this.#umpire.session?.uuid) notifyError(error);
  }

  #welcome() {
    this.#put('idle', null);
    showPhase('idle', 'Ready to run?', HOW_TO_PLAY);
  }

  /**
   * Clears the course, and puts this on it.
   * @param {'loading' | 'idle' | 'parked' | 'running' | 'watching'} mode
   * @param {VerifiedRun | Playback | null} shown
   */
  #put(mode, shown) {
    if (this.#shown instanceof VerifiedRun) this.#shown.close();
    [this.#mode, this.#shown] = [mode, shown];
    clearFigures();
    if (!shown) return;
    byId('track').focus({ preventScroll: true });
    byId('track').scrollIntoView({ block: 'nearest' });
  }
}
