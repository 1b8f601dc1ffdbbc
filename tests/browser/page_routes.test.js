// The Routes page, used as a player would. Zones are random, so the tests read them off the wire.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { SOURCE_DIR, useCluster } from './support/cluster.js';
import {
  LAPTOP,
  PHONE,
  pressCheat,
  register,
  skip,
  untilInSight,
  untilText,
  useBrowser,
} from './support/pages.js';
import { until } from './support/wait.js';

// The default city, with its bottom right corner walled off.
const ROWS = readFileSync(`${SOURCE_DIR}deploy/content/default/maps/city.txt`, 'utf8')
  .trim()
  .split('\n')
  .map((row, y) => row.slice(0, -2) + ({ 14: '##', 15: '#.' }[y] ?? row.slice(-2)));
const ISLAND = [23, 15];
const STREETS = ROWS.flatMap((row, y) =>
  [...row].flatMap((mark, x) => (mark === '.' && `${x},${y}` !== `${ISLAND}` ? [[x, y]] : [])),
);

function writePack(folder) {
  mkdirSync(`${folder}/pack/maps`, { recursive: true });
  writeFileSync(`${folder}/pack/maps/city.txt`, `${ROWS.join('\n')}\n`);
  return ['--content', `${folder}/pack`, '--rate-limit', '0'];
}

const untilIdle = (page) => page.waitForSelector('#controls:enabled');
const figures = (page) => page.locator('#from, #to, #length').allTextContents();
const history = (page) => page.locator('#history b').allTextContents();
const inZone = ({ dangers }, [x, y]) =>
  dangers.some((centre) => Math.abs(centre[0] - x) <= 2 && Math.abs(centre[1] - y) <= 2);

/** The newest successful reply to this handler in the panel of messages. */
async function lastReply(page, name) {
  const text = await page.locator(`#messages .good[data-name=${name}] pre`).first().textContent();
  return JSON.parse(text.split('\n← ')[1]);
}

async function placeOf(page, [x, y]) {
  const { width, height } = await page.locator('#map').boundingBox();
  return { position: { x: ((x + 0.5) * width) / 24, y: ((y + 0.5) * height) / 16 } };
}

const pick = async (page, cell) => page.click('#map', await placeOf(page, cell));

/** Whether the middle of the cell has the route's colour. */
const showsRoute = (page, cell) =>
  page.locator('#map').evaluate((canvas, [x, y]) => {
    const size = canvas.width / 24;
    const { data } = canvas.getContext('2d').getImageData((x + 0.5) * size, (y + 0.5) * size, 1, 1);
    return data[0] < 120 && data[1] > 200;
  }, cell);

/** Presses Random, and again if the start falls on the island. Resolves with the new zones. */
function roll(page) {
  return until(async () => {
    await page.click('#random');
    await untilIdle(page);
    const zones = await lastReply(page, 'getDangers');
    return `${zones.start}` !== `${ISLAND}` && zones;
  });
}

/** Nearest first, so that animations are short, but each with a cell on the way to it. */
function streetsNear([startX, startY]) {
  const away = ([x, y]) => Math.abs(x - startX) + Math.abs(y - startY);
  return STREETS.filter((cell) => away(cell) >= 2).sort((a, b) => away(a) - away(b));
}

/** Searches as the page's player, through a client of its own, which is quicker than tapping. */
async function searchElsewhere(page, start, goals) {
  await page.evaluate(async (trips) => {
    const { Umpire } = await import('/umpire/umpire.js');
    const umpire = new Umpire(globalThis.origin, { storage: globalThis.localStorage });
    for (const trip of trips) await umpire.call('findPath', trip);
    umpire.close();
  }, goals.map((goal) => ({ start, goal })));
}

