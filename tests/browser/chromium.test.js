// Real pages in Chromium, served by the gateway.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { after, describe, it } from 'node:test';
import { SOURCE_DIR, useCluster } from './support/cluster.js';
import { launch, skip } from './support/pages.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';
import { post, request } from './support/wire.js';

function writeSite(folder) {
  const stock = 'tests/browser/node_modules/socket.io-client-3/dist/socket.io.js';
  cpSync(`${SOURCE_DIR}tests/browser/pages`, `${folder}/web`, { recursive: true });
  cpSync(`${SOURCE_DIR}proto/js/umpire.js`, `${folder}/web/umpire.js`);
  cpSync(SOURCE_DIR + stock, `${folder}/web/socket.io.js`);
  return ['--web', `${folder}/web`];
}

describe('chromium', { concurrency: true }, () => {
  const cluster = useCluster(writeSite);
  let browser;
  after(async () => (await browser)?.close());

  /** A page with cookies of its own. */
  async function visit(url) {
    browser ??= launch();
    const page = await (await browser).newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.goto(url);
    async function read(id) {
      assert.deepEqual(errors, []);
      return page.textContent(`#${id}`);
    }
    return { page, read };
  }

  it('a page loses its connection mid-run and finishes as the same player', { skip }, async (t) => {
    const relay = await openRelay(t, cluster);
    const { page, read } = await visit(relay.url);
    const uuid = await until(() => read('player'));
    await page.click('#start');
    await until(async () => (await read('stage')) === '1001');

    relay.isDown = true;
    relay.cut();
    await until(async () => (await read('state')) === 'reconnecting');
    // Without the cookie, only the client itself can keep the player.
    await page.context().clearCookies();
    await page.click('#finish');
    relay.isDown = false;

    assert.equal(await until(() => read('result')), 'Game Ended: 600');
    assert.equal(await read('player'), uuid);
    const board = () => post(cluster, request('getLeaderboard'));
    await until(async () => (await board()).entries[0]?.uuid === uuid);
  });

  for (const path of ['/stock.html?transports=polling,websocket',
    '/stock.html?transports=websocket', '/index.html']) {
    it(`${path} stays the same guest over a reload`, { skip }, async () => {
      const { page, read } = await visit(cluster.url + path);
      const uuid = await until(() => read('player'));
      await page.reload();
      assert.equal(await until(() => read('player')), uuid);
      assert.equal(await page.evaluate('document.cookie'), '');

      await page.context().clearCookies();
      await page.reload();
      assert.notEqual(await until(() => read('player')), uuid);
    });
  }
});
