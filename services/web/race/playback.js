// Plays a race back a round at a time, with controls to pause, seek and skip.
import { byId, el } from '../kit/kit.js';
import { Track } from './track.js';

/** @import { Race } from './track.js' */

const ROUND_MS = 500;
// A long race runs faster, to end within this.
const RACE_MS_MAX = 15_000;

export class Playback {
  #track = new Track(byId('track'), byId('lane', HTMLTemplateElement));
  #seek = byId('seek', HTMLInputElement);
  /** @type {Race} */
  #race = { names: [], rounds: [], winners: [] };
  #round = 0;
  #timer = 0;
  #onRound;

  /** @param {(race: Race, round: number) => void} onRound Is told of each round that is shown. */
  constructor(onRound) {
    this.#onRound = onRound;
    byId('play').onclick = () => (this.#timer ? this.#pause() : this.#play());
    byId('finish').onclick = () => this.#show(this.#race.rounds.length);
    this.#seek.oninput = () => {
      this.#pause();
      this.#show(this.#seek.valueAsNumber);
    };
  }

  /** @param {string[]} names Cars to show until there is a race. */
  preview(names) {
    this.#track.lineUp(names);
  }

  /** @type {(race: Race, round: number) => void} Plays on from that round. */
  start(race, round) {
    this.#race = race;
    this.#seek.max = String(race.rounds.length);
    this.#track.lineUp(race.names);
    byId('playback', HTMLFieldSetElement).disabled = false;
    this.#show(round);
    if (!this.#isOver) this.#play();
  }

  get #isOver() {
    return this.#round === this.#race.rounds.length;
  }

  #play() {
    if (this.#isOver) this.#show(0);
    const roundMs = Math.min(ROUND_MS, RACE_MS_MAX / this.#race.rounds.length);
    byId('track').style.setProperty('--round', `${roundMs}ms`);
    clearInterval(this.#timer);
    this.#timer = setInterval(() => this.#show(this.#round + 1), roundMs);
    byId('play').textContent = 'Pause';
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    byId('play').textContent = this.#isOver ? 'Replay' : 'Play';
  }

  /** @param {number} round */
  #show(round) {
    const { rounds, winners } = this.#race;
    this.#round = round;
    this.#seek.valueAsNumber = round;
    this.#track.show(this.#race, round);
    byId('round').textContent = `${round} of ${rounds.length}`;
    const names = this.#isOver ? winners : [];
    byId('winners').replaceChildren(...names.map((name) => el('bdi', {}, name)));
    if (this.#isOver || !this.#timer) this.#pause();
    this.#onRound(this.#race, round);
  }
}
