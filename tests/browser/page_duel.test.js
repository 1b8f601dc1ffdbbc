// The Minesweeper duel's page in Chromium. The tests read the mines from Redis, both to play and to
// check that no message gave one away.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, it } from 'node:test';
import { useCluster } from './support/cluster.js';
import {
  HOSTILE_NAME,
  PHONE,
  skip,
  untilConnected,
  untilText,
  useAccount,
  useBrowser,
} from './support/pages.js';
import { until } from './support/wait.js';

const SIDE = 16;
const SMALL_PHONE = { ...PHONE, viewport: { width: 320, height: 640 } };
const OUTAGE = /WebSocket connection|ERR_CONNECTION|status of 503/;
const ROOM_FIELDS = new Set(
  `status handlerId requestId servedBy roomId game phase revision seat seats turn since now
   deadline options view result rematch invited events`.split(/\s+/),
);

const roomIdOf = (page) => new URL(page.url()).hash.slice(1);
const cell = (page, index) => page.locator('.cell').nth(index);
const faces = (page) => page.$$eval('.cell', (all) => all.map((one) => one.dataset.face).join(''));
const untilStatus = (page, text) => untilText(page, '#room-status', text);

/** `duel_state` begins with a byte for each cell that says if it is mined, and then the faces. */
function storedBoard(cluster, roomId) {
  const options = ['-s', new URL(cluster.redisUrl).pathname, '--raw'];
  const redis = (...words) => execFileSync('redis-cli', [...options, ...words]).toString('latin1');
  const keys = redis('--scan', '--pattern', 'um:*:shared:p:*').trim().split('\n');
  const records = keys.map((key) => redis('get', key));
  const record = records.find((each) => each.includes(`room/${roomId}`));
  const { index, 0: cells } = /[.0-8AB]{256}/.exec(record);
  const flags = [...record.slice(index - cells.length, index)];
  const mines = [...flags.keys()].filter((at) => flags[at] === '\x01');
  assert.equal(mines.length, 51);
  return { cells, mines, safe: [...flags.keys()].filter((at) => flags[at] === '\0') };
}

/** Nothing is large enough to hold a board, but for a view's cells. */
function assertSmall(value, key) {
  if (typeof value === 'string') assert.ok(value.length < 100 || ['cells', 'token'].includes(key));
  if (typeof value !== 'object' || !value) return;
  assert.ok(Object.keys(value).length < 20, JSON.stringify(value));
  for (const [name, each] of Object.entries(value)) assertSmall(each, name);
}

/** @returns Whether it held a view. `tried` are the cells that had been clicked when it came. */
function assertHidesMines({ message, tried }, minesByRoom) {
  assertSmall(message);
  const room = message.data ?? message;
  if (!room.roomId) return false;
  assert.deepEqual(Object.keys(room).filter((name) => !ROOM_FIELDS.has(name)), []);
  if (!room.view) return false;
  const { cells, last, scores, untimed = true, ...size } = room.view;
  assert.equal(untimed, true);
  assert.deepEqual([size, scores.length], [{ width: SIDE, height: SIDE, mines: 51 }, 2]);
  const named = [last, ...(room.events ?? []).map(({ data }) => [data.x, data.y])].filter(Boolean);
  const mines = minesByRoom[room.roomId];
  const told = [...cells].flatMap((face, at) => (/[.0-8]/.test(face) ? [] : at));
  told.push(...mines.filter((at) => cells[at] !== '.'), ...named.map(([x, y]) => y * SIDE + x));
  assert.deepEqual(told.filter((at) => !tried.includes(`${room.roomId} ${at}`)), []);
  return true;
}

