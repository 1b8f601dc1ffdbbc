// Minesweeper's page in Chromium, by mouse, keys and touch. The page cannot know where the mines
// are, so the tests work that out from the seed in an operator's export.
import assert from 'node:assert/strict';
import { createCipheriv } from 'node:crypto';
import { describe, it } from 'node:test';
import { run, UMPIRE, useCluster } from './support/cluster.js';
import { LAPTOP, PHONE, pressCheat, skip, untilText, useBrowser } from './support/pages.js';
import { until } from './support/wait.js';
import { post, request } from './support/wire.js';

const STREAM_BYTES = 4096;

const cell = (page, index) => page.locator('.cell').nth(index);
const faces = (page) => page.$$eval('.cell', (cells) => cells.map((each) => each.dataset.face));
const untilFace = (page, index, face) => until(async () => (await faces(page))[index] === face);
const untilCells = (page, count) => until(async () => (await faces(page)).length === count);

/** The mined cells of a beginner's board, whose 64 cells need no word skipped for bias. */
async function findMines(cluster, page) {
  const stored = await page.evaluate('Object.values(localStorage).join()');
  const [, uuid] = /"uuid":"([^"]+)"/.exec(stored);
  const text = await run(UMPIRE, 'player', 'export', uuid, '--redis', cluster.redisUrl);
  const { seed, firstCell, mines } = JSON.parse(text).documents['um:minesweeper'].value;
  const cipher = createCipheriv('chacha20', Buffer.from(seed, 'base64'), Buffer.alloc(16));
  const stream = cipher.update(Buffer.alloc(STREAM_BYTES));
  const mined = new Set();
  for (let at = 0; mined.size < mines; at += 4) {
    const index = stream.readUInt32LE(at) % 64;
    if (index !== firstCell) mined.add(index);
  }
  return [...mined];
}

async function open(page, index) {
  await cell(page, index).click();
  await until(async () => (await faces(page))[index] !== 'hidden');
}

async function longPress(page, index, face) {
  const { x, y } = await cell(page, index).boundingBox();
  const devTools = await page.context().newCDPSession(page);
  const touch = (type, touchPoints) =>
    devTools.send('Input.dispatchTouchEvent', { type, touchPoints });
  await touch('touchStart', [{ x: x + 10, y: y + 10 }]);
  await untilFace(page, index, face);
  await touch('touchEnd', []);
}

