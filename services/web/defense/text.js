// Wording that the shop and the readouts share.

/** @param {import('./types.js').TowerType} towerType */
export const nameOf = ({ name, type }) => name || `Tower ${type}`;

/** @param {import('./types.js').Level} level */
export const describeLevel = ({ damage, cooldownMs, range }) =>
  `${damage} damage every ${cooldownMs / 1000}\u00a0s, range\u00a0${range}`;
