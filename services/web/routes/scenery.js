// Draws what stands still: streets, buildings and danger zones. One unit is one cell.
import { cssColor } from '../kit/kit.js';

/** @typedef {import('./city.js').Cell} Cell */
/** @typedef {import('./city.js').City} City */

const STREET = '#0d1320';
const STREET_MARK = '#273149';
const WALL = '#161e31';
const ROOF = '#283452';
const WINDOWS = ['#36456b', '#36456b', '#36456b', '#43568a', '#43568a', '#b79d5e'];
const DANGER = cssColor('bad');
const DANGER_TINT = `${DANGER}33`;
const PAVEMENT = 0.1;
const WALL_HEIGHT = 0.1;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {City} city
 */
export function drawCity(pen, city) {
  pen.fillStyle = STREET;
  pen.fillRect(0, 0, city.width, city.height);
  const cells = [...city.cells()];
  const buildings = cells.filter((cell) => city.isBuilding(cell));

  pen.fillStyle = STREET_MARK;
  for (const [x, y] of cells) pen.fillRect(x + 0.46, y + 0.46, 0.08, 0.08);
  fillBlocks(pen, city, buildings, WALL, WALL_HEIGHT / 2);
  fillBlocks(pen, city, buildings, ROOF, -WALL_HEIGHT / 2);
  for (const cell of buildings) drawWindows(pen, cell);
}

/**
 * Neighbouring cells join into one block, and all are filled at once so that no seam shows.
 * @param {CanvasRenderingContext2D} pen
 * @param {City} city
 * @param {Cell[]} buildings
 * @param {string} colour
 * @param {number} drop
 */
function fillBlocks(pen, city, buildings, colour, drop) {
  const size = 1 - 2 * PAVEMENT;
  pen.beginPath();
  for (const [x, y] of buildings) {
    const [right, below] = [city.isBuilding([x + 1, y]), city.isBuilding([x, y + 1])];
    const [left, top] = [x + PAVEMENT, y + PAVEMENT + drop];
    pen.roundRect(left, top, size + Number(right), size, 0.14);
    if (below) pen.roundRect(left, top, size, size + 1, 0.14);
    if (right && below && city.isBuilding([x + 1, y + 1])) pen.rect(x + 0.5, y + 0.5, 1, 1);
  }
  pen.fillStyle = colour;
  pen.fill();
}

/**
 * Which windows are lit follows from the cell, so that they hold still from frame to frame.
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 */
function drawWindows(pen, [x, y]) {
  for (let pane = 0; pane < 4; pane++) {
    const scatter = Math.abs(Math.floor(Math.sin(x * 37 + y * 101 + pane * 11) * 1e4));
    pen.fillStyle = WINDOWS[scatter % WINDOWS.length];
    pen.fillRect(x + 0.29 + (pane & 1) * 0.28, y + 0.24 + (pane >> 1) * 0.28, 0.14, 0.14);
  }
}

/**
 * Zones that overlap share one tint and one outline.
 * @param {CanvasRenderingContext2D} pen
 * @param {City} city
 */
export function drawDangers(pen, city) {
  const area = new Path2D();
  const outline = new Path2D();
  for (const [x, y] of city.cells()) {
    if (!city.inDanger([x, y])) continue;
    area.rect(x, y, 1, 1);
    if (!city.inDanger([x, y - 1])) outline.rect(x, y, 1, 0.05);
    if (!city.inDanger([x, y + 1])) outline.rect(x, y + 0.95, 1, 0.05);
    if (!city.inDanger([x - 1, y])) outline.rect(x, y, 0.05, 1);
    if (!city.inDanger([x + 1, y])) outline.rect(x + 0.95, y, 0.05, 1);
  }
  pen.fillStyle = DANGER_TINT;
  pen.fill(area);
  pen.fillStyle = DANGER;
  pen.fill(outline);
  for (const centre of city.dangers) drawWarningSign(pen, centre);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Cell} cell
 */
function drawWarningSign(pen, [x, y]) {
  pen.beginPath();
  pen.moveTo(x + 0.5, y + 0.16);
  pen.lineTo(x + 0.86, y + 0.8);
  pen.lineTo(x + 0.14, y + 0.8);
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = DANGER;
  pen.lineJoin = 'round';
  pen.lineWidth = 0.14;
  pen.stroke();
  pen.fill();
  pen.fillStyle = STREET;
  pen.fillRect(x + 0.45, y + 0.34, 0.1, 0.27);
  pen.fillRect(x + 0.45, y + 0.67, 0.1, 0.1);
}