describe('the minesweeper page', () => {
  const cluster = useCluster();
  const visit = useBrowser();

  async function newPlayer(t, options) {
    const page = await visit(t, `${cluster.url}/minesweeper/`, options);
    await untilText(page, '#state', 'Open any cell');
    return page;
  }

  it('is won by mouse over a reload and a cheat, and ranks the time', { skip }, async (t) => {
    const page = await newPlayer(t);
    await open(page, 27);
    const mines = await findMines(cluster, page);
    await cell(page, mines[0]).click({ button: 'right' });
    await untilText(page, '#mines-left', '9');
    await untilText(page, '.messages [data-name=markCell] .worker', /^minesweeper /);
    assert.equal(await pressCheat(page), 'invalid_payload');

    const before = await faces(page);
    await page.reload();
    await untilText(page, '#state', 'Playing');
    assert.deepEqual(await faces(page), before);
    await untilText(page, '#clock', /[1-9]/);

    const isLeft = (face, index) => face === 'hidden' && !mines.includes(index);
    for (let index; (index = (await faces(page)).findIndex(isLeft)) >= 0; ) await open(page, index);
    const result = await untilText(page, '#state', /^Won in /);
    await untilText(page, '#mines-left', '0');
    await untilText(page, '.ranks .own .score', result.replace('Won in ', ''));
  });

  it('marks by long press, and is lost by a tap', { skip }, async (t) => {
    const page = await newPlayer(t, PHONE);
    for (const face of ['flag', 'question', 'hidden']) await longPress(page, 0, face);
    await cell(page, 27).tap();
    await untilText(page, '#state', 'Playing');
    assert.equal(await page.locator('.messages [data-name=openCell]').count(), 1);
    assert.equal(await page.locator('.messages [data-name=markCell]').count(), 3);

    const mines = await findMines(cluster, page);
    const [mine] = mines;
    const isSafe = (face, index) => face === 'hidden' && !mines.includes(index);
    const safe = (await faces(page)).findIndex(isSafe);
    for (const index of [safe, mines[1]]) await longPress(page, index, 'flag');
    await cell(page, mine).tap();
    await untilText(page, '#state', 'You hit a mine');
    assert.equal((await faces(page))[mine], 'exploded');
    assert.equal(await page.locator('[data-face=mine]').count(), 9);
    assert.equal((await faces(page))[safe], 'wrong');
  });

  it('asks before a game is thrown away, and takes a double click as one', { skip }, async (t) => {
    const page = await newPlayer(t, LAPTOP);
    await page.dblclick('button[value=expert]');
    await untilCells(page, 32 * 16);
    const hiddenPixels = await page.$eval('#field', (box) => box.scrollHeight - box.clientHeight);
    assert.equal(hiddenPixels, 0);
    await open(page, 0);
    const before = await faces(page);
    for (const size of ['expert', 'beginner']) {
      await page.dblclick(`button[value=${size}]`);
      await page.click('.question [value=no]');
      await untilText(page, '#sizes [aria-pressed=true]', 'Expert');
    }
    assert.deepEqual(await faces(page), before);
    assert.equal(await page.locator('.messages [data-name=newBoard]').count(), 2);
    await page.click('#new-game');
    await page.click('.question [value=yes]');
    await untilText(page, '#state', 'Open any cell');
  });

  it('drops a click on a board that another device has replaced', { skip }, async (t) => {
    const page = await newPlayer(t);
    const { token } = await page.evaluate('JSON.parse(localStorage[`umpire:${origin}/`])');
    await post(cluster, request('newBoard', { difficulty: 'intermediate' }), token);
    await page.evaluate('{ const now = performance.now(); performance.now = () => now + 5000; }');
    await cell(page, 0).click();
    await untilText(page, '.notice', /moved on/);
    assert.deepEqual(await faces(page), Array(256).fill('hidden'));
  });

  it('reads the board again after a change whose reply it could not have', { skip }, async (t) => {
    const page = await newPlayer(t);
    let instead;
    await page.routeWebSocket(/./, (socket) => socket.connectToServer().onMessage((text) => {
      const { handlerId, requestId, width } = JSON.parse(text);
      if (!instead || !width) return socket.send(text);
      socket.send(JSON.stringify({ handlerId, requestId, ...instead }));
      instead = null;
    }));
    await page.reload();
    await untilText(page, '#state', 'Open any cell');

    instead = { status: 'success', replyNotKept: true };
    await page.click('button[value=expert]');
    await untilCells(page, 32 * 16);
    instead = { status: 'fail', code: 'request_too_old', message: 'Too late' };
    await page.click('button[value=beginner]');
    await untilCells(page, 8 * 8);
    assert.equal(instead, null);
  });

  it('remembers a size, explains a bad one, and is played by keys', { skip }, async (t) => {
    const page = await newPlayer(t);
    await page.click('button[value=expert]');
    await untilCells(page, 32 * 16);
    await page.reload();
    await untilText(page, '#sizes [aria-pressed=true]', 'Expert');
    await untilText(page, '#leaderboard h2', 'Best times: Expert');
    assert.equal(await page.getByRole('region', { name: 'Best times: Expert' }).count(), 1);

    await page.click('button[value=custom]');
    for (const [name, value] of Object.entries({ width: '3', height: '1', mines: '2' })) {
      await page.fill(`[name=${name}]`, value);
    }
    await page.keyboard.press('Enter');
    await untilText(page, '.notice', /^At most a third/);
    await page.fill('[name=mines]', '1');
    await page.click('#new-game');
    await untilCells(page, 3);

    await cell(page, 0).focus();
    for (const key of ['ArrowRight', 'f', 'ArrowLeft', 'ArrowLeft', 'Enter']) {
      await page.keyboard.press(key);
    }
    await untilText(page, '#state', 'Playing');
    const [first, second] = await faces(page);
    assert.equal(second, 'flag');
    // A 1 means that the flag is right, and a 0 that it has to come off.
    const rest = first === '1' ? ['End', 'Space'] : ['ArrowRight', 'f', 'f', 'Space'];
    for (const key of rest) await page.keyboard.press(key);
    await untilText(page, '#state', /^Won in /);
  });
});
