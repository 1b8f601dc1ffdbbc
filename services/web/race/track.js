// The lanes, one for each car. CSS moves the cars: this only says how far along each one is.

/** @typedef {{outcome: keyof typeof WORDS, distance: number, fuel: number}} Car */
/** @typedef {{names: string[], rounds: Car[][], winners: string[]}} Race */

const WORDS = { READY: 'ready', MOVE: 'moved', IDLE: 'stalled', NO_GAS: 'no fuel' };
/** @type {Car} */
const AT_THE_START = { outcome: 'READY', distance: 0, fuel: 0 };
// The golden angle keeps neighbours' colours apart, however many there are.
const HUE_STEP = 137.5;
const FIRST_HUE = 190;

export class Track {
  #element;
  #template;

  /**
   * @param {HTMLElement} element
   * @param {HTMLTemplateElement} template Of one lane.
   */
  constructor(element, template) {
    this.#element = element;
    this.#template = template;
  }

  /**
   * Gives each car a lane.
   * @param {string[]} names
   */
  lineUp(names) {
    this.#element.replaceChildren(...names.map(() => this.#template.content.cloneNode(true)));
    this.#lanes().forEach((lane, index) => {
      lane.style.setProperty('--hue', String(FIRST_HUE + index * HUE_STEP));
      write(lane, '.name', names[index]);
    });
  }

  /**
   * @param {Race} race
   * @param {number} round From 1, or 0 for the start.
   */
  show({ names, rounds, winners }, round) {
    // The finish is wherever the winners stop.
    const finish = Math.max(1, ...rounds[rounds.length - 1].map((car) => car.distance));
    this.#lanes().forEach((lane, index) => {
      const { outcome, distance, fuel } = rounds[round - 1]?.[index] ?? AT_THE_START;
      const hasWon = round === rounds.length && winners.includes(names[index]);
      lane.dataset.outcome = outcome;
      lane.classList.toggle('winner', hasWon);
      lane.style.setProperty('--progress', String(distance / finish));
      write(lane, '.distance', String(distance));
      write(lane, '.outcome', hasWon ? 'winner' : WORDS[outcome]);
      write(lane, '.fuel', round > 0 ? `fuel ${fuel}` : '');
    });
  }

  #lanes() {
    return /** @type {HTMLElement[]} */ ([...this.#element.children]);
  }
}

/**
 * @param {HTMLElement} lane
 * @param {string} selector
 * @param {string} text
 */
function write(lane, selector, text) {
  /** @type {HTMLElement} */ (lane.querySelector(selector)).textContent = text;
}
