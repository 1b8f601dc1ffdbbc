// The tower-defence page, played in Chromium by mouse, keys and touch.
import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Game } from '../../services/web/defense/game.js';
import { monstersAt, phaseAt } from '../../services/web/defense/timeline.js';
import { QUICK_PACK, useCluster } from './support/cluster.js';
import {
  LAPTOP,
  PHONE,
  killWorkerDuring,
  openTab,
  pressCheat,
  skip,
  untilInSight,
  untilText,
  useBrowser,
} from './support/pages.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';

// The second wave lasts for under 2 s. OUTAGE_SECONDS=70 outlasts every timeout too.
const OUTAGE_MS = 1000 * (process.env.OUTAGE_SECONDS ?? 2);
const [WIDTH, HEIGHT] = [8, 3];
const MAPS = ['heath', 'moor'];
const FIELD = `${'.'.repeat(WIDTH)}\n`.repeat(HEIGHT);
const stage = (id, monster) => ({
  id,
  delaySeconds: 0.2,
  spawnIntervalSeconds: 0.1,
  score: 100,
  monsters: [{ id: monster, count: 2 }],
});

// The first wave runs through at once, and the game then waits, so no step races the clock. The
// second is slow, and fells the base unless there is a tower.
const DEFENSE = {
  'stage.json': [stage(1, 1), stage(2, 2)],
  'monster.json': [
    { id: 1, hp: 10, speed: 20, gold: 1 },
    { id: 2, hp: 10, speed: 6, attack: 9, gold: 7, score: 10 },
  ],
  'rules.json': {
    startingGold: 1000,
    baseHp: 10,
    freeTowers: 1,
    refundPercent: 50,
    maps: MAPS.map((name) => ({ name, kind: 'open', start: [0, 1], goal: [WIDTH - 1, 1] })),
  },
};

const REWARDS = [1, 2].map((n) => ({ game: 'defense', stage: n, currencies: { coins: 10 * n } }));

function writePack(folder) {
  const pack = join(folder, 'pack');
  cpSync(QUICK_PACK, pack, { recursive: true });
  for (const name of MAPS) writeFileSync(join(pack, `maps/${name}.txt`), FIELD);
  for (const [name, content] of Object.entries(DEFENSE)) {
    writeFileSync(join(pack, 'defense', name), JSON.stringify(content));
  }
  writeFileSync(join(pack, 'wallet/reward.json'), JSON.stringify(REWARDS));
  return ['--content', pack];
}

/** @param {'click' | 'tap'} how */
async function press(page, how, x, y) {
  const { width, height } = await page.locator('#field').boundingBox();
  const position = { x: ((x + 0.5) * width) / WIDTH, y: ((y + 0.5) * height) / HEIGHT };
  await page[how]('#field', { position });
}

/** The road and the corners of a refused cell are, and grass and an allowed cell's are not. */
function isReddish(page, x, y) {
  const look = (canvas, [across, down]) => {
    const pen = canvas.getContext('2d');
    const [red, green] = pen.getImageData(across * canvas.width, down * canvas.height, 1, 1).data;
    return red > green;
  };
  return page.$eval('#field', look, [x / WIDTH, y / HEIGHT]);
}

const showsRoad = (page, x, y) => isReddish(page, x + 0.5, y + 0.5);
const count = (page, handler) =>
  page.locator(`#messages [data-name=${handler}]:not(.info)`).count();

async function passFirstWave(page) {
  await untilText(page, '#status', /press Start/);
  await page.press('#next', 'Enter');
  await untilText(page, '#status', /^Wave cleared/);
}

