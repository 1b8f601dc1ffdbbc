// The cards from which the player chooses what to build. The run's pack says what is on offer.
import { byId, el, setText } from '../kit/kit.js';
import { drawTower } from './art/towers.js';
import { describeLevel, nameOf } from './words.js';

/** @typedef {import('./types.js').TowerType} TowerType */

const ICON_PIXELS = 132;

/** @param {TowerType} towerType */
function iconOf({ type }) {
  const icon = el('canvas', { width: ICON_PIXELS, height: ICON_PIXELS });
  const pen = /** @type {CanvasRenderingContext2D} */ (icon.getContext('2d'));
  pen.setTransform(ICON_PIXELS, 0, 0, ICON_PIXELS, ICON_PIXELS / 2, ICON_PIXELS / 2);
  drawTower(pen, { type, level: 1 }, -Math.PI / 4);
  return icon;
}

/**
 * @param {import('./game.js').Game} game
 * @param {() => void} onCardPress
 */
export function mountShop(game, onCardPress) {
  let chosenIndex = 0;
  let shown = '';

  const chosen = () => game.run?.towerTypes[chosenIndex] ?? game.run?.towerTypes[0];

  /** @param {number} index */
  function choose(index) {
    if (game.run?.towerTypes[index]) chosenIndex = index;
  }

  /** @param {number} index */
  function press(index) {
    choose(index);
    onCardPress();
  }

  /** @type {(towerType: TowerType, index: number) => HTMLElement} */
  const cardOf = (towerType, index) =>
    el(
      'button',
      { className: 'card', onclick: () => press(index) },
      iconOf(towerType),
      el('span', {}, nameOf(towerType)),
      el('span', { className: 'price' }),
      el('small', {}, describeLevel(towerType.levels[0])),
    );

  function update() {
    const { towerTypes = [], freeTowers = 0 } = game.run ?? {};
    const offer = JSON.stringify(towerTypes);
    if (offer !== shown) byId('shop').replaceChildren(...towerTypes.map(cardOf));
    shown = offer;
    towerTypes.forEach((towerType, index) => {
      const card = byId('shop').children[index];
      const price = card.children[2];
      const { cost } = towerType.levels[0];
      const isFree = game.isFree(towerType);
      card.setAttribute('aria-pressed', String(towerType === chosen()));
      price.classList.toggle('short', !game.canAfford(towerType));
      setText(price, isFree ? `${freeTowers} free` : `${cost} gold`);
    });
  }
  return { chosen, choose, update };
}
