// The runner's page, played in Chromium. The pack's first stage has only items, and one of them
// earns the second, which has only obstacles: so no step here depends on a jump's timing.
import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { Umpire } from '../../proto/js/umpire.js';
import { QUICK_PACK, UMPIRE, run, useCluster } from './support/cluster.js';
import {
  HOSTILE_NAME,
  PHONE,
  killWorkerDuring,
  openTab,
  pressCheat,
  skip,
  untilText,
  useAccount,
  useBrowser,
} from './support/pages.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';

const BOARD = 'runner-verified';
const OUTAGE_ERRORS = /WebSocket connection|net::ERR_/;
const FILES = {
  'pack.json': {
    runner: {
      pace: { behindSeconds: 60, pauses: 100, pausedSeconds: 3600, countdownSeconds: 0.3 },
      course: {
        itemPercent: 100,
        jumpSeconds: 0.4,
        paces: [{ speed: 1000, minGapSeconds: 0.2, maxGapSeconds: 0.3 }],
        obstacles: [{ name: 'unheard-of', width: 20, height: 30 }],
      },
    },
  },
  'runner/item.json': [{ id: 1, score: 10_000 }],
  'runner/item_unlock.json': [
    { stageId: 1000, itemIds: [1] },
    { stageId: 1001, itemIds: [] },
  ],
  'runner/stage.json': [
    { id: 1000, score: 0, scorePerSecond: 10 },
    { id: 1001, score: 10_000, scorePerSecond: 10 },
  ],
};

function writePack(folder, files) {
  cpSync(QUICK_PACK, folder, { recursive: true });
  for (const [name, content] of Object.entries(files))
    writeFileSync(`${folder}/${name}`, JSON.stringify(content));
  return folder;
}

const withPace = (pace) => (folder) => {
  const { runner } = FILES['pack.json'];
  const settings = { runner: { ...runner, pace: { ...runner.pace, ...pace } } };
  return ['--content', writePack(`${folder}/pack`, { ...FILES, 'pack.json': settings })];
};

const untilPhase = (page, phase) => page.waitForSelector(`#game[data-phase=${phase}]`);
const untilReplay = (client) =>
  until(() => client.call('getReplay', { board: BOARD }).catch(() => null));
const figure = async (page, id) => Number((await page.textContent(id)).replaceAll(',', ''));

/** Asks the server directly, as the page's player. */
async function asPlayer(t, { url }, page) {
  const stored = await page.evaluate('({ ...localStorage })');
  const storage = { getItem: (key) => stored[key] ?? null, setItem() {}, removeItem() {} };
  const client = new Umpire(url, { storage, WebSocket: null });
  t.after(() => client.close());
  return client;
}