describe('the defence page', () => {
  const cluster = useCluster(writePack);
  const visit = useBrowser();

  it('is won by mouse and keys, across a reload and a killed worker', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/defense/`, LAPTOP);
    await page.dblclick('#maps [value=heath]');
    await untilText(page, '#coming', /^Coming: 2\s×\sMonster 1$/);
    await untilText(page, '#wave', '1/2');
    await untilText(page, '#next', 'Start');
    await untilInSight(page, '#offer');
    await page.dblclick('#next');
    await untilText(page, '#base', '8');
    await untilText(page, '#status', /^Wave cleared/);
    await untilText(page, '#coming', /^Next wave: 2\s×\sMonster 2$/);
    assert.deepEqual([await count(page, 'initTower'), await count(page, 'moveStage')], [0, 1]);

    await press(page, 'click', 3, 0);
    await untilText(page, '#shop .price', '100 gold');
    assert.equal(await showsRoad(page, 3, 2), false);
    await page.keyboard.press('ArrowDown');
    const purchase = { service: 'tower-economy', handler: 'purchaseTower' };
    await killWorkerDuring(page, cluster, purchase, () => page.keyboard.press('Enter'));
    await untilText(page, '#gold', '900');
    await page.keyboard.press('u');
    await untilText(page, '#cursor', 'Cell 3, 1: Tower 1, level 2');
    await untilText(page, '#gold', '840');
    await press(page, 'click', 3, 2);
    await untilText(page, '.notice', /seal the way/);
    await until(() => isReddish(page, 3.1, 2));

    await page.reload();
    await untilText(page, '#gold', '840');
    await until(() => showsRoad(page, 3, 2));
    assert.equal(await pressCheat(page), 'monster_not_dead');
    await press(page, 'click', 3, 1);
    await untilText(page, '#sell', 'Sell for 80');
    await page.click('#sell');
    await untilText(page, '#gold', '920');

    await page.click('#next');
    await untilText(page, '#menu-title', 'The castle stands!');
    await untilText(page, '#menu-text', /^You scored 220 and held off every wave/);
    assert.ok((await page.locator('#confetti i').count()) > 0);
    await untilText(page, '#leaderboard .own .score', '220');
    assert.match(await page.textContent('#messages'), /getGold/);
    await untilText(page, '#wallet', /coins30/);

    await page.click('#leaderboard .own button');
    await page.click('#speed [value="4"]');
    await untilText(page, '#status', /^End of the replay/);
    const figures = () => page.locator('#game .stats dd').allTextContents();
    assert.deepEqual(await figures(), ['2/2', '–', '8', '220']);
    assert.equal(await page.textContent('#coming'), '');
    await page.click('#stop');
    await until(async () => (await figures()).join('') === '––––');
  });

  it('is played on beside the runner, and followed by a second tab', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/defense/`);
    await page.click('#maps [value=heath]');
    await passFirstWave(page);

    const [runner] = await Promise.all([
      page.waitForEvent('popup'),
      page.evaluate("void open('/runner/')"),
    ]);
    await runner.waitForSelector('#game[data-phase=idle]');
    await runner.keyboard.press('Space');
    await untilText(runner, '[data-name=gameStart] pre', /← .*"mode":"verified"/);

    await page.reload();
    await untilText(page, '#status', /^Wave cleared/);
    await runner.close();
    const tab = await openTab(page);
    await untilText(tab, '#status', /^Wave cleared/);
    await page.click('#end');
    await page.click('.question [value=yes]');
    await untilText(page, '#menu-text', /^You scored 100 by wave 1 of 2/);
    await untilText(tab, '#menu-text', /another tab.*Your best is 100/);
  });

  it("is lost by touch in an outage, on the pack's second map", { skip }, async (t) => {
    const relay = await openRelay(t, cluster);
    const expectedErrors = /WebSocket connection|net::ERR_/;
    const page = await visit(t, `${relay.url}/defense/`, { ...PHONE, expectedErrors });
    await page.waitForSelector('#maps button');
    assert.deepEqual(await page.locator('#maps b').allTextContents(), MAPS);
    await page.tap('#maps [value=moor]');
    await passFirstWave(page);
    await untilText(page, '[data-name=gameStart] pre', /← .*"map":"moor"/);
    await press(page, 'tap', 2, 0);
    await press(page, 'tap', 5, 2);
    await press(page, 'tap', 5, 2);
    await untilText(page, '#cursor', 'Cell 5, 2: Tower 1, level 1');
    await untilText(page, '#gold', '1,000'); // the free one: the lone tap built nothing
    await untilText(page, '#offer', /Upgrade: damage\s10\s→\s20$/);
    await page.tap('#shop .card');
    await untilText(page, '#offer', /^Tower 1: 10 damage/);
    await press(page, 'tap', 5, 2);
    await untilText(page, '#sell', 'Sell for 0');
    const places = () =>
      page.$$eval('#actions button', (all) => all.map((each) => [each.offsetLeft, each.offsetTop]));
    const before = await places();
    await page.tap('#sell');
    await untilText(page, '#cursor', 'Cell 5, 2');
    assert.deepEqual(await places(), before);
    await page.tap('#end');
    await page.press('.question [value=no]', 'Enter');

    await page.waitForSelector('#next:enabled');
    Object.assign(relay, { loseReplyWith: '"reward"', isDownAfterLoss: true });
    await page.press('#next', 'Enter');
    await page.waitForSelector('#connection[data-state=reconnecting]');
    await sleep(OUTAGE_MS);
    relay.isDown = false;
    await untilText(page, '#menu-title', 'The castle has fallen');
    await untilText(page, '#leaderboard .own .score', '100');
  });
});

describe("the page's copy of a run", () => {
  it('bears another tab that claims a kill first, and then ends the run', async () => {
    const kills = [{ at: 150, spawnId: 1 }];
    const replies = {
      getState: { run: { game: 'defense', waveStartsAt: 100 } },
      getWave: { serverTime: 200, startsAt: 100, endsAt: 1e9, kills, leaks: [], claimed: [] },
    };
    const call = async (handler) => replies[handler] ?? Promise.reject({ code: 'already_claimed' });
    const game = new Game({ call });
    await game.load();
    assert.equal(game.phase, 'fighting');
    replies.getState = { run: null, profile: { defenseBest: 7 } };
    await game.load();
    assert.deepEqual([game.run, game.result.outcome, game.result.best], [null, 'elsewhere', 7]);
  });
});

describe("a wave's timeline", () => {
  const wave = {
    startsAt: 1000,
    endsAt: 2750,
    outcome: 'cleared',
    route: [[1, 0], [1, 1], [0, 1]],
    spawns: [{ at: 1000, spawnId: 1, monster: { id: 3, hp: 40, moveSpeed: 1 } }],
    shots: [{ at: 2000, spawnId: 1, hp: 10 }, { at: 2750, spawnId: 1, hp: 0 }],
    kills: [{ at: 2750, spawnId: 1 }],
    leaks: [],
  };

  it('shows a monster from its spawn to its kill, round corners and with its wounds', () => {
    const seen = (now) => monstersAt(wave, now).map(({ x, y, health }) => [x, y, health]);
    assert.deepEqual([999, 1500, 2500, 2750].map(seen), [[], [[1, 0.5, 1]], [[0.5, 1, 0.25]], []]);
    const phases = [999, 1000, 2750].map((now) => phaseAt(wave, now));
    assert.deepEqual(phases, ['preparing', 'fighting', 'cleared']);
  });
});
