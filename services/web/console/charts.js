// Players, retention, and where each currency came from and went, by UTC day.
import { el, formatNumber, panel } from '../kit/dom.js';
import { ask } from './api.js';
import { brief, percent, signed } from './format.js';
import { sum } from './meter.js';
import { box, button, empty, loaded, muted, table } from './parts.js';

/** @typedef {import('./api.js').Reply} Reply */
/** @typedef {{date: string, value: number | null, note?: string}} Bar */

const DAYS_PER_REQUEST = 30;
/** @type {Record<string, string>} */
const OWN_REASONS = { 'um:burnt': 'Burnt, with nobody to go back to', 'um:other': 'Other reasons' };

/**
 * @param {string} title
 * @param {string} tone The class that colours it.
 * @param {Bar[]} bars
 * @param {string} figure What stands beside the title.
 * @param {{top?: number, format?: (value: number) => string}} [scale]
 */
function barChart(title, tone, bars, figure, { top = 0, format = formatNumber } = {}) {
  const peak = Math.max(top, ...bars.map(({ value }) => value ?? 0));
  const columns = bars.map(({ date, value, note }) => {
    const label = `${date}: ${value === null ? '–' : format(value)}${note ?? ''}`;
    const column = el('div', { title: label, role: 'img', 'aria-label': label });
    column.style.setProperty('--height', `${(100 * (value ?? 0)) / (peak || 1)}%`);
    return column;
  });
  return el('figure', { className: `chart ${tone}` },
    el('figcaption', {}, el('span', {}, title), el('strong', {}, figure)),
    box('axis', format(peak)),
    box('bars', ...columns),
    box('axis', el('span', {}, bars[0].date), el('span', {}, bars[bars.length - 1].date)));
}

/** @type {(title: string, rows: Reply[], field: string) => HTMLElement} */
const countChart = (title, rows, field) =>
  barChart(title, 'rate', rows.map((row) => ({ date: row.date, value: row[field] })),
    brief(rows[rows.length - 1][field]));

/** @param {Reply[]} days @param {number} which */
function retentionChart(days, which) {
  const cohorts = days.map(({ date, retention }) => ({ date, ...retention[which] }));
  const bars = cohorts.map(({ date, of, returned }) =>
    ({ date, value: of ? returned / of : null, note: ` (${returned} of ${of})` }));
  // Today is not over, and would drag the average down.
  const [size, back] = ['of', 'returned'].map((field) =>
    sum(cohorts.slice(0, -1).map((cohort) => cohort[field])));
  const { after } = cohorts[0];
  return barChart(`Back after ${after} day${after === 1 ? '' : 's'}`, 'latency', bars,
    size ? percent(back / size) : '–', { format: percent });
}

/** @param {Reply[]} days @param {string} currency */
function currencyPanel(days, currency) {
  const sides = [1, -1].map((sign) => {
    /** @type {Map<string, number>} */
    const reasons = new Map();
    const bars = days.map(({ date, flows }) => {
      let value = 0;
      for (const [name, reason, amount] of flows) {
        if (name !== currency || Math.sign(amount) !== sign) continue;
        reasons.set(reason, (reasons.get(reason) ?? 0) + sign * amount);
        value += sign * amount;
      }
      return { date, value };
    });
    const total = sum([...reasons.values()]);
    return { bars, total, reasons: [...reasons].sort((a, b) => b[1] - a[1]) };
  });
  const top = Math.max(...sides.flatMap(({ bars }) => bars.map(({ value }) => value)));
  const halves = sides.map(({ bars, reasons, total }, i) =>
    box('stack',
      barChart(['Sources', 'Sinks'][i], ['rate', 'queue'][i], bars, brief(total), { top }),
      box('reasons', table(['Reason', 'Amount', 'Share'], reasons.map(([reason, amount]) => [
        Object.hasOwn(OWN_REASONS, reason) ? muted(OWN_REASONS[reason]) : reason,
        formatNumber(amount),
        percent(amount / total),
      ]), 'None.'))));
  return panel(`currency-${currency}`, `Currency: ${currency}`, box('halves', ...halves),
    muted(`Net ${signed(sides[0].total - sides[1].total)}`));
}

export function chartsView() {
  let span = DAYS_PER_REQUEST;
  return loaded(async (reload) => {
    const parts = await Promise.all(Array.from({ length: span / DAYS_PER_REQUEST },
      (_, i) => ask('charts', { daysAgo: span - (i + 1) * DAYS_PER_REQUEST })));
    /** @type {Reply[]} */
    const days = parts.flatMap((part) => part.days);
    const currencies = new Set(days.flatMap(({ flows }) => flows).map(([currency]) => currency));
    const choose = (/** @type {number} */ count) =>
      button(`${count} days`, count === span ? 'small primary' : 'small', () => {
        span = count;
        reload();
      });
    return [
      box('row apart',
        muted('Days are in UTC. Numbers of players are estimates; amounts are exact.'),
        box('row', choose(30), choose(90))),
      panel('activity', 'Players', box('trends',
        countChart('Daily', days, 'players'),
        countChart('New', days, 'new'),
        countChart('Monthly', parts[parts.length - 1].months, 'players'))),
      panel('retention', 'Retention, by the day of return',
        box('trends', ...[0, 1, 2].map((which) => retentionChart(days, which)))),
      ...[...currencies].sort().map((currency) => currencyPanel(days, currency)),
      ...(currencies.size > 0 ? [] : [empty('No currency was granted or spent in these days.')]),
    ];
  });
}
