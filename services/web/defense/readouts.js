// The figures, the status line, and which buttons are on offer.
import { byId, formatNumber, setText } from '../kit/kit.js';
import { towerAt, typeOf } from './field.js';
import { describeLevel, nameOf } from './text.js';
import { remainingAt } from './timeline.js';

/** @typedef {import('./game.js').Game} Game */
/** @typedef {import('./types.js').Run} Run */

const button = (/** @type {string} */ id) => byId(id, HTMLButtonElement);

/** @param {Game} game */
function statusOf({ wave, phase, now }) {
  if (!wave) return '';
  if (phase === 'preparing') return `Monsters in ${Math.ceil((wave.startsAt - now) / 1000)} s`;
  if (phase === 'fighting') return `Monsters left: ${remainingAt(wave, now).length}`;
  return phase === 'cleared' ? 'Wave cleared. Build at your leisure.' : '';
}

/** @type {(run: Run | null, cell: import('./types.js').Point | null) => void} */
function showSelection(run, cell) {
  const tower = towerAt(run, cell);
  const place = cell ? `Cell ${cell.x}, ${cell.y}` : '';
  button('upgrade').hidden = button('sell').hidden = !tower;
  if (!run || !tower) return setText(byId('cursor'), place);

  const towerType = typeOf(run, tower);
  const next = towerType.levels[tower.level];
  setText(byId('cursor'), `${place}: ${nameOf(towerType)}, level ${tower.level}`);
  setText(button('upgrade'), next ? `Upgrade for ${next.cost}` : 'Top level');
  setText(button('sell'), `Sell for ${tower.refund}`);
  button('upgrade').title = next ? describeLevel(next) : '';
  button('upgrade').disabled = !next || next.cost > run.gold;
}

/** @type {(game: Game, selected: import('./types.js').Point | null) => void} */
export function showReadouts(game, selected) {
  const { run, phase } = game;
  byId('game').dataset.phase = phase;
  byId('actions').hidden = !run;
  button('next').disabled = !game.canMoveOn;
  setText(byId('status'), statusOf(game));
  showSelection(run, selected);
  const figures = { wave: run?.stage, gold: run?.gold, base: run?.baseHp, score: run?.score };
  for (const [id, figure] of Object.entries(figures)) {
    setText(byId(id), figure === undefined ? '–' : formatNumber(figure));
  }
}
