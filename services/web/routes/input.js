// Picking a cell by mouse, touch or keyboard.
import { byId } from '../kit/kit.js';
import { nameOf } from './city.js';
import { objectionTo } from './trip.js';

/** @typedef {import('./city.js').Cell} Cell */
/** @typedef {import('./view.js').View} View */

const FINGER_CELLS = 1.2;
/** @type {Record<string, Cell>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(view: View, event: MouseEvent) => Cell} */
function cellUnder(view, event) {
  const { x, y } = view.pointOf(event);
  return [Math.floor(x), Math.floor(y)];
}

/**
 * A finger is wider than a street, so a tap on a building's edge means the street beside it.
 * @type {(view: View, event: MouseEvent) => Cell}
 */
function streetNear(view, event) {
  const point = view.pointOf(event);
  const away = (/** @type {Cell} */ [x, y]) => Math.hypot(x + 0.5 - point.x, y + 0.5 - point.y);
  const streets = [...view.city.cells()].filter((cell) => view.city.isStreet(cell));
  const near = streets.filter((cell) => away(cell) < FINGER_CELLS);
  return near.sort((a, b) => away(a) - away(b))[0] ?? cellUnder(view, event);
}

/** @type {(canvas: HTMLCanvasElement, view: View, pick: (cell: Cell) => void) => void} */
export function onPick(canvas, view, pick) {
  let touched = false;
  /** @type {Cell | undefined} */
  let cursor;

  /** @param {Cell} [cell] */
  function point(cell) {
    cursor = cell;
    view.point(cell);
  }

  canvas.onpointerdown = ({ pointerType }) => (touched = pointerType === 'touch');
  canvas.onclick = (event) => pick((touched ? streetNear : cellUnder)(view, event));
  canvas.onpointermove = (event) => point(cellUnder(view, event));
  canvas.onpointerleave = canvas.onblur = () => point();
  canvas.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [x, y] = cursor ?? view.trip.goal ?? view.trip.start;
    if (event.key === 'Enter' || event.key === ' ') {
      event.preventDefault();
      pick([x, y]);
    } else if (event.key in ARROWS) {
      event.preventDefault();
      /** @type {Cell} */
      const next = [x + ARROWS[event.key][0], y + ARROWS[event.key][1]];
      if (!view.city.contains(next)) return;
      point(next);
      byId('pointed').textContent = `${nameOf(next)} ${objectionTo(view.city, view.trip, next)}`;
    }
  };
}
