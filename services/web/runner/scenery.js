// The sky, hills and ground. In every drawing file, y is 0 on the ground and grows downwards.

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{width: number, sky: number, soil: number}} View In the course's pixels: `sky` is the
 *   height above the ground, and `soil` the depth below it.
 */

/** Each stage has a place of its own. A pack with more stages goes round again. */
const PLACES = [
  { name: 'Dusk Meadow', hue: 255, glow: 385 },
  { name: 'Moonlit Pines', hue: 220, glow: 185 },
  { name: 'Aurora Ridge', hue: 195, glow: 140 },
  { name: 'Violet Pass', hue: 265, glow: 305 },
  { name: 'Ember Canyon', hue: 335, glow: 378 },
  { name: 'Frost Peaks', hue: 230, glow: 205 },
  { name: 'First Light', hue: 285, glow: 405 },
];
const STARS = 70;

/** @param {number} stage A position among the stages. */
export const placeOf = (stage) => PLACES[stage % PLACES.length];

/**
 * A number from 0 to 1 that is always the same for the same `n`.
 * @param {number} n
 */
const scatter = (n) => Math.abs(Math.sin(n * 12.9898) * 43758.5453) % 1;

/** @type {(pen: Pen, colour: string, x: number, y: number, rx: number, ry?: number) => void} */
export function oval(pen, colour, x, y, rx, ry = rx) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(pen: Pen, colour: string, points: string) => void} `points` is as in an SVG polygon. */
export function polygon(pen, colour, points) {
  pen.fillStyle = colour;
  pen.fill(new Path2D(`M${points}Z`));
}

/** @type {(pen: Pen, view: View, hue: number, glow: number) => void} */
function drawSky(pen, { width, sky }, hue, glow) {
  const gradient = pen.createLinearGradient(0, -sky, 0, 0);
  gradient.addColorStop(0, `hsl(${hue} 55% 9%)`);
  gradient.addColorStop(0.55, `hsl(${(2 * hue + glow) / 3} 42% 23%)`);
  gradient.addColorStop(1, `hsl(${glow} 70% 48%)`);
  pen.fillStyle = gradient;
  pen.fillRect(0, -sky, width, sky);
  for (let star = 1; star <= STARS; star++) {
    const height = scatter(star + STARS);
    const [x, y] = [scatter(star) * width, -sky * (0.4 + 0.6 * height)];
    oval(pen, `rgb(255 255 255 / ${0.75 * height})`, x, y, 0.6 + scatter(-star) * 0.7);
  }
  for (const [radius, alpha] of [
    [62, 0.05],
    [44, 0.08],
    [28, 1],
  ])
    oval(pen, `hsl(${glow} 90% 88% / ${alpha})`, width * 0.87, -sky * 0.82, radius);
}

/** @type {(view: View, scroll: number, spacing: number) => {n: number, x: number}[]} */
function postsInView({ width }, scroll, spacing) {
  const first = Math.floor(scroll / spacing) - 1;
  return Array.from({ length: Math.ceil(width / spacing) + 4 }, (_, i) => ({
    n: first + i,
    x: (first + i) * spacing - scroll,
  }));
}

/** @type {(pen: Pen, view: View, colour: string, scroll: number, height: number) => void} */
function drawRidge(pen, view, colour, scroll, height) {
  const peaks = postsInView(view, scroll, height * 0.6).map(({ n, x }) => {
    const rise = (n % 2 ? 0.68 : 0.42) + 0.32 * scatter(n + height);
    return `${x},${-height * rise}`;
  });
  polygon(pen, colour, `-200,0 ${peaks.join(' ')} ${view.width + 200},0`);
}

/**
 * The backdrop is kept dark and plain, so that whatever can be hit stands out.
 * @param {Pen} pen
 * @param {View} view
 * @param {number} stage With a fraction while one place fades into the next.
 * @param {number} distance
 * @param {boolean} isCalm Only the ground moves.
 */
export function drawScenery(pen, view, stage, distance, isCalm) {
  const [from, to] = [placeOf(Math.floor(stage)), placeOf(Math.ceil(stage))];
  const hue = from.hue + (to.hue - from.hue) * (stage % 1);
  const glow = from.glow + (to.glow - from.glow) * (stage % 1);
  const scroll = isCalm ? 0 : distance;
  drawSky(pen, view, hue, glow);
  drawRidge(pen, view, `hsl(${(hue + glow) / 2} 32% 25%)`, scroll * 0.04, 150);
  drawRidge(pen, view, `hsl(${hue} 34% 18%)`, scroll * 0.12, 96);
  for (const { n, x } of postsInView(view, scroll * 0.3, 34)) {
    const height = 22 + 40 * scatter(n);
    if (scatter(-n) < 0.6)
      polygon(pen, `hsl(${hue} 38% 13%)`, `${x - 14},0 ${x},${-height} ${x + 14},0`);
  }
  pen.fillStyle = `hsl(${hue} 40% 8%)`;
  pen.fillRect(0, 0, view.width, view.soil + 1);
  pen.fillStyle = `hsl(${glow} 70% 62%)`;
  pen.fillRect(0, 0, view.width, 2);
  pen.fillStyle = `hsl(${hue} 30% 20%)`;
  for (const { n, x } of postsInView(view, distance, 46))
    pen.fillRect(x, 10 + scatter(n) * (view.soil - 20), 6 + 20 * scatter(-n), 2);
}
