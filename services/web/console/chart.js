// A small chart of the last readings, with the newest at the right edge.
import { el } from '../kit/dom.js';
import { brief } from './format.js';

const HEIGHT = 100;

/** @param {string} tag @param {Record<string, string>} attributes */
function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** The first of 1, 2, 5, 10, 20… that holds the value, so that the scale seldom moves. */
function roundUp(/** @type {number} */ value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * A null is a gap. Each value is drawn half a step to either side, so that a lone one shows.
 * @param {(number | null)[]} values
 * @param {number} width In readings.
 * @param {number} top
 */
function trace(values, width, top) {
  let line = '';
  let area = '';
  values.forEach((value, i) => {
    if (value === null) return;
    const x = width - values.length + i + 0.5;
    const y = (HEIGHT * (1 - value / top)).toFixed(1);
    if ((values[i - 1] ?? null) === null) {
      line += `M${x - 0.5},${y}`;
      area += `M${x - 0.5},${HEIGHT}V${y}`;
    }
    line += `L${x},${y}`;
    area += `L${x},${y}`;
    if ((values[i + 1] ?? null) === null) {
      line += 'h0.5';
      area += `h0.5V${HEIGHT}Z`;
    }
  });
  return { line, area };
}

/**
 * @param {string} title
 * @param {string} kind The class that colours it.
 * @param {number} width How many readings it has room for.
 * @param {(number | null)[]} values
 * @param {(number | null)[]} [second] Another line on the same scale, such as faults under replies.
 */
export function chart(title, kind, width, values, second = []) {
  const peak = Math.max(0, ...[...values, ...second].map((value) => value ?? 0));
  const top = roundUp(peak);
  const main = trace(values, width, top);
  const plot = shape('svg', {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': `${title}: at most ${brief(peak)} lately`,
  });
  plot.append(
    shape('path', { class: 'rules', d: `M0,0h${width}M0,${HEIGHT / 2}h${width}` }),
    shape('path', { class: 'area', d: main.area }),
    shape('path', { class: 'second', d: trace(second, width, top).line }),
    shape('path', { class: 'line', d: main.line }),
  );
  const latest = el('strong', {}, brief(values.at(-1) ?? null));
  return el('figure', { className: `chart ${kind}` },
    el('figcaption', {}, el('span', {}, title), latest),
    el('div', { className: 'plot' }, plot, el('span', { className: 'scale' }, brief(top))));
}
