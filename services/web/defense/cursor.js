// The player's place on the field, moved by mouse, touch or keys.

/** @typedef {import('./types.js').Point} Point */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(a: Point | null, b: Point | null) => boolean} */
export const isSameCell = (a, b) => Boolean(a && b && a.x === b.x && a.y === b.y);

/**
 * @param {HTMLCanvasElement} canvas
 * @param {object} field
 * @param {(event: MouseEvent) => Point} field.pointOf
 * @param {() => {width: number, height: number}} field.size
 * @param {(cell: Point) => void} field.onPress
 */
export function trackCursor(canvas, { pointOf, size, onPress }) {
  /** @type {{hovered: Point | null, selected: Point | null}} */
  const cursor = { hovered: null, selected: null };
  let isTouch = false;

  /** @param {Point} point */
  function cellAt({ x, y }) {
    const within = (/** @type {number} */ value, /** @type {number} */ count) =>
      Math.max(0, Math.min(count - 1, Math.floor(value)));
    return { x: within(x, size().width), y: within(y, size().height) };
  }

  canvas.addEventListener('pointermove', (event) => {
    cursor.hovered = event.pointerType === 'touch' ? null : cellAt(pointOf(event));
  });
  canvas.addEventListener('pointerleave', () => (cursor.hovered = null));
  canvas.addEventListener('pointerdown', (event) => (isTouch = event.pointerType === 'touch'));
  canvas.addEventListener('click', (event) => {
    const cell = cellAt(pointOf(event));
    // A finger is wider than a cell, so its first tap only shows where it landed.
    if (!isTouch || isSameCell(cell, cursor.selected)) onPress(cell);
    cursor.selected = cell;
  });
  canvas.addEventListener('keydown', (event) => {
    const step = ARROWS[event.key];
    const { x, y } = cursor.selected ?? { x: 0, y: 0 };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (step) cursor.selected = cellAt({ x: x + step[0], y: y + step[1] });
    else if (event.key === 'Escape') cursor.selected = null;
    else if (event.key !== 'Enter' && event.key !== ' ') return;
    else if (cursor.selected && !event.repeat) onPress(cursor.selected);
    cursor.hovered = null;
    event.preventDefault();
  });
  return cursor;
}