describe("the runner's page", () => {
  const cluster = useCluster(withPace({}));
  const strict = useCluster(withPace({ behindSeconds: 2, pausedSeconds: 1 }));
  const visit = useBrowser();

  it('plays by keyboard past a reload and a killed worker, and replays it', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/runner/`);
    await untilPhase(page, 'idle');
    const piece = { service: 'score', handler: 'sendJumps' };
    await killWorkerDuring(page, cluster, piece, () => page.keyboard.press('Space'));
    await until(async () => (await figure(page, '#verified')) > 0);
    const client = await asPlayer(t, cluster, page);
    const before = (await client.call('getState')).run;
    // One of the run's own pieces may get in ahead of the forged one.
    await until(async () => (await pressCheat(page)) === 'play_too_fast');

    await page.reload();
    await untilText(page, '#play', 'Continue here');
    assert.ok((await figure(page, '#verified')) >= before.score);
    await page.keyboard.press('Space');
    await untilPhase(page, 'playing');
    assert.ok((await figure(page, '#score')) >= before.score);
    await until(async () => {
      await page.keyboard.press('ArrowUp');
      return (await figure(page, '#items')) > 0;
    });
    await untilText(page, '#stage', /^Stage 2/);
    await untilText(page, '#card-text', 'You crashed. That is your best!');
    const score = await figure(page, '#score');
    const replay = await untilReplay(client);
    assert.deepEqual([replay.score, replay.run.seed], [score, before.seed]);
    assert.equal(await figure(page, '#best'), score);
    const verdict = await run(UMPIRE, 'replay', BOARD, replay.uuid, '--redis', cluster.redisUrl);
    assert.match(verdict, new RegExp(`agrees: ranked ${score}, recomputed ${score}`));

    await useAccount(page, 'rename', { name: HOSTILE_NAME });
    await page.click(`#leaderboard .own:has-text("${HOSTILE_NAME}") button`);
    await untilText(page, '#watching', `Replay · ${HOSTILE_NAME}`);
    await page.click('#speed [value="4"]');
    await untilText(page, '#card-title', 'End of the replay');
    assert.equal(await figure(page, '#score'), score);
    await page.click('#stop');
    await untilPhase(page, 'idle');
    for (const id of ['#score', '#verified', '#items']) assert.equal(await figure(page, id), 0);
  });

  it('pauses for a dialog and an outage, and is handed to a second tab', { skip }, async (t) => {
    const relay = await openRelay(t, cluster);
    const page = await visit(t, `${relay.url}/runner/`, { expectedErrors: OUTAGE_ERRORS });
    await page.click('#play');
    await untilPhase(page, 'playing');
    await page.click('#account-button');
    const wait = await untilText(page, '#card-text', /^You opened a dialog.* about \d+ s/);
    await until(async () => (await page.textContent('#card-text')) !== wait);
    await page.keyboard.press('Escape');
    await untilPhase(page, 'playing');

    relay.isDown = true;
    relay.cut();
    await untilText(page, '#card-text', /^The connection was lost/);
    relay.isDown = false;
    await untilPhase(page, 'playing');

    const tab = await openTab(page);
    await untilPhase(tab, 'parked');
    await tab.click('#play');
    await untilPhase(tab, 'playing');
    await untilPhase(page, 'parked');
    await tab.click('#stop');
    await tab.click('.question [value=yes]');
    await untilText(tab, '#card-text', 'Run ended. That is your best!');
    await untilPhase(page, 'idle');
    assert.equal(await figure(page, '#best'), await figure(tab, '#score'));
  });

  it('says why a run could not wait, and what did not count', { skip }, async (t) => {
    const relay = await openRelay(t, strict);
    const page = await visit(t, `${relay.url}/runner/`, { expectedErrors: OUTAGE_ERRORS });
    await untilPhase(page, 'idle');
    // No piece arrives, so every point is dropped.
    await page.evaluate(`const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) {
        if (!text.includes('"jumps"') || window.isBack) send.call(this, text);
      }; 0`);
    await page.click('#play');
    await untilText(page, '#card-title', /^Paused|verified$/);
    const shown = await figure(page, '#score');
    const client = await asPlayer(t, strict, page);
    await until(async () => (await client.call('getState')).run?.behind ?? true);
    await page.evaluate('isBack = true');
    relay.cut();
    const text = await untilText(page, '#card-text', /could not wait that long, so it has ended/);
    assert.equal(await figure(page, '#score'), 0);
    if (shown > 1) assert.match(text, new RegExp(`Your last ${shown} points reached .* too late`));
  });

  for (const [device, options, press] of [
    ['mouse', {}, 'click'],
    ['touch', PHONE, 'tap'],
  ]) {
    it(`jumps by ${device}, and ranks a run that is given up`, { skip }, async (t) => {
      const page = await visit(t, `${cluster.url}/runner/`, options);
      await page[press]('#play');
      await untilPhase(page, 'playing');
      const client = await asPlayer(t, cluster, page);
      // A loaded machine can pause the run, which then ignores a press, or let it crash first.
      await until(async () => {
        await page[press](device === 'touch' ? '#jump' : '#track', { force: true });
        return /"jumps":\[\d/.test(await page.textContent('#messages'));
      });
      await page[press]('#stop', { force: true });
      // The run may have crashed first, and then nothing asks.
      await until(async () => {
        if (await page.isVisible('.question')) await page.press('.question [value=yes]', 'Enter');
        return /verified$/.test(await page.textContent('#card-title'));
      });
      const replay = await untilReplay(client);
      assert.ok(replay.run.jumps.length > 0);
      assert.equal(replay.score, await figure(page, '#verified'));
      assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    });
  }
});
