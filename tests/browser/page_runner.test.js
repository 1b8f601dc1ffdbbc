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
  pressCheat,
  skip,
  untilText,
  useAccount,
  useBrowser,
} from './support/pages.js';
import { until } from './support/wait.js';

const BOARD = 'runner-verified';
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

function withPack(folder) {
  cpSync(QUICK_PACK, `${folder}/pack`, { recursive: true });
  for (const [name, content] of Object.entries(FILES))
    writeFileSync(`${folder}/pack/${name}`, JSON.stringify(content));
  return ['--content', `${folder}/pack`];
}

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

describe("the runner's page", { concurrency: true }, () => {
  const cluster = useCluster(withPack);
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
      await untilText(page, '#card-title', /points, verified$/);
      const replay = await untilReplay(client);
      assert.ok(replay.run.jumps.length > 0);
      assert.equal(replay.score, await figure(page, '#verified'));
      assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    });
  }
});
