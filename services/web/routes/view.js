// The map on its canvas: what is drawn, and how a reply to `findPath` is played.
import { crispCanvas, everyFrame, prefersStillness } from '../kit/kit.js';
import { drawCursor, drawGoal, drawRoute, drawSearch, drawStart } from './marks.js';
import { drawCity, drawDangers } from './scenery.js';
import { objectionTo } from './trip.js';

/** @typedef {import('./city.js').Cell} Cell */
/** @typedef {import('./city.js').City} City */
/** @typedef {import('./marks.js').Step} Step */
/** @typedef {import('./trip.js').Trip} Trip */

const SEARCH_STEP_MS = 45;
const ROUTE_STEP_MS = 16;
const PLAY_MS_MAX = 4000;

/**
 * Shows more and more of `items`, and resolves once all are shown.
 * @template Item
 * @param {Item[]} items
 * @param {number} stepMs
 * @param {(shown: Item[]) => void} show
 * @returns {Promise<void>}
 */
function play(items, stepMs, show) {
  const startedMs = performance.now();
  const durationMs = Math.min(items.length * stepMs, PLAY_MS_MAX);
  return new Promise((resolve) => {
    const stop = everyFrame(() => {
      const part = durationMs > 0 ? (performance.now() - startedMs) / durationMs : 1;
      show(items.slice(0, 1 + Math.floor(part * items.length)));
      if (part < 1) return;
      stop();
      resolve();
    });
  });
}

export class View {
  /** @type {Step[]} */
  #steps = [];
  /** @type {Cell[]} */
  #path = [];
  /** @type {Cell | undefined} */
  #cursor;
  #screen;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {City} city
   * @param {Trip} trip
   */
  constructor(canvas, city, trip) {
    this.city = city;
    this.trip = trip;
    const { width, height } = city;
    this.#screen = crispCanvas(canvas, { width, height, draw: () => this.#draw() });
    this.pointOf = this.#screen.pointOf;
  }

  /** @type {(city: City, trip: Trip) => void} Wipes the last search. */
  show(city, trip) {
    [this.city, this.trip, this.#steps, this.#path] = [city, trip, [], []];
    this.#screen.resize(city.width, city.height);
    this.#draw();
  }

  /** @param {Cell} [cell] */
  point(cell) {
    this.#cursor = cell;
    this.#draw();
  }

  /** @type {(trace: Step[], onStep: (step: Step, count: number) => void) => Promise<void>} */
  playSearch(trace, onStep) {
    return play(trace, SEARCH_STEP_MS, (steps) => {
      this.#steps = steps;
      this.#draw();
      onStep(steps[steps.length - 1], steps.length);
    });
  }

  /** @param {Cell[]} path */
  playRoute(path) {
    return play(path, prefersStillness() ? 0 : ROUTE_STEP_MS, (shown) => {
      this.#path = shown;
      this.#draw();
    });
  }

  #draw() {
    const { city, trip } = this;
    const pen = this.#screen.context;
    drawCity(pen, city);
    if (trip.avoidDangers) drawDangers(pen, city);
    drawSearch(pen, this.#steps);
    drawRoute(pen, this.#path);
    drawStart(pen, trip.start);
    if (trip.goal) drawGoal(pen, trip.goal);
    if (this.#cursor) drawCursor(pen, this.#cursor, !objectionTo(city, trip, this.#cursor));
  }
}
