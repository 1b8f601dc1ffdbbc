// The figures, the lines of news, and which buttons are on offer.
import { byId, formatNumber, setText } from '../kit/kit.js';
import { towerAt, typeOf } from './field.js';
import { remainingAt } from './timeline.js';
import { describeLevel, describeMonsters, describeUpgrade, nameOf } from './words.js';

/** @typedef {import('./game.js').Game} Game */
/** @typedef {import('./types.js').View} View */

const button = (/** @type {string} */ id) => byId(id, HTMLButtonElement);

/** @type {Partial<Record<View['phase'], string>>} */
const STATUSES = {
  waiting: 'Build your towers, then press Start.',
  cleared: 'Wave cleared. Build at your leisure.',
  won: 'You have won. Ranking your score…',
  lost: 'The castle has fallen. Ranking your score…',
};

/** @param {View} view */
export function statusOf({ wave, phase, now }) {
  if (!wave) return '';
  if (phase === 'preparing') return `Monsters in ${Math.ceil((wave.startsAt - now) / 1000)} s`;
  return STATUSES[phase] ?? `Monsters left: ${remainingAt(wave, now).length}`;
}

/** @param {View} view */
function comingOf({ wave, phase, now, isOver }) {
  if (!wave || isOver || phase === 'won' || phase === 'lost') return '';
  if (now < wave.startsAt) return `Coming: ${describeMonsters(wave.monsters)}`;
  if (wave.nextMonsters.length === 0) return 'This is the last wave.';
  return `Next wave: ${describeMonsters(wave.nextMonsters)}`;
}

/** @type {(view: View, status: string) => void} */
export function showReadouts(view, status) {
  const { run, wave, phase } = view;
  byId('game').dataset.phase = phase;
  byId('controls').hidden = !run || phase === 'watching';
  byId('viewer').hidden = phase !== 'watching';
  setText(byId('status'), status);
  setText(byId('coming'), comingOf(view));
  setText(byId('wave'), wave ? `${wave.number}/${wave.total}` : '–');
  const figures = { gold: run?.gold, base: run?.baseHp, score: run?.score };
  for (const [id, figure] of Object.entries(figures)) {
    setText(byId(id), figure === undefined ? '–' : formatNumber(figure));
  }
}

/**
 * @param {Game} game
 * @param {import('./types.js').Point | null} cell The selected one.
 * @param {import('./types.js').TowerType} [chosen] In the shop.
 */
export function showControls({ run, phase, canMoveOn }, cell, chosen) {
  if (!run) return;
  const tower = towerAt(run, cell);
  const towerType = tower ? typeOf(run, tower) : (chosen ?? run.towerTypes[0]);
  const level = towerType.levels[tower ? tower.level - 1 : 0];
  const next = tower && towerType.levels[tower.level];
  const place = cell ? `Cell ${cell.x}, ${cell.y}` : '';
  const name = tower ? `${nameOf(towerType)}, level ${tower.level}` : nameOf(towerType);
  const offer = next ? `. Upgrade: ${describeUpgrade(level, next)}` : `: ${describeLevel(level)}`;
  setText(byId('cursor'), tower ? `${place}: ${name}` : place);
  setText(byId('offer'), name + offer);

  const isOver = phase === 'won' || phase === 'lost';
  setText(button('upgrade'), next ? `Upgrade for ${next.cost}` : tower ? 'Top level' : 'Upgrade');
  setText(button('sell'), tower ? `Sell for ${tower.refund}` : 'Sell');
  setText(button('next'), phase === 'waiting' ? 'Start' : 'Next wave');
  button('upgrade').disabled = isOver || !next || next.cost > run.gold;
  button('sell').disabled = isOver || !tower;
  button('next').disabled = !canMoveOn;
  button('end').disabled = isOver;
}
