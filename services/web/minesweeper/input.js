// Turns the mouse, touch and keys into the game's two moves.

/** @import { Grid, Place } from './grid.js' */
/** @typedef {{open: (place: Place) => void, mark: (place: Place) => void}} Moves */

const LONG_PRESS_MS = 350;

/** @type {Record<string, [number, number] | undefined>} */
const STEPS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

/**
 * @param {Grid} grid
 * @param {Moves} moves
 */
export function listenForMoves(grid, moves) {
  listenToPointer(grid, moves);
  grid.element.addEventListener('keydown', (event) => {
    const place = grid.placeOf(event);
    if (!place || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = STEPS[event.key];
    if (step) grid.focus({ x: place.x + step[0], y: place.y + step[1] });
    else if (event.code !== 'KeyF') return;
    else if (!event.repeat) moves.mark(place);
    event.preventDefault();
  });
}

/**
 * iOS sends no `contextmenu` for a long press, so a timer finds it. Android does send one, and
 * either may end in a click: a press that has marked its cell must do nothing more.
 * @param {Grid} grid
 * @param {Moves} moves
 */
function listenToPointer(grid, moves) {
  const { element } = grid;
  let timer = 0;
  let hasMarked = false;

  /** @param {Place | null} place */
  function markOnce(place) {
    if (place && !hasMarked) moves.mark(place);
    hasMarked = true;
  }

  element.addEventListener('pointerdown', (event) => {
    clearTimeout(timer);
    if (event.pointerType === 'mouse') return;
    timer = setTimeout(markOnce, LONG_PRESS_MS, grid.placeOf(event));
  });
  for (const type of ['pointerdown', 'keydown']) {
    element.addEventListener(type, () => (hasMarked = false));
  }
  // Scrolling a large board cancels the pointer.
  for (const type of ['pointerup', 'pointercancel']) {
    element.addEventListener(type, () => clearTimeout(timer));
  }
  element.addEventListener('contextmenu', (event) => {
    event.preventDefault();
    markOnce(grid.placeOf(event));
  });
  // Enter and Space click a button too.
  element.addEventListener('click', (event) => {
    const place = grid.placeOf(event);
    if (place && !hasMarked) moves.open(place);
  });
}
