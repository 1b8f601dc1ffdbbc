// Draws what the player changes: the search, the route and its ends. One unit is one cell.
import { cssColor } from '../kit/kit.js';
import { nameOf } from './city.js';

/** @typedef {import('./city.js').Cell} Cell */
/** @typedef {{current: Cell, cost: number, estimate: number, opened: Cell[]}} Step */

const ROUTE = cssColor('accent');
const GOAL = cssColor('warn');
const OPEN = cssColor('violet');
const CLOSED = `${cssColor('info')}b0`;
const INK = cssColor('bg');

/**
 * A cell is open from the step that found it until the step that takes it.
 * @param {CanvasRenderingContext2D} pen
 * @param {Step[]} steps
 */
export function drawSearch(pen, steps) {
  const closed = new Set(steps.map(({ current }) => nameOf(current)));
  const open = steps.flatMap(({ opened }) => opened).filter((cell) => !closed.has(nameOf(cell)));
  for (const { current } of steps) fillDisc(pen, current, CLOSED, 0.24);
  pen.beginPath();
  for (const [x, y] of open) pen.roundRect(x + 0.22, y + 0.22, 0.56, 0.56, 0.14);
  pen.fillStyle = OPEN;
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell[]} path
 */
export function drawRoute(pen, path) {
  pen.beginPath();
  for (const [x, y] of path) pen.lineTo(x + 0.5, y + 0.5);
  pen.lineCap = pen.lineJoin = 'round';
  pen.strokeStyle = `${ROUTE}38`;
  pen.lineWidth = 0.56;
  pen.stroke();
  pen.strokeStyle = ROUTE;
  pen.lineWidth = 0.2;
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 * @param {string} colour
 * @param {number} radius
 */
function fillDisc(pen, [x, y], colour, radius) {
  pen.beginPath();
  pen.arc(x + 0.5, y + 0.5, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 */
export function drawStart(pen, cell) {
  fillDisc(pen, cell, `${ROUTE}40`, 0.62);
  fillDisc(pen, cell, ROUTE, 0.42);
  fillDisc(pen, cell, INK, 0.17);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 */
export function drawGoal(pen, cell) {
  const [x, y] = cell;
  fillDisc(pen, cell, `${GOAL}40`, 0.62);
  fillDisc(pen, cell, GOAL, 0.44);
  pen.beginPath();
  pen.rect(x + 0.33, y + 0.24, 0.08, 0.54);
  pen.moveTo(x + 0.4, y + 0.24);
  pen.lineTo(x + 0.76, y + 0.4);
  pen.lineTo(x + 0.4, y + 0.57);
  pen.fillStyle = INK;
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 * @param {boolean} allowed
 */
export function drawCursor(pen, [x, y], allowed) {
  pen.beginPath();
  pen.roundRect(x + 0.05, y + 0.05, 0.9, 0.9, 0.18);
  pen.strokeStyle = allowed ? '#ffffff' : '#ffffff55';
  pen.lineWidth = 0.08;
  pen.stroke();
}
