// What covers the field between runs: a welcome or a result, and a button for each map.
import { byId, el, setText } from '../kit/kit.js';

/** @typedef {import('./types.js').FieldMap} FieldMap */

const KINDS = { open: 'Towers are walls', road: 'Build beside the road' };

/** @type {(maps: FieldMap[], onChoose: (map: string) => void) => void} */
export function offerMaps(maps, onChoose) {
  const buttons = maps.map(({ map, defenseKind }, index) =>
    el(
      'button',
      { className: index === 0 ? 'primary' : '', value: map, onclick: () => onChoose(map) },
      el('b', {}, map),
      el('small', {}, KINDS[defenseKind]),
    ),
  );
  byId('maps').replaceChildren(...buttons);
  if (maps.length === 0) byId('maps').append('This pack has no map on which the server fights.');
}

/** @param {{title: string, text: string} | null} menu */
export function showMenu(menu) {
  byId('menu').hidden = !menu;
  setText(byId('menu-title'), menu?.title ?? '');
  setText(byId('menu-text'), menu?.text ?? '');
}