describe('the Routes page', () => {
  const cluster = useCluster(writePack);
  const visit = useBrowser();

  async function open(t, options) {
    const page = await visit(t, `${cluster.url}/routes/`, options);
    const zones = await roll(page);
    await page.click('#clear');
    return { page, zones, near: streetsNear(zones.start) };
  }

  it('finds a route, shows it again after a reload, and refuses', { skip }, async (t) => {
    const { page, zones, near } = await open(t, LAPTOP);
    await untilInSight(page, '#status');
    const covered = STREETS.find((cell) => inZone(zones, cell));
    await pick(page, covered);
    await untilText(page, '#notices', /is in a danger zone/);
    await pick(page, [2, 2]);
    await untilText(page, '#notices', /2,2 is a building/);
    assert.ok(await page.isDisabled('#find'));

    await page.uncheck('#avoidDangers');
    await pick(page, covered);
    assert.equal(await page.textContent('#to'), `${covered}`);
    await pick(page, near[0]);
    await page.click('#find');
    await untilText(page, '#status', 'Route found.');
    const { path, length } = await lastReply(page, 'findPath');
    assert.deepEqual([path[0], path.at(-1)], [zones.start, near[0]]);

    await page.reload();
    await untilText(page, '#status', 'Route found.');
    assert.deepEqual(await figures(page), [`${zones.start}`, `${near[0]}`, `${length}`]);
    assert.deepEqual((await lastReply(page, 'getDangers')).dangers, zones.dangers);
    assert.ok(await showsRoute(page, path[1]));
    await page.click('#clear');
    assert.deepEqual(await figures(page), [`${zones.start}`, '–', '–']);
    assert.ok(!(await showsRoute(page, path[1])));

    await pick(page, ISLAND);
    await page.click('#find');
    await untilText(page, '#notices', /There is no route/);
    assert.equal(await pressCheat(page), 'in_danger');
  });

  it('picks at random only among the streets that can be reached', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/routes/`);
    const goals = await page.evaluate(async () => {
      const { City } = await import('/routes/city.js');
      const { randomGoal } = await import('/routes/trip.js');
      const street = { open: btoa('\xff'), rowBytes: 1, width: 8, rows: 1 };
      const city = new City(street, { dangers: [[3, 0]], radius: 1, start: [0, 0] });
      return Array.from({ length: 50 }, () => `${randomGoal(city)}`);
    });
    assert.deepEqual([...new Set(goals)], ['1,0']);
  });

  it('is played by keyboard, with the controls off while A* animates', { skip }, async (t) => {
    const { page, zones, near } = await open(t);
    await page.uncheck('#avoidDangers');
    await page.check('#diagonal');
    await page.focus('#map');
    for (const [axis, keys] of [['Left', 'Right'], ['Up', 'Down']].entries()) {
      const moves = near[0][axis] - zones.start[axis];
      for (let i = 0; i < Math.abs(moves); i++) {
        await page.keyboard.press(`Arrow${keys[Number(moves > 0)]}`);
      }
    }
    await page.keyboard.press('Enter');

    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(3_600_000);
    await page.press('#visualize', 'Enter');
    await until(async () => {
      await page.clock.runFor(16);
      return (await page.textContent('#status')).startsWith('Step');
    });
    assert.equal(await page.locator('#controls :is(button, input):enabled').count(), 0);
    await pick(page, near[1]);
    await page.clock.resume();
    await untilText(page, '#status', /^Route found, in \d+ steps of A\*/);
    assert.equal(await page.textContent('#to'), `${near[0]}`);
    await page.waitForSelector('#controls:enabled #visualize:focus');
    assert.match(await page.textContent('[data-name=findPath] pre'), /"diagonal":true/);
  });

  it('lists ten searches by touch, and restores one among new zones', { skip }, async (t) => {
    const { page, zones, near } = await open(t, { ...PHONE, reducedMotion: 'reduce' });
    await untilText(page, '#history', /^Sign in/);
    await register(page, 'courier');
    await untilText(page, '#history', 'No searches yet.');
    await page.uncheck('#avoidDangers');
    const row = zones.start[1] === 2 ? 3 : 2;
    await page.tap('#map', await placeOf(page, [0.7, row]));
    assert.equal(await page.textContent('#to'), `0,${row}`, 'a tap just inside a building');

    const goals = near.slice(0, 11);
    await searchElsewhere(page, zones.start, goals.slice(0, 10));
    await page.tap('#map', await placeOf(page, goals[10]));
    await page.tap('#find');
    await untilText(page, '#history b', `${zones.start} → ${goals[10]}`);
    const trips = goals.slice(1).map((to) => `${zones.start} → ${to}`);
    assert.deepEqual(await history(page), trips.reverse());

    const today = await roll(page);
    assert.notDeepEqual(today.dangers, zones.dangers);
    await page.locator('#history').evaluate((list) => list.scrollIntoView());
    await page.locator('#history button').last().tap();
    await untilInSight(page, '#find');
    assert.deepEqual(await figures(page), [`${zones.start}`, `${goals[1]}`, '–']);

    await page.tap('#clear');
    const covered = STREETS.find((cell) => inZone(today, cell));
    await page.tap('#map', await placeOf(page, covered));
    await page.tap('#find');
    await untilText(page, '#status', 'Route found.');
    await page.tap('#clear');
    await page.check('#avoidDangers');
    await page.locator('#history button').first().tap();
    assert.equal(await page.textContent('#history small'), 'any street');
    assert.ok(!(await page.isChecked('#avoidDangers')));
    await page.check('#avoidDangers');
    await untilText(page, '#status', `${covered} is in a danger zone now.`);
  });
});
