// What the page says of a refusal, of towers and monsters, and of a run that is over.
import { formatNumber } from '../kit/kit.js';
import { MOVED_ON } from '../kit/words.js';

export const REFUSALS = {
  cell_occupied: 'A tower stands there already.',
  cell_on_route: 'Monsters are using that way. Build on it between waves.',
  invalid_cell: 'Build beside the road, not on it.',
  map_not_found: 'That map is no longer on offer.',
  max_level: 'That tower is at its top level.',
  move_too_fast: 'Try again in a moment.',
  no_free_towers: MOVED_ON,
  no_run: MOVED_ON,
  not_enough_gold: 'You do not have enough gold for that.',
  path_blocked: 'A tower there would seal the way to the castle.',
  replay_not_found: 'That game can no longer be watched.',
  run_lost: 'The castle has fallen.',
  stage_mismatch: MOVED_ON,
  stage_not_found: MOVED_ON,
  too_many_towers: 'You have all the towers that you may. Upgrade them instead.',
  too_many_trades: 'You can build and upgrade again in the next wave.',
  tower_not_found: MOVED_ON,
  unknown_tower_type: MOVED_ON,
  wave_not_over: 'This wave is not over yet.',
};

/** @param {import('./types.js').TowerType} towerType */
export const nameOf = ({ name, type }) => name || `Tower ${type}`;

/** @param {import('./types.js').Level} level */
export const describeLevel = ({ damage, cooldownMs, range }) =>
  `${damage} damage every ${cooldownMs / 1000}\u00a0s, range\u00a0${range}`;

/** @type {(from: import('./types.js').Level, to: import('./types.js').Level) => string} */
export function describeUpgrade(from, to) {
  const changes = [
    ['damage', from.damage, to.damage],
    ['range', from.range, to.range],
    ['reload', `${from.cooldownMs / 1000}\u00a0s`, `${to.cooldownMs / 1000}\u00a0s`],
  ];
  return changes
    .filter(([, before, after]) => before !== after)
    .map(([name, before, after]) => `${name}\u00a0${before}\u00a0→\u00a0${after}`)
    .join(', ');
}

/** @param {import('./types.js').Group[]} groups */
export const describeMonsters = (groups) =>
  groups.map(({ count, name, id }) => `${count}\u00a0×\u00a0${name || `Monster ${id}`}`).join(', ');

const TITLES = {
  won: 'The castle stands!',
  lost: 'The castle has fallen',
  ended: 'Run ended',
  elsewhere: 'Run ended',
};

const WELCOME = {
  title: 'Hold the castle',
  text: 'Pick a map, and stop the monsters with towers.',
};

/** @param {import('./game.js').Result} result */
function describeResult({ outcome, score, best, wave: { number, total } }) {
  const record = `Your best is ${formatNumber(best)}.`;
  if (outcome === 'elsewhere') return `It was ranked in another tab or elsewhere. ${record}`;
  const reach = outcome === 'won' ? 'and held off every wave' : `by wave ${number} of ${total}`;
  const rank = score > 0 && score === best ? 'That is your best!' : record;
  return `You scored ${formatNumber(score)} ${reach}. ${rank}`;
}

/** @type {(result: import('./game.js').Result | null) => import('./menu.js').Menu} */
export function menuOf(result) {
  if (!result) return WELCOME;
  const { outcome } = result;
  return { title: TITLES[outcome], text: describeResult(result), isWin: outcome === 'won' };
}
