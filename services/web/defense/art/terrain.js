// The ground, the route, and what stands at its two ends.
import { SHADOW, at, box, glow, line, oval, polygon } from './shapes.js';

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {import('../types.js').Layout} Layout */

/** @type {(x: number, y: number, salt: number) => number} From 0 to 1, and fixed for a cell. */
const scatter = (x, y, salt) => Math.abs(Math.sin(x * 127.1 + y * 311.7 + salt * 74.7) * 43758) % 1;

/** @type {(pen: Pen, size: {width: number, height: number}) => void} */
export const drawGround = (pen, { width, height }) => {
  box(pen, '#1b3a33', [-0.5, -0.5, width, height]);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if ((x + y) % 2) box(pen, '#1e4038', [x - 0.5, y - 0.5, 1, 1]);
      const spot = { x: x + scatter(x, y, 1) * 0.6 - 0.3, y: y + scatter(x, y, 2) * 0.6 - 0.3 };
      at(pen, spot, () => drawPlant(pen, scatter(x, y, 3)));
    }
  }
};

/** @type {(pen: Pen, kind: number) => void} */
const drawPlant = (pen, kind) => {
  if (kind > 0.45) return;
  line(pen, '#2f6150', 0.03, [-0.08, -0.07, -0.03, 0.04, 0, -0.11, 0.03, 0.04, 0.09, -0.06]);
  if (kind < 0.09) oval(pen, kind < 0.045 ? '#e9c46a' : '#c4a7f0', 0, -0.12, 0.04);
};

/** @type {(pen: Pen, route: number[][]) => void} */
export const drawRoute = (pen, route) => {
  const points = route.flat();
  line(pen, '#142a26', 0.92, points);
  line(pen, '#5b4d3d', 0.8, points);
  line(pen, '#6f5e49', 0.62, points);
};

/** @type {(pen: Pen, route: number[][], flow: number) => void} Dots that show which way it goes. */
export const drawFlow = (pen, route, flow) => {
  pen.save();
  pen.setLineDash([0.001, 0.333]);
  pen.lineDashOffset = -flow;
  line(pen, '#f3ddb066', 0.08, route.flat());
  pen.restore();
};

/** @type {(pen: Pen, layout: Layout) => void} On an open map, the cells that stop monsters. */
export const drawObstacles = (pen, { kind, rows }) => {
  if (kind !== 'open') return;
  rows.forEach((row, y) => {
    [...row].forEach((cell, x) => {
      if (cell === '#') at(pen, { x, y }, () => drawRock(pen));
    });
  });
};

/** @type {(pen: Pen) => void} */
const drawRock = (pen) => {
  oval(pen, SHADOW, 0.03, 0.27, 0.44, 0.15);
  polygon(pen, '#4a5568', [-0.4, 0.28, -0.33, -0.1, -0.08, -0.33, 0.24, -0.24, 0.41, 0.28]);
  polygon(pen, '#6b778d', [-0.33, -0.1, -0.08, -0.33, 0.24, -0.24, 0.05, 0]);
  polygon(pen, '#3a4354', [0.24, -0.24, 0.41, 0.28, 0.12, 0.28, 0.05, 0]);
};

/** @type {(pen: Pen, turn: number) => void} */
export const drawPortal = (pen, turn) => {
  glow(pen, '#c084fc', 1.1);
  oval(pen, '#a855f7', 0, 0, 0.36, 0.47);
  oval(pen, '#1e0b36', 0, 0, 0.29, 0.4);
  Object.assign(pen, { strokeStyle: '#d8b4fe', lineWidth: 0.035 });
  for (const size of [0.1, 0.2]) {
    pen.beginPath();
    pen.ellipse(0, 0, size, size * 1.4, 0, turn / size / 4, turn / size / 4 + 4);
    pen.stroke();
  }
};

/** @type {(pen: Pen) => void} */
export const drawCastle = (pen) => {
  glow(pen, '#7dd3fc', 1.2);
  oval(pen, SHADOW, 0, 0.4, 0.5, 0.13);
  line(pen, '#cbd5e1', 0.03, [0, -0.2, 0, -0.72]);
  polygon(pen, '#38bdf8', [0, -0.74, 0.3, -0.63, 0, -0.52]);
  box(pen, '#94a3b8', [-0.3, -0.2, 0.6, 0.6]);
  for (const x of [-0.32, 0.32]) {
    box(pen, '#cbd5e1', [x - 0.12, -0.25, 0.24, 0.67], 0.03);
    polygon(pen, '#0284c7', [x - 0.17, -0.23, x, -0.55, x + 0.17, -0.23]);
    box(pen, '#fbbf24', [x - 0.03, -0.1, 0.06, 0.13], 0.03);
  }
  oval(pen, '#1e293b', 0, 0.16, 0.12);
  box(pen, '#1e293b', [-0.12, 0.16, 0.24, 0.24]);
};
