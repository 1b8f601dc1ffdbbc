// The race's page in Chromium. What it shows is compared with the reply that the server sent it.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useCluster } from './support/cluster.js';
import {
  HOSTILE_NAME, PHONE, pressCheat, skip, untilText, useBrowser,
} from './support/pages.js';
import { until } from './support/wait.js';

const SHORT_PHONE = { ...PHONE, viewport: { width: 390, height: 667 } };
const texts = (page, selector) => page.locator(selector).allTextContents();

async function enter(page, fields) {
  for (const [name, value] of Object.entries(fields)) await page.fill(`[name=${name}]`, value);
  await page.press('[name=names]', 'Enter');
}

/** Loads the page again, listening to its socket, and resolves with the race that it then runs. */
async function runRace(page, fields) {
  let race;
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => {
    if (JSON.parse(payload).winners) race = JSON.parse(payload);
  }));
  await page.reload();
  await enter(page, fields);
  return until(() => race);
}

async function assertShows(page, { names, rounds, winners }, round) {
  await untilText(page, '#round', `${round} of ${rounds.length}`);
  const cars = rounds[round - 1];
  assert.deepEqual(await texts(page, '.lane .name'), names);
  assert.deepEqual(await texts(page, '.lane .distance'), cars.map((car) => `${car.distance}`));
  assert.deepEqual(await texts(page, '.lane .fuel'), cars.map((car) => `fuel ${car.fuel}`));
  const shown = round === rounds.length ? winners : [];
  assert.deepEqual(await texts(page, '#winners bdi'), shown);
  assert.deepEqual(await texts(page, '.lane.winner .name'), shown);
}

describe('the race page', () => {
  const cluster = useCluster();
  const visit = useBrowser();

  it('plays a race to its winners, and refuses the cheat', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/race/`, SHORT_PHONE);
    const race = await runRace(page, { names: 'pobi, 자동차경주, 🚗', rounds: '3', fuel: '2' });
    await assertShows(page, race, 3);
    const { y, height } = await page.locator('#playback').boundingBox();
    assert.ok(y + height <= SHORT_PHONE.viewport.height);
    const isCut = (names) => names.some((name) => name.scrollWidth > name.clientWidth);
    assert.ok(!(await page.$$eval('.lane .name', isCut)));
    assert.equal(await page.locator('.lane[data-outcome=NO_GAS]').count(), 3);
    await untilText(page, '.messages [data-name=race] .worker', /^race /);
    assert.equal(await pressCheat(page), 'invalid_name');

    await enter(page, { names: HOSTILE_NAME });
    await untilText(page, '#problem', /^Name 1 has '<'/);
    await assertShows(page, race, 3);
  });

  it('steps through the rounds, and goes on after a reload', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/race/`);
    const race = await runRace(page, { names: 'a,b,c,d', rounds: '99' });
    await page.click('#finish');
    await assertShows(page, race, 99);
    for (const round of [98, 97]) {
      await page.press('#seek', 'ArrowLeft');
      await assertShows(page, race, round);
    }

    await page.reload();
    assert.match(await untilText(page, '#round', /of 99/), /^9[789] /);
    await assertShows(page, race, 99);
    assert.equal(await page.inputValue('[name=names]'), 'a,b,c,d');
  });
});
