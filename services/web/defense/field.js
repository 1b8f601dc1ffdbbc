// The canvas: what it shows, and what the player is pointing at.
import { byId, crispCanvas } from '../kit/kit.js';
import { isSameCell, trackCursor } from './cursor.js';
import { drawBackdrop, drawScene } from './scene.js';

/** @typedef {import('./scene.js').Mark} Mark */
/** @typedef {import('./types.js').Point} Point */
/** @typedef {import('./types.js').Field} Field */

const EMPTY_FIELD = { width: 16, height: 9 };

/** @type {(run: Field | null, cell: Point | null) => import('./types.js').Tower | undefined} */
export const towerAt = (run, cell) => run?.towers.find((tower) => isSameCell(tower, cell));

/** @type {(run: Field, tower: {type: number}) => import('./types.js').TowerType} */
export const typeOf = (run, { type }) => run.towerTypes.filter((each) => each.type === type)[0];

/**
 * Only a hint, for the cursor's colour. The page sends any cell, and the server decides.
 * @param {import('./game.js').Game} game
 * @param {Field} run
 * @param {Point} cell
 */
function looksBuildable({ wave, phase }, { layout }, { x, y }) {
  const isWall = layout.rows[y]?.[x] === '#';
  if (layout.kind === 'road') return isWall;
  const taken = wave && phase === 'fighting' ? wave.route : [layout.start, layout.goal];
  return !taken.some((cell) => cell[0] === x && cell[1] === y);
}

/**
 * @param {import('./game.js').Game} game
 * @param {(cell: Point) => void} onPress
 */
export function mountField(game, onPress) {
  const canvas = byId('field', HTMLCanvasElement);
  const { context: pen, resize, pointOf } = crispCanvas(canvas, EMPTY_FIELD);
  let size = EMPTY_FIELD;
  const cursor = trackCursor(canvas, { pointOf, size: () => size, onPress });

  let refused = '';

  /**
   * All that the server's answer to building there depends on.
   * @type {(cell: Point, chosen?: import('./types.js').TowerType) => string}
   */
  const attemptOf = ({ x, y }, chosen) => [x, y, chosen?.type, game.phase, game.picture].join();

  /** @type {(cell: Point, chosen: import('./types.js').TowerType) => void} */
  function markRefused(cell, chosen) {
    refused = attemptOf(cell, chosen);
  }

  /** @type {(run: Field, cell: Point, chosen?: import('./types.js').TowerType) => Mark} */
  function markOf(run, cell, chosen) {
    const tower = towerAt(run, cell);
    const level = tower ? typeOf(run, tower).levels[tower.level - 1] : chosen?.levels[0];
    const isOnOffer = chosen && game.canAfford(chosen) && refused !== attemptOf(cell, chosen);
    const allowed = Boolean(tower || (isOnOffer && looksBuildable(game, run, cell)));
    return { ...cell, range: level?.range ?? 0, allowed, ghost: tower ? undefined : chosen?.type };
  }

  /** @type {(view: import('./types.js').View, chosen?: import('./types.js').TowerType) => void} */
  function draw(view, chosen) {
    const { run, wave, now } = view;
    if (run && (run.layout.width !== size.width || run.layout.height !== size.height)) {
      size = run.layout;
      resize(size.width, size.height);
    }
    pen.save();
    pen.translate(0.5, 0.5);
    if (run && wave) {
      const { selected, hovered } = cursor;
      const cells = isSameCell(selected, hovered) ? [selected] : [selected, hovered];
      const marks = cells.flatMap((cell) => (cell ? markOf(run, cell, chosen) : []));
      drawScene(pen, run, wave, now, view === game ? marks : []);
    } else {
      drawBackdrop(pen, size);
    }
    pen.restore();
  }
  return { canvas, cursor, draw, markRefused };
}
