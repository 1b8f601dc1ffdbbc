// Puts every page through real use: a second tab, double taps, outages, a switched-off handler and
// small screens. Each file in page_table/ describes one page, and exports:
//
//   path         Its address
//   start(page)  Gets to where the player can act, from a fresh page or from any later state
//   act(page)    Does one thing that changes `read`, and does not wait for the server
//   read(page)   Its state, as text that is the same in every tab
//   inSight      Selectors of what must be on a phone's first screen after `start`
//   handler      One that the page needs as it loads, or failing that for `provoke(page)`
//   makeGame(folder)  Optional: puts the page's own game there, and gives `umpire up`'s options
//   controls     Optional: a selector of those to tap, if not every button
//   views        Optional: parts of the address under which it has other controls
//   isPerTab     Optional: each tab has a state of its own
//   isWatchOnly  Optional: it has no `act`, and `read` changes by itself
//   whileAway(page), onReturn(page, seconds)   Optional: further checks around an outage
//
// `start` is also given `{cluster, view}`. PAGES=race,duel picks pages, SHOTS=FOLDER keeps
// screenshots, and MATRIX=1 adds the slow part, as tests/operations/pages does; OUTAGES=5 then
// shortens it.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { UMPIRE, run, useCluster } from './support/cluster.js';
import { PHONE, openTab, skip, untilConnected, useBrowser } from './support/pages.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';

