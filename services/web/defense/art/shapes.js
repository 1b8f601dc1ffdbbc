// The few shapes that all of the art is made of. One unit is one cell.

/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {(pen: Pen, color: string, x: number, y: number, wide: number, tall?: number) => void} */
export const oval = (pen, color, x, y, wide, tall = wide) => {
  pen.fillStyle = color;
  pen.beginPath();
  pen.ellipse(x, y, wide, tall, 0, 0, 2 * Math.PI);
  pen.fill();
};

/** @type {(pen: Pen, color: string, area: number[], radius?: number) => void} */
export const box = (pen, color, [x, y, width, height], radius = 0) => {
  pen.fillStyle = color;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
};

/** @type {(pen: Pen, points: number[]) => void} */
const trace = (pen, points) => {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
};

/** @type {(pen: Pen, color: string, points: number[]) => void} Points are x, y, x, y, … */
export const polygon = (pen, color, points) => {
  pen.fillStyle = color;
  trace(pen, points);
  pen.fill();
};

/** @type {(pen: Pen, color: string, width: number, points: number[]) => void} */
export const line = (pen, color, width, points) => {
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineCap: 'round', lineJoin: 'round' });
  trace(pen, points);
  pen.stroke();
};

/** @type {(pen: Pen, color: string, width: number, radius: number) => void} */
export const ring = (pen, color, width, radius) => {
  Object.assign(pen, { strokeStyle: color, lineWidth: width });
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.stroke();
};

/** @type {(pen: Pen, color: string, radius: number) => void} `color` is #rrggbb. */
export const glow = (pen, color, radius) => {
  const light = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  light.addColorStop(0, `${color}66`);
  light.addColorStop(1, `${color}00`);
  pen.fillStyle = light;
  pen.fillRect(-radius, -radius, 2 * radius, 2 * radius);
};

/** @type {(pen: Pen, place: {x: number, y: number}, draw: () => void) => void} Moves the origin. */
export const at = (pen, { x, y }, draw) => {
  pen.save();
  pen.translate(x, y);
  draw();
  pen.restore();
};

export const SHADOW = '#00000055';
