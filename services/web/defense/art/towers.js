// Towers and what they fire. A pack may have more types than there are looks, which then repeat.
import { SHADOW, box, line, oval, polygon, ring } from './shapes.js';

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{color: string, weapon: (pen: Pen) => void, missile: (pen: Pen) => void}} Look */

/** @type {Look[]} Each points to the right. */
const LOOKS = [
  {
    color: '#5eead4',
    weapon(pen) {
      line(pen, '#e2e8f0', 0.015, [0.04, -0.26, -0.14, 0, 0.04, 0.26]);
      line(pen, this.color, 0.06, [0.04, -0.26, 0.16, -0.15, 0.2, 0, 0.16, 0.15, 0.04, 0.26]);
      line(pen, '#fef3c7', 0.035, [-0.14, 0, 0.3, 0]);
      polygon(pen, '#fef3c7', [0.27, -0.06, 0.39, 0, 0.27, 0.06]);
    },
    missile(pen) {
      line(pen, '#5eead455', 0.07, [-0.6, 0, 0, 0]);
      line(pen, '#f0fdfa', 0.04, [-0.25, 0, 0, 0]);
      polygon(pen, '#f0fdfa', [-0.03, -0.06, 0.1, 0, -0.03, 0.06]);
    },
  },
  {
    color: '#fb923c',
    weapon(pen) {
      box(pen, '#94a3b8', [0, -0.09, 0.38, 0.18], 0.03);
      box(pen, this.color, [0.33, -0.115, 0.09, 0.23], 0.03);
      oval(pen, this.color, -0.02, 0, 0.19);
      oval(pen, '#fed7aa', -0.02, 0, 0.08);
    },
    missile(pen) {
      line(pen, '#fb923c66', 0.16, [-0.4, 0, 0, 0]);
      oval(pen, '#fed7aa', 0, 0, 0.11);
    },
  },
  {
    color: '#93c5fd',
    weapon(pen) {
      line(pen, '#e2e8f0', 0.02, [0, -0.36, -0.22, 0, 0, 0.36]);
      box(pen, '#b08558', [-0.3, -0.06, 0.56, 0.12], 0.03);
      line(pen, this.color, 0.085, [0, -0.36, 0.17, -0.14, 0.17, 0.14, 0, 0.36]);
      polygon(pen, '#eff6ff', [0.24, -0.09, 0.46, 0, 0.24, 0.09]);
    },
    missile(pen) {
      line(pen, '#93c5fd55', 0.12, [-1.1, 0, 0, 0]);
      line(pen, '#eff6ff', 0.06, [-0.45, 0, 0, 0]);
      polygon(pen, '#eff6ff', [-0.04, -0.1, 0.18, 0, -0.04, 0.1]);
    },
  },
];

/** @type {(type: number) => Look} */
export const towerLook = (type) => LOOKS[Math.abs(type - 1) % LOOKS.length];

/** @type {(pen: Pen, tower: {type: number, level: number}, angle: number) => void} */
export const drawTower = (pen, { type, level }, angle) => {
  const look = towerLook(type);
  box(pen, SHADOW, [-0.4, -0.3, 0.86, 0.8], 0.18);
  box(pen, '#2a3447', [-0.41, -0.36, 0.82, 0.8], 0.16);
  box(pen, '#4b5a74', [-0.41, -0.43, 0.82, 0.72], 0.16);
  for (let pip = 0; pip < level; pip++) {
    oval(pen, '#fcd34d', (pip - (level - 1) / 2) * 0.13, 0.365, 0.042);
  }
  pen.save();
  pen.translate(0, -0.07);
  oval(pen, '#1a2233', 0, 0, 0.29);
  if (level > 1) ring(pen, look.color, 0.025, 0.3);
  pen.rotate(angle);
  look.weapon(pen);
  pen.restore();
};
