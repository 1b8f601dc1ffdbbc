// What all the pages share, in Chromium: accounts, names, the panels, and faults.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { QUICK_PACK, UMPIRE, run, useCluster } from './support/cluster.js';
import { blocks } from './support/manual.js';
import {
  HOSTILE_NAME,
  PHONE,
  killWorkerDuring,
  openTab,
  pressCheat,
  register,
  skip,
  untilConnected,
  untilText,
  useAccount,
  useBrowser,
} from './support/pages.js';
import { playDefense } from './support/play.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';
import { openWs, post, request } from './support/wire.js';

const sessionOf = (page) => page.evaluate('JSON.parse(localStorage[`umpire:${origin}/`] ?? null)');

/** The quick pack, but with the default boards, which have periods. */
function writePack(folder) {
  cpSync(QUICK_PACK, `${folder}/pack`, { recursive: true });
  rmSync(`${folder}/pack/boards.json`);
  return ['--content', `${folder}/pack`];
}

describe('the kit', () => {
  const cluster = useCluster(writePack);
  const visit = useBrowser();

  it('a name made of markup is plain text', { skip }, async (t) => {
    const page = await visit(t, cluster.url);
    await register(page, HOSTILE_NAME);
    await untilText(page, '#account-button', HOSTILE_NAME);
    await untilText(page, '.notice', `Signed in as ${HOSTILE_NAME}`);
    assert.doesNotMatch(await page.textContent('#messages'), /correct horse/);

    const { uuid, token, refreshToken } = await sessionOf(page);
    const player = openWs(t, cluster, { token });
    await player.inbox.push('connection');
    await playDefense(player, uuid);
    await page.click('#leaderboard button[value=daily]');
    await untilText(page, '#leaderboard .own .name', HOSTILE_NAME);
    await useAccount(page, 'rename', { name: '<b>ann</b>' });
    await untilText(page, '#leaderboard .own .name', '<b>ann</b>');
    await untilText(page, '#account-button', '<b>ann</b>');

    const messages = await page.textContent('#messages');
    assert.ok(messages.includes(HOSTILE_NAME));
    assert.ok(!messages.includes(token) && !messages.includes(refreshToken));
    assert.equal(await page.locator('img[src=x]').count(), 0);
  });

  it('the policy stops HTML that is made from a string', { skip }, async (t) => {
    const page = await visit(t, cluster.url, { expectedErrors: /TrustedHTML/ });
    const insert = `document.body.innerHTML = ${JSON.stringify(HOSTILE_NAME)}`;
    await assert.rejects(page.evaluate(insert), /TrustedHTML/);
  });

  it('a guest registers, signs out and signs in again, on a phone', { skip }, async (t) => {
    const page = await visit(t, cluster.url, PHONE);
    const { uuid, token } = await until(() => sessionOf(page));
    await register(page, 'bob ');
    await useAccount(page, 'rename', { name: 'Robert' });
    await page.reload();
    await untilText(page, '#account-button', 'Robert');
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), PHONE.viewport.width);

    // Until the gateway has heard of the registration, its cookie would bring the guest back.
    await until(async () => (await post(cluster, request('ping'), token)).code === 'token_revoked');
    await useAccount(page, 'logout');
    await untilText(page, '#account-button', 'Sign in');
    assert.notEqual(await until(async () => (await sessionOf(page)).uuid), uuid);

    await page.click('#account-button');
    await page.fill('#account [name=userId]', 'bob');
    await page.fill('#account [name=password]', 'wrong horse');
    await page.keyboard.press('Enter');
    await untilText(page, '#account .problem', 'That username or password is wrong.');
    await page.waitForSelector('#account [name=password]:focus');
    await page.keyboard.press('Escape');
    await page.waitForSelector('#account', { state: 'detached' });
    await useAccount(page, 'login', { userId: ' bob ', password: 'correct horse' });
    assert.equal((await sessionOf(page)).uuid, uuid);
    await untilText(page, '#account-button', 'Robert');
  });

  it('a guest is warned that progress stays behind, and goes back to it', { skip }, async (t) => {
    const credentials = { userId: 'cat', password: 'correct horse' };
    await post(cluster, request('register', credentials));
    const page = await visit(t, cluster.url);
    const { uuid, token } = await until(() => sessionOf(page));
    await post(cluster, request('putSave', { slot: 'a', version: 0, data: 1 }), token);
    await page.click('#account-button');
    await untilText(page, '#account .warn', /as a guest stays behind/);
    await page.keyboard.press('Escape');
    await page.waitForSelector('#account', { state: 'detached' });
    await useAccount(page, 'login', credentials);
    await untilText(page, '.notice', /progress is kept/);
    await page.reload();
    await useAccount(page, `"${uuid}"`);
    await untilText(page, '#account-button', 'Sign in');
    assert.equal((await sessionOf(page)).uuid, uuid);
  });

  it('a guest whom the server does not know can start over', { skip }, async (t) => {
    const page = await visit(t, cluster.url);
    await untilConnected(page);
    await page.evaluate('localStorage[`umpire:${origin}/`] = \'{"uuid":"lost","token":"x"}\'');
    await page.reload();
    await page.waitForSelector('.notice.warn');
    await useAccount(page, 'guest');
    await untilConnected(page);
    await page.click('#account-button');
    await untilText(page, '#left-guests', 'Play as Guest-lost');
  });

  it("a page shows the operator's words, even with no storage", { skip }, async (t) => {
    const words = ['race', '--redis', cluster.redisUrl];
    await run(UMPIRE, 'maintenance', 'disable', ...words, '--message', 'The track is wet');
    t.after(() => run(UMPIRE, 'maintenance', 'enable', ...words));
    const page = await visit(t, cluster.url);
    await page.addInitScript(`for (const name of ['localStorage', 'sessionStorage'])
      Object.defineProperty(window, name, { get() { throw new DOMException('Denied'); } })`);
    await page.goto(`${cluster.url}/race/`);
    await until(async () => (await post(cluster, request('race'))).switchedOff);
    await page.click('#entry button');
    await untilText(page, '#problem', 'The track is wet');
  });

  it('the panel keeps the last 40 messages, and three notices show', { skip }, async (t) => {
    const page = await visit(t, cluster.url);
    for (const id of ['wallet', 'friends', 'inbox']) await page.waitForSelector(`#${id} li`);
    await page.waitForSelector('#leaderboard li');
    const shown = await page.evaluate(async () => {
      const { messagesPanel, notify, openPage } = await import('/kit/kit.js');
      const umpire = openPage();
      await umpire.call('ping');
      const panel = messagesPanel();
      await umpire.call('getWallet', { idToken: 'secret', padding: 'x'.repeat(3000) });
      const [sent] = panel.querySelector('[data-name=getWallet] pre').textContent.split('\n');
      await Promise.all(Array.from({ length: 40 }, () => umpire.call('getShop')));
      for (const text of 'abcd') notify(text);
      const names = [...panel.querySelectorAll('li')].map((row) => row.dataset.name);
      return { request: sent, names, notices: globalThis.notices.textContent };
    });
    assert.equal(shown.request.length, '→ '.length + 2000 + '…'.length);
    assert.doesNotMatch(shown.request, /secret/);
    assert.deepEqual(shown.names, Array(40).fill('getShop'));
    assert.equal(shown.notices, 'bcd');
  });

  // Marks go round from flag to question, so a request that ran twice would show.
  it('a worker that is killed in the middle of a move goes unnoticed', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/minesweeper/`);
    const mark = (index) => page.locator('.cell').nth(index).click({ button: 'right' });
    await mark(0);
    await untilText(page, '#mines-left', '9');
    const move = { service: 'minesweeper', handler: 'markCell' };
    await killWorkerDuring(page, cluster, move, () => mark(1));
    await untilText(page, '#mines-left', '8');
  });

  it("an open leaderboard shows another player's score by itself", { skip }, async (t) => {
    const page = await visit(t, 'about:blank');
    await page.clock.install();
    await page.goto(cluster.url);
    await page.waitForSelector('#leaderboard li');
    const player = openWs(t, cluster);
    const { uuid, token } = await player.inbox.push('connection');
    await playDefense(player, uuid);
    await post(cluster, request('setName', { name: 'Newcomer' }), token);
    await until(async () => {
      await page.clock.fastForward(10_000);
      return (await page.textContent('#leaderboard')).includes('Newcomer');
    });
  });

  it('a lost connection shows, and mends itself', { skip }, async (t) => {
    const relay = await openRelay(t, cluster);
    const page = await visit(t, relay.url, { expectedErrors: /^WebSocket connection to/ });
    assert.equal(await pressCheat(page), 'price_changed');
    await untilText(page, '#messages [data-name=buyItem] .worker', /^wallet #\d+$/);
    const { uuid } = await sessionOf(page);

    relay.isDown = true;
    relay.cut();
    await untilText(page, '#connection', 'Reconnecting…');
    await page.click('#cheat-button');
    await untilText(page, '#cheat-result', '');
    relay.isDown = false;

    await untilConnected(page);
    await untilText(page, '#cheat-result code', 'price_changed');
    assert.equal((await sessionOf(page)).uuid, uuid);
  });

  it('onPause tells of a hidden tab, a dialog, a slow call and an outage', { skip }, async (t) => {
    const relay = await openRelay(t, cluster);
    const expectedErrors = /^WebSocket connection to|net::ERR_/;
    const page = await visit(t, `${relay.url}/console/`, { expectedErrors });
    await page.evaluate(async () => {
      const { onPause, openPage } = await import('/kit/kit.js');
      const umpire = (globalThis.umpire = openPage());
      await umpire.call('ping');
      onPause(umpire, (pause) => (globalThis.pause = pause));
    });
    const untilPause = (pause) =>
      until(() => page.evaluate((wanted) => globalThis.pause === wanted, pause));
    // Headless Chromium hides no tab.
    const setHidden = (value) => page.evaluate(`
      Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'))`);

    await setHidden(true);
    await untilPause('away');
    await page.click('#account-button');
    await untilPause('dialog');
    await page.keyboard.press('Escape');
    await untilPause('away');
    await setHidden(false);
    await untilPause(null);

    relay.silence();
    await page.evaluate("void umpire.call('getSave', { slot: 'a' })");
    await untilPause('slow');
    relay.isDown = true;
    relay.cut();
    await untilPause('offline');
    relay.isDown = false;
    await untilPause(null);
  });
});

describe('a page of your own', () => {
  const example = (language) => blocks('reference/kit', language)[0];
  const cluster = useCluster((folder) => {
    mkdirSync(`${folder}/public`);
    writeFileSync(`${folder}/public/index.html`, example('html'));
    writeFileSync(`${folder}/public/main.js`, example('js'));
    return ['--web', `${folder}/public`];
  });
  const visit = useBrowser();

  it("the manual's example runs, and no link in the bar leads nowhere", { skip }, async (t) => {
    const page = await visit(t, cluster.url);
    const tab = await openTab(page);
    for (const each of [page, tab]) await untilText(each, '#stage button', 'Clicks: 0');
    await page.dblclick('#stage button');
    for (const each of [page, tab]) await untilText(each, '#stage button', 'Clicks: 1');
    for (const path of ['/', '/console/']) {
      await page.goto(cluster.url + path);
      const links = await page.$$eval('.bar a', (all) => all.map(({ href }) => href));
      assert.ok(links.length > 0);
      for (const link of links) assert.equal((await fetch(link)).status, 200, link);
    }
  });
});