describe('the duel page', () => {
  const cluster = useCluster(['--rate-limit', '0']);
  const visit = useBrowser();

  it('is played from a link to a rematch, over a reload and a restart', { skip }, async (t) => {
    const [frames, tried] = [[], []];
    async function newPlayer(url, options) {
      const page = await visit(t, 'about:blank', { expectedErrors: OUTAGE, ...options });
      page.on('websocket', (socket) =>
        socket.on('framereceived', ({ payload }) => {
          frames.push({ message: JSON.parse(payload), tried: [...tried] });
        }),
      );
      // All else that the page fetches is the same for every player.
      page.on('request', (request) => request.method() === 'GET' || frames.push(request.url()));
      await page.goto(url);
      return page;
    }

    const permissions = ['clipboard-read', 'clipboard-write'];
    const ann = await newPlayer(cluster.url, { permissions });
    await ann.click('.card[href="./duel/"]');
    await untilStatus(ann, 'Choose an opponent.');
    await untilConnected(ann);
    await ann.dblclick('#invite');
    await ann.click('#copy-link');
    await untilText(ann, '.notice', /copied/);
    const bob = await newPlayer(await ann.evaluate('navigator.clipboard.readText()'), SMALL_PHONE);
    await untilStatus(bob, /invites you to play/);
    await bob.tap('#join');
    await untilStatus(ann, 'Your turn');
    await untilStatus(bob, /to begin$/);
    await untilText(ann, '#my-games ul', /^Game \w+Your turn$/);

    const roomId = roomIdOf(ann);
    const { mines, safe } = storedBoard(cluster, roomId);
    async function open(page, index, press) {
      await untilStatus(page, 'Your turn');
      tried.push(`${roomIdOf(page)} ${index}`);
      await press(cell(page, index));
      await until(async () => (await faces(page))[index] !== '.');
    }
    async function tapTwice(target) {
      await target.tap();
      await target.tap();
    }
    async function assertInStep() {
      const { cells } = storedBoard(cluster, roomId);
      for (const page of [ann, bob]) await until(async () => (await faces(page)) === cells);
    }
    await open(ann, mines[0], (target) => target.dblclick());
    await untilText(ann, '#room-clock', /^0:[0-3]\d$/);
    await open(ann, safe[0], (target) => target.click());
    await open(bob, mines[1], tapTwice);
    await bob.reload();
    await open(bob, mines[2], async (target) => {
      await target.tap();
      assert.equal((await faces(bob))[mines[2]], '.');
      await bob.tap('#open-cell');
    });
    await assertInStep();
    assert.equal(await bob.evaluate('document.documentElement.scrollWidth'), 320);

    await cluster.restart(() => untilStatus(bob, 'Offline. The clock still runs.'));
    const stillHidden = await faces(bob);
    await open(bob, safe.findLast((at) => stillHidden[at] === '.'), tapTwice);
    for (const mine of mines.slice(3, 28)) await open(ann, mine, (target) => target.press('Enter'));
    await untilStatus(ann, 'You won!');
    await untilStatus(bob, / won\.$/);
    await assertInStep();
    assert.deepEqual(await bob.locator('.seats .score').allTextContents(), ['26', '2']);
    await untilText(bob, '#my-games .badge', 'Lost');

    await bob.tap('#rematch');
    await untilStatus(ann, /A rematch is on offer/);
    await untilStatus(bob, /You have offered a rematch/);
    await ann.click('#rematch');
    await untilStatus(bob, 'Your turn');
    const rematchId = roomIdOf(bob);
    const minesByRoom = { [roomId]: mines, [rematchId]: storedBoard(cluster, rematchId).mines };
    await open(bob, minesByRoom[rematchId][0], tapTwice);
    await untilText(ann, '.seats .score', '1');

    assert.deepEqual(frames.filter((frame) => !frame.message), []);
    const views = frames.filter((frame) => assertHidesMines(frame, minesByRoom));
    assert.ok(views.length > 60);
    assert.throws(() => assertHidesMines({ ...views.at(-1), tried: [] }, minesByRoom));
  });

  it('plays a bot by keys, with a second tab, and asks before resigning', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/duel/#duel.0000000000`);
    await untilStatus(page, /^There is no such game/);
    await page.press('#play-bot', 'Enter');
    await untilStatus(page, 'Your turn');
    const opened = page.waitForEvent('popup');
    await page.evaluate('void open(location.href)');
    const tab = await opened;
    await untilStatus(tab, 'Your turn');
    for (const key of ['Tab', 'ArrowDown', 'End', 'Enter']) await page.keyboard.press(key);
    await until(async () => (await faces(tab))[2 * SIDE - 1] !== '.');

    await page.press('#resign', 'Enter');
    await page.keyboard.press('Enter');
    await page.waitForSelector('.question', { state: 'hidden' });
    await page.click('#resign');
    await page.click('.question [value=yes]');
    for (const each of [page, tab]) await untilStatus(each, 'You resigned. Bot won.');

    const ended = roomIdOf(tab);
    await tab.press('#rematch', 'Enter');
    await tab.waitForSelector('.room[data-phase=playing]');
    await tab.locator('#messages').scrollIntoViewIfNeeded();
    const isInSight = async () => (await tab.locator('.room').boundingBox()).y >= 0;
    assert.ok(!(await isInSight()));
    await tab.dispatchEvent(`#my-games [href="#${ended}"]`, 'click');
    await untilStatus(tab, 'You resigned. Bot won.');
    assert.ok(await isInSight());
  });

  it('finds a quick match across a reload, and shows names as text', { skip }, async (t) => {
    const [ann, bob] = [await visit(t, `${cluster.url}/duel/`), await visit(t, cluster.url)];
    await untilConnected(bob);
    await useAccount(bob, 'register', { userId: 'bob', password: 'correct horse' });
    await useAccount(bob, 'rename', { name: HOSTILE_NAME });
    await bob.goto(`${cluster.url}/duel/`);
    await ann.click('#quick-match');
    await ann.waitForSelector('.messages [data-name=findMatch].good');
    await ann.reload();
    await untilStatus(ann, 'Looking for an opponent…');
    await bob.click('#quick-match');
    for (const page of [ann, bob]) await page.waitForSelector('.room[data-phase=playing]');
    assert.equal(roomIdOf(ann), roomIdOf(bob));
    await until(async () => (await ann.textContent('.seats')).includes(HOSTILE_NAME));
  });
});