const { PAGES, SHOTS, MATRIX, OUTAGES = '5,70' } = process.env;
const SCREENS = [[320, 568], [667, 375], ...(MATRIX ? [[360, 640], [568, 320], [844, 390]] : [])];
const PROTOCOL_TEXT =
  /\b[a-z]+_[a-z]+\b|\bum[.:]\w|Gave up|Mis[Mm]atch|Not Found|No Stages|undefined|NaN|\[object/;
const WORDED_PARTS =
  '.bar, .stage, .side > :not(#messages, #cheat), #notices, dialog, main:not(.layout)';
const OUTAGE_ERRORS = /WebSocket connection|net::ERR_/;
const OPERATORS_WORDS = 'Back after tea';

const folder = new URL('page_table/', import.meta.url);
const names = PAGES?.split(',') ?? readdirSync(folder).map((file) => file.replace('.js', ''));
const table = await Promise.all(
  names.map(async (name) => ({ name, ...(await import(new URL(`${name}.js`, folder))) })),
);

/** Ends a step. The messages and the cheat show the protocol on purpose. */
async function look(row, page, step) {
  if (SHOTS) await page.screenshot({ path: `${SHOTS}/${row.name}-${step}.png` });
  if (row.isWatchOnly) return;
  const parts = page.locator(WORDED_PARTS);
  assert.doesNotMatch((await parts.allInnerTexts()).join('\n'), PROTOCOL_TEXT);
}

async function play(row, page) {
  if (row.isWatchOnly) return;
  const before = await row.read(page);
  await row.act(page);
  await until(async () => (await row.read(page)) !== before);
}

async function untilInStep(row, page, tab) {
  let states;
  await until(async () => {
    states = [await row.read(page), await row.read(tab)];
    return states[0] === states[1];
  }).catch(() => assert.equal(...states, `${row.name}: two tabs differ`));
}

/** Runs in the page. A field that scrolls within itself counts by its frame. */
function findMisfits([selectors, width, height]) {
  const { document } = globalThis;
  globalThis.scrollTo(0, 0);
  const misfits = selectors.filter((selector) => {
    const box = document.querySelector(selector).getBoundingClientRect();
    return !box.width || box.left < 0 || box.right > width + 1 || box.bottom > height + 1;
  });
  return document.documentElement.scrollWidth > width ? ['the page', ...misfits] : misfits;
}

async function checkScreens(row, page) {
  for (const [width, height] of SCREENS) {
    await page.setViewportSize({ width, height });
    let misfits;
    await until(async () => {
      misfits = await page.evaluate(findMisfits, [row.inSight, width, height]);
      return misfits.length === 0;
    }).catch(() => {});
    await look(row, page, `${width}x${height}`);
    assert.deepEqual(misfits, [], `at ${width}x${height}`);
  }
  await page.setViewportSize(PHONE.viewport);
}

async function checkSecondTab(row, page) {
  const tab = await openTab(page);
  const compare = () => row.isWatchOnly || row.isPerTab || untilInStep(row, page, tab);
  await compare();
  for (const actor of MATRIX ? [page, tab] : [page]) {
    await row.start(actor);
    await play(row, actor);
    await compare();
  }
  await look(row, tab, 'second-tab');
  await tab.close();
}

/** The taps bear their own times, so that they are a double tap on however slow a machine. */
async function doubleTap(devTools, { x, y, width, height }, seconds) {
  const point = { x: x + width / 2, y: y + height / 2 };
  for (const [index, type] of ['touchStart', 'touchEnd', 'touchStart', 'touchEnd'].entries()) {
    const touchPoints = type === 'touchStart' ? [point] : [];
    const timestamp = seconds + index * 0.06;
    await devTools.send('Input.dispatchTouchEvent', { type, touchPoints, timestamp });
  }
}

async function checkDoubleTaps(row, page, view = '') {
  const devTools = await page.context().newCDPSession(page);
  const buttons = row.controls ?? 'button:not([data-rapid], [data-rapid] *)';
  const controls = page.locator(`:is(${buttons}):visible:enabled`);
  // The kit stops a click at the window, so the first count is of all and the second of the rest.
  await page.evaluate(`globalThis.taps ??= (addEventListener('mouseup', () => taps++, true),
    document.addEventListener('click', (event) => (clicks += event.isTrusted), true), 0)`);
  for (let index = 0; ; index++) {
    await row.start(page, view);
    if (index >= (await controls.count())) return;
    const control = controls.nth(index);
    const label = await control.textContent();
    await control.evaluate((element) => element.scrollIntoView({ block: 'center' }));
    await page.evaluate('taps = clicks = 0');
    await doubleTap(devTools, await control.boundingBox(), Date.now() / 1000 + index);
    // A control that the first tap has disabled gets no second.
    const limit = Date.now() + 1000;
    await until(() => page.evaluate(`taps === 2 || (taps === 1 && Date.now() > ${limit})`));
    assert.equal(await page.evaluate('clicks'), 1, `a double tap on ${label}`);
    if (!row.makeGame) assert.equal(await page.evaluate('String(getSelection())'), '', label);
    await until(async () => (await page.locator('.messages .waiting').count()) === 0);
    await look(row, page, `double-tap-${view}${index}`);
    if (await page.locator('dialog[open]').count()) await page.keyboard.press('Escape');
  }
}

describe('every page', () => {
  const unlimited = ['--rate-limit', '0'];
  const builtIn = useCluster(unlimited);
  const visit = useBrowser();
  const rows = table.map((row) => {
    const options = (parent) => [...unlimited, ...row.makeGame(parent)];
    const cluster = row.makeGame ? useCluster(options, null) : builtIn;
    return { ...row, cluster, start: (page, view) => row.start(page, { cluster, view }) };
  });

  async function open(t, row, { url } = row.cluster) {
    const page = await visit(t, url + row.path, { ...PHONE, expectedErrors: OUTAGE_ERRORS });
    await row.start(page);
    return page;
  }

  for (const row of rows) {
    it(`${row.name} fits small screens, and follows a second tab`, { skip }, async (t) => {
      const page = await open(t, row);
      await checkScreens(row, page);
      if (MATRIX || !(row.isWatchOnly || row.isPerTab)) await checkSecondTab(row, page);
    });
  }
  if (!MATRIX) return;

  for (const row of rows) {
    it(`${row.name} takes a double tap on any control as one`, { skip }, async (t) => {
      const page = await open(t, row);
      await play(row, page);
      for (const view of row.views ?? ['']) await checkDoubleTaps(row, page, view);
    });

    if (!row.handler) continue;
    it(`${row.name} says why ${row.handler} is off, and recovers`, { skip }, async (t) => {
      const { cluster } = row;
      const maintain = (verb, ...words) =>
        run(UMPIRE, 'maintenance', verb, row.handler, '--redis', cluster.redisUrl, ...words);
      await maintain('disable', '--message', OPERATORS_WORDS);
      let page;
      try {
        // The gateway hears of the switch a moment later.
        await sleep(1500);
        page = await visit(t, cluster.url + row.path, PHONE);
        await row.provoke?.(page);
        await until(async () => (await page.innerText('body')).includes(OPERATORS_WORDS));
        await look(row, page, 'switched-off');
      } finally {
        await maintain('enable');
      }
      await until(async () => {
        await row.provoke?.(page);
        return !(await page.innerText('body')).includes(OPERATORS_WORDS);
      });
      await row.start(page);
      await play(row, page);
    });
  }

  for (const seconds of OUTAGES.split(',').map(Number)) {
    it(`all catch up after ${seconds} s offline in mid-action`, { skip }, async (t) => {
      const [relays, pages] = [new Map(), new Map()];
      for (const row of rows) {
        if (!relays.has(row.cluster)) relays.set(row.cluster, await openRelay(t, row.cluster));
        pages.set(row, await open(t, row, relays.get(row.cluster)));
      }
      const onEach = (step) => Promise.all([...pages].map(([row, page]) => step(row, page)));
      await onEach((row, page) => row.start(page));
      const before = new Map(await onEach(async (row, page) => [row, await row.read(page)]));

      for (const relay of relays.values()) relay.silence();
      await onEach((row, page) => row.act?.(page));
      for (const relay of relays.values()) {
        relay.isDown = true;
        relay.cut();
      }
      const outage = sleep(seconds * 1000);
      await onEach((_, page) => page.waitForSelector('#connection[data-state=reconnecting]'));
      await onEach((row, page) => row.whileAway?.(page));
      await outage;
      await onEach((row, page) => look(row, page, `offline-${seconds}`));
      for (const relay of relays.values()) relay.isDown = false;

      await onEach((_, page) => untilConnected(page));
      for (const [row, page] of pages) {
        await t.test(`${row.name} after ${seconds} s`, async () => {
          await row.onReturn?.(page, seconds);
          await until(async () => (await row.read(page)) !== before.get(row));
          await page.waitForSelector('.notice.standing', { state: 'detached' });
          await look(row, page, `back-${seconds}`);
          if (row.isWatchOnly) return;
          if (!row.isPerTab) return checkSecondTab(row, page);
          await row.start(page);
          await play(row, page);
        });
      }
    });
  }
});
