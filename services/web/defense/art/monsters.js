// Monsters, each facing right. A pack may have more kinds than there are looks, which then repeat.
import { SHADOW, box, line, oval, polygon } from './shapes.js';

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {(pen: Pen, stride: number) => void} Body `stride` swings from -1 to 1. */

/** @type {(pen: Pen, color: string, stride: number) => void} */
const feet = (pen, color, stride) => {
  oval(pen, color, -0.1 + stride * 0.07, 0.24, 0.09, 0.055);
  oval(pen, color, 0.1 - stride * 0.07, 0.24, 0.09, 0.055);
};

/** @type {(pen: Pen, y: number) => void} */
const eyes = (pen, y) => {
  for (const x of [-0.04, 0.12]) {
    oval(pen, '#fffbeb', x, y, 0.055);
    oval(pen, '#111827', x + 0.018, y + 0.005, 0.028);
  }
  line(pen, '#111827', 0.025, [-0.1, y - 0.075, 0.04, y - 0.03, 0.18, y - 0.075]);
};

/** @type {Body} */
const goblin = (pen, stride) => {
  feet(pen, '#4d7c0f', stride);
  polygon(pen, '#65a30d', [-0.4, -0.2, 0, -0.1, 0.4, -0.2, 0.18, 0.06, -0.18, 0.06]);
  oval(pen, '#a3e635', 0, 0, 0.23);
  eyes(pen, -0.03);
  line(pen, '#365314', 0.03, [-0.02, 0.12, 0.11, 0.11]);
};

/** @type {Body} */
const wolf = (pen, stride) => {
  for (const [color, swing] of Object.entries({ '#64748b': -stride, '#94a3b8': stride })) {
    line(pen, color, 0.06, [-0.17, 0.04, -0.22 + swing * 0.04, 0.15, -0.2 + swing * 0.1, 0.26]);
    line(pen, color, 0.06, [0.09, 0.04, 0.11 - swing * 0.1, 0.26]);
  }
  polygon(pen, '#94a3b8', [-0.2, -0.05, -0.34, -0.16, -0.48, -0.14, -0.38, -0.01, -0.22, 0.04]);
  oval(pen, '#94a3b8', -0.05, 0, 0.22, 0.1);
  polygon(pen, '#e2e8f0', [-0.06, -0.11, 0.12, -0.2, 0.24, 0, 0.12, 0.16, 0, 0.06, 0.02, -0.03]);
  polygon(pen, '#64748b', [0.18, -0.2, 0.23, -0.34, 0.28, -0.16]);
  polygon(pen, '#94a3b8', [0.09, -0.13, 0.11, -0.35, 0.21, -0.21, 0.31, -0.15, 0.2, 0]);
  polygon(pen, '#94a3b8', [0.2, -0.18, 0.45, -0.12, 0.43, -0.06, 0.27, -0.05, 0.39, 0.02, 0.2, 0]);
  oval(pen, '#111827', 0.44, -0.11, 0.028);
  polygon(pen, '#fde047', [0.19, -0.17, 0.29, -0.13, 0.21, -0.11]);
};

/** @type {Body} */
const orc = (pen, stride) => {
  feet(pen, '#7f1d1d', stride);
  polygon(pen, '#fef3c7', [-0.33, -0.38, 0, -0.2, 0.33, -0.38, 0.2, -0.08, -0.2, -0.08]);
  box(pen, '#f87171', [-0.24, -0.24, 0.48, 0.47], 0.15);
  box(pen, '#475569', [-0.25, -0.28, 0.5, 0.15], 0.07);
  eyes(pen, -0.02);
  for (const x of [-0.07, 0.11]) polygon(pen, '#fff', [x, 0.18, x + 0.03, 0.07, x + 0.06, 0.18]);
};

/** @type {Body} */
const troll = (pen, stride) => {
  feet(pen, '#4338ca', stride);
  line(pen, '#a16207', 0.09, [0.26, 0.12, 0.34 + stride * 0.04, -0.22]);
  oval(pen, '#818cf8', 0, -0.02, 0.26, 0.27);
  oval(pen, '#a5b4fc', 0.02, 0.11, 0.15, 0.11);
  polygon(pen, '#f472b6', [-0.14, -0.23, -0.12, -0.38, -0.03, -0.3, 0.04, -0.4, 0.12, -0.24]);
  eyes(pen, -0.1);
};

/** @type {Body} */
const dragon = (pen, stride) => {
  const lift = stride * 0.06;
  polygon(pen, '#991b1b', [0.08, 0, 0.1, -0.36 + lift, -0.08, -0.3 + lift, -0.04, 0]);
  line(pen, '#dc2626', 0.06, [-0.15, 0.08, -0.3, 0.14, -0.4, 0.05]);
  polygon(pen, '#fde68a', [-0.45, 0.08, -0.46, -0.06, -0.35, 0.02]);
  for (const x of [-0.14, 0.04]) line(pen, '#991b1b', 0.05, [x + 0.03, 0.1, x, 0.2, x + 0.05, 0.2]);
  oval(pen, '#dc2626', -0.02, 0.06, 0.19, 0.1);
  line(pen, '#dc2626', 0.1, [0.1, 0.05, 0.17, -0.02, 0.2, -0.15]);
  line(pen, '#fdba74', 0.04, [-0.06, 0.14, 0.1, 0.11, 0.2, 0.01, 0.22, -0.08]);
  polygon(pen, '#fde68a', [0.17, -0.17, 0.11, -0.31, 0.23, -0.21]);
  polygon(pen, '#fbbf24', [0.3, -0.12, 0.5, -0.13, 0.46, -0.09, 0.52, -0.04]);
  const jaws = [0.41, -0.16, 0.28, -0.12, 0.37, -0.06];
  polygon(pen, '#ef4444', [0.16, -0.2, 0.26, -0.23, ...jaws, 0.19, -0.08]);
  polygon(pen, '#fef08a', [0.22, -0.19, 0.29, -0.17, 0.24, -0.15]);
  const wing = [0.05, 0.02, -0.04, -0.32 + lift, -0.4, -0.24 + lift];
  polygon(pen, '#f97316', [...wing, -0.27, -0.17, -0.29, -0.07, -0.17, -0.07, -0.14, 0.03]);
  line(pen, '#991b1b', 0.028, wing);
};

const LOOKS = [
  { body: goblin, size: 1 },
  { body: wolf, size: 1.1 },
  { body: orc, size: 1.15 },
  { body: troll, size: 1.45 },
  { body: dragon, size: 1.9 },
];

/**
 * @param {Pen} pen
 * @param {{id: number, health: number, left: boolean}} monster
 * @param {number} stride
 */
export function drawMonster(pen, { id, health, left }, stride) {
  const { body, size } = LOOKS[Math.abs(id - 1) % LOOKS.length];
  oval(pen, SHADOW, 0, 0.26 * size, 0.28 * size, 0.08 * size);
  pen.save();
  pen.scale(left ? -size : size, size);
  pen.translate(0, -0.03 * Math.abs(stride));
  body(pen, stride);
  pen.restore();
  if (health === 1) return;
  const top = -0.42 * size - 0.08;
  box(pen, '#0b1120', [-0.3, top, 0.6, 0.11], 0.05);
  box(pen, health > 0.4 ? '#4ade80' : '#fb7185', [-0.28, top + 0.02, 0.56 * health, 0.07], 0.03);
}
