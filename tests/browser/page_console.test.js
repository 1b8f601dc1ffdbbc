// The operator's console in Chromium. Each action is done through the page, and then checked from
// the player's side.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { handlers } from '../../proto/js/umpire.js';
import { QUICK_PACK, SOURCE_DIR } from './support/cluster.js';
import { isRemote, useTarget } from './support/console_target.js';
import { Hosted } from './support/hosted.js';
import { HOSTILE_NAME, PHONE, skip, untilConnected, untilText, useBrowser } from
  './support/pages.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';
import { assertHas, request } from './support/wire.js';

// How long ago the purchase is that support has to find. In full it is 5,000.
const CHANGES = Number(process.env.CONSOLE_CHANGES ?? 150);

async function post({ url }, message, token) {
  const body = JSON.stringify({ ...message, token });
  return (await fetch(`${url}/api/event`, { method: 'POST', body })).json();
}

/** A gateway's report, in which `score` has had `requests`, all in the second latency bucket. */
function report(id, uptimeMs, requests, { pids = [], workersLost = 0 } = {}) {
  const workers = pids.map((pid) => ({ pid, host: 'here', state: 'serving' }));
  const counts = { requests, faults: 0, queued: 1, latency: { buckets: [0, requests, 0] } };
  const services = [{ name: 'score', workers, workersLost, ...counts }];
  return { gateway: { id, pid: id, uptimeMs }, latencyBoundsUs: [1000, 5000], services };
}

/** A verdict, the figures that earn it, and in how many of the last five readings if not three. */
const PRESSURES = [
  ['workers', { load: 0.7 }],
  [null, { load: 0.7 }, 2],
  [null, { load: 0.69, p99Ms: 50 }],
  ['workers', { load: 0.5, p99Ms: 100 }],
  [null, { load: 0.49, p99Ms: 100 }],
  ['workers', { load: 0.5, busy: 0.9, waitMs: 25 }],
  ['redis', { load: 0.49, busy: 0.9, waitMs: 25 }],
  [null, { busy: 0.89, waitMs: 25 }],
  [null, { busy: 0.9, waitMs: 24 }],
];

describe('console page', () => {
  const cluster = useTarget(() => ['--rate-limit', '0']);
  const browse = useBrowser();
  const visit = (t, url, options) => browse(t, url, { ignoreHTTPSErrors: true, ...options });
  const local = { skip: skip || isRemote };

  async function unlock(page, key) {
    await page.fill('#key', key ?? (await cluster.umpire('console-key')));
    await page.click('#unlock');
  }

  async function open(t, view, { url = cluster.url, ...options } = {}) {
    const page = await visit(t, `${url}/console/#${view}`, options);
    await unlock(page);
    await untilConnected(page);
    return page;
  }

  async function newPlayer(name) {
    const { uuid, token } = await post(cluster, request('guestLogin'));
    const call = (handler, payload) => post(cluster, request(handler, payload), token);
    await call('gameStart', { game: 'runner' });
    assertHas(await call('setName', { name }), { status: 'success' });
    assertHas(await call('pickUpItem', { itemId: 1 }), { status: 'success' });
    assertHas(await call('gameEnd', { score: 10 }), { score: 10 });
    const isRanked = async () => Boolean((await call('getLeaderboard', { board: 'runner' })).own);
    await until(isRanked);
    return { uuid, token, call, isRanked };
  }

  async function submit(page, opener, fields = {}) {
    await page.click(opener);
    for (const [name, value] of Object.entries(fields)) {
      await page[name === 'id' ? 'selectOption' : 'fill'](`#action [name="${name}"]`, value);
    }
    await page.press('#action [name=note]', 'Enter');
  }

  async function act(page, opener, fields) {
    await submit(page, opener, fields);
    await page.waitForSelector('#action', { state: 'detached' });
  }

  async function assertLogged(page, actions) {
    const done = page.locator('#actions tr:has(.badge.good) [data-heading=Action]');
    await until(async () => (await done.count()) >= actions.length);
    const said = (await done.allTextContents()).slice(0, actions.length).reverse();
    actions.forEach((words, i) => assert.match(said[i], words));
  }

  it('opens to the key alone, stays open over a reload, and locks', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/console/`, { expectedErrors: /status of 401/ });
    await unlock(page, (await post(cluster, request('guestLogin'))).token);
    await untilText(page, '#lock-problem', /key/);
    assert.equal(await page.isVisible('#desk'), false);

    await unlock(page);
    await untilConnected(page);
    const policy = (await page.reload()).headers()['content-security-policy'];
    assert.match(policy, /default-src 'self'/);
    await page.waitForSelector('#gateways');

    await page.click('.bar button');
    assert.equal(await page.textContent('#view'), '');
    await page.reload();
    await page.waitForSelector('#lock');
  });

  it('keeps its key when the gateway does not answer after a reload', { skip }, async (t) => {
    const page = await open(t, 'cluster', { expectedErrors: /ERR_FAILED/ });
    await page.route('**/api/console/status', (route) => route.abort());
    await page.reload();
    await untilText(page, '#lock-problem', /Trying again/);
    await page.unroute('**/api/console/status');
    await page.waitForSelector('#gateways');
  });

  it('charts traffic, and shows a killed worker beside its replacement', local, async (t) => {
    const page = await open(t, 'cluster');
    await untilText(page, '#gateways strong', `pid ${cluster.gatewayPid}`);
    const { token } = await post(cluster, request('guestLogin'));
    await until(async () => {
      await post(cluster, request('race', { names: 'a,b', rounds: 1 }), token);
      const figures = await page.locator('#charts-race strong').allTextContents();
      return Number(figures[0]) > 0 && Number(figures[1]) > 0;
    });

    const [{ pid }] = (await cluster.status()).services.find(({ name }) => name === 'race').workers;
    await page.waitForSelector(`[data-pid="${pid}"][data-state=serving]`);
    process.kill(pid, 'SIGKILL');
    await page.waitForSelector(`[data-pid="${pid}"][data-state=lost]`);
    await page.waitForSelector('[data-service=race] [data-state=serving]');
    assert.equal(await page.textContent('.trouble.bad'), '1 worker lost: race.');
    await untilText(page, '#changes tr:has(.bad)', new RegExp(`race.*pid ${pid}lost`));
    await untilText(page, '#redis .badge', 'up');
  });

  it('adds gateways up, and tells a crash from a drain', { skip }, async (t) => {
    const page = await visit(t, `${cluster.url}/console/`);
    const after = (looks) => page.evaluate(async (each) => {
      const meter = new (await import('/console/meter.js')).Meter();
      const roll = new (await import('/console/roll.js')).Roll();
      each.forEach((reports, i) => [meter.take(reports), roll.take(reports, 1000 * (i + 1))]);
      const states = roll.of('score').map(({ state }) => state);
      return { readings: meter.history.get('score'), states, changes: roll.changes.length };
    }, looks);

    const { readings } = await after([
      [report(1, 1000, 0), report(2, 1000, 500)],
      [report(1, 2000, 10), report(2, 3000, 600)],
      [report(1, 3000, 30), report(2, 3000, 600)], // The second report is the same one again.
      [report(1, 4000, 60), report(3, 500, 0)], // The second gateway has restarted.
    ]);
    assert.deepEqual(readings.map((reading) => reading?.rate), [undefined, 60, 70, 30]);
    assertHas(readings[1], { p99Ms: 5, queued: 2 });

    const looks = (count, workers) =>
      Array.from({ length: count }, (_, i) => [report(1, 1000 * i, 0, workers(i))]);
    const leaving = (workersLost) => (i) => (i === 0 ? { pids: [7] } : { workersLost });
    assertHas(await after(looks(2, leaving(0))), { states: ['stopped'] });
    assertHas(await after(looks(62, leaving(1))), { states: ['lost'] });
    assertHas(await after(looks(63, leaving(1))), { states: [] });
    const churn = await after(looks(121, (i) => ({ pids: [i] })));
    assert.deepEqual([churn.readings.length, churn.states.length, churn.changes], [120, 25, 50]);
  });

  it('says which service needs more workers, and which waits for Redis', { skip }, async (t) => {
    const page = await open(t, 'cluster');
    const judged = await page.evaluate(async (cases) => {
      const { bottleneckOf } = await import('/console/pressure.js');
      const calm = { load: 0, busy: 0, waitMs: 0, p99Ms: null };
      return cases.map(([figures, count = 3]) => bottleneckOf(
        Array.from({ length: 5 }, (_, i) => (i < count ? { ...calm, ...figures } : calm))));
    }, PRESSURES.map(([, ...rest]) => rest));
    assert.deepEqual(judged, PRESSURES.map(([verdict]) => verdict));

    let looks = 0;
    await page.route('**/api/console/status', async (route) => {
      const json = await (await route.fetch()).json();
      const named = (name) => json.gateways[0].services.find((each) => each.name === name);
      named('race').workers[0].load = 0.8;
      named('wallet').workers[0].busy = 1;
      Object.assign(named('wallet'), { jobs: ++looks * 1e4, waitedMs: looks * 1e6 });
      await route.fulfill({ json });
    });
    await untilText(page, '[data-advice=race]', /^race needs more workers.*umpire scale race=2,/);
    await untilText(page, '[data-advice=wallet]', /^wallet waits for Redis/);
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  });

  it('searches further, grants an item, and refunds without taking it', { skip }, async (t) => {
    const twins = await Promise.all(Array.from({ length: 21 }, () => newPlayer('Twin')));
    const page = await open(t, 'players');
    await page.fill('[name=query]', 'twin');
    await page.keyboard.press('Enter');
    await page.waitForSelector('text=Search further');
    assert.equal(await page.locator('#found a').count(), 20);
    await page.click('text=Search further');
    await until(async () => (await page.locator('#found a').count()) === 21);
    assert.equal(await page.locator('#found button').count(), 0);
    await page.click('#found a');
    await page.click('[value=ban]');
    await page.goBack();
    await page.waitForSelector('#action', { state: 'detached' });
    await until(async () => (await page.locator('#found a').count()) === 21);
    assert.equal(await page.inputValue('[name=query]'), 'twin');

    const [{ uuid, call }] = twins;
    await page.click(`#found a[href$="${uuid}"]`);
    await act(page, '[value=grant]', { id: 'coins', amount: '10' });
    await untilText(page, '#wallet dd', '10');
    await call('buyItem', { offerId: 'potion' });
    await page.click('[value=grant]');
    const choices = () => page.locator('#action [name=id] option').allTextContents();
    assert.deepEqual(await choices(), ['coins', 'gems']);
    await page.selectOption('#action [name=kind]', 'item');
    assert.deepEqual(await choices(), ['potion', 'crown']);
    await act(page, '#action [name=amount]', { id: 'potion', amount: '2' });
    await page.click('[value=refund]');
    await act(page, '#action [name=keepGoods]');
    assertHas(await call('getWallet'), { balances: { coins: 10, gems: 0 }, items: { potion: 3 } });
  });

  it('shows the latest of a long ledger, and the rest when asked', { skip }, async (t) => {
    const { uuid, call } = await newPlayer('Di');
    const page = await open(t, `players/${uuid}`);
    await act(page, '[value=grant]', { id: 'coins', amount: '300' });
    await untilText(page, '#wallet dd', '300');
    for (let i = 0; i < 30; i++) await call('buyItem', { offerId: 'potion' });
    await page.click('text=Refresh');
    await page.waitForSelector('text=Show all 31');
    assert.equal(await page.locator('#ledger [value=refund]').count(), 25);
    await page.click('text=Show all 31');
    assert.equal(await page.locator('#ledger [value=refund]').count(), 30);
  });

  it('keeps a selection in the live view until it is let go', { skip }, async (t) => {
    const page = await open(t, 'cluster');
    await page.evaluate("getSelection().selectAllChildren(document.querySelector('#gateways'))");
    await untilText(page, '#connection', 'Paused');
    assert.match(await page.evaluate('String(getSelection())'), /pid \d+/);
    await page.evaluate('getSelection().removeAllRanges()');
    await untilText(page, '#connection', 'Live');
  });

  it('answers a support mail that gives only a name', { skip }, async (t) => {
    const { uuid, call, isRanked } = await newPlayer('Zoë Marsh');
    const page = await open(t, 'players');
    await page.fill('[name=query]', 'zoe marsh');
    await page.keyboard.press('Enter');
    await page.click(`#found a[href$="${uuid}"]`);
    await act(page, '[value=grant]', { id: 'coins', amount: '9200' });
    await act(page, '[value=grant]', { id: 'gems', amount: '50' });
    assertHas(await call('buyItem', { offerId: 'crown' }), { status: 'success' });
    const play = [['buyItem', { offerId: 'potion' }], ['useItem', { itemId: 'potion' }],
      ...Array(8).fill(['gameStart', { game: 'runner' }])];
    for (let i = 0; i < CHANGES; i++) {
      assertHas(await call(...play[i % play.length]), { status: 'success' });
    }

    await page.click('text=Refresh');
    await page.fill('#ledger [name=filter]', 'crown');
    assert.equal(await page.locator('#ledger tbody tr').count(), 1);
    await act(page, '[value=refund]', { note: 'Bought by mistake' });
    const standing = async () => {
      const { balances, items } = await call('getWallet');
      return { balances, items, row: (await call('getLeaderboard', { board: 'runner' })).own };
    };
    const before = await standing();
    assert.deepEqual([before.balances, before.items], [{ coins: 9200 - CHANGES, gems: 50 }, {}]);

    await act(page, '[value=ban]');
    await until(async () => (await call('getWallet')).code === 'banned');
    await act(page, '[value=unban]');
    await until(isRanked);
    await until(async () => isDeepStrictEqual(await standing(), before));

    await page.click('[href="#mail"]');
    await act(page, '[value=mailAll]', { text: 'Sorry', 'goods.amount': '25' });
    const gift = await until(async () => (await call('getInbox')).letters[0]);
    const { balances } = await call('claimLetter', { id: gift.id });
    assert.equal(balances.coins, before.balances.coins + 25);

    await page.click('#tabs >> text=Log');
    await page.waitForSelector('#player', { state: 'detached' });
    await assertLogged(page, [/^Grant 9,200 coins to Zoë Marsh$/, /^Grant 50 gems to Zoë Marsh$/,
      /^Refund 3 gems and 200 coins to Zoë Marsh for buyItem of .*, and take back 1 crown$/,
      /^Ban Zoë Marsh$/, /^Lift the ban on Zoë Marsh$/,
      /^Mail everyone 25 coins with “Sorry”$/]);
  });

  it('hands over a reset code and an export, and erases, on a phone', { skip }, async (t) => {
    const account = { userId: 'fay12', password: 'a long password', name: 'Fay' };
    const { uuid } = await post(cluster, request('register', account));
    const page = await open(t, `players/${uuid}`, PHONE);
    await submit(page, '[value=resetCode]');
    const code = await untilText(page, '#reset-code', /^\w{4}-/);
    const reset = { userId: 'fay12', code, newPassword: 'another password' };
    assertHas(await post(cluster, request('resetPassword', reset)), { uuid });
    await page.click('#action >> text=Close');

    const [download] = await Promise.all([page.waitForEvent('download'),
      act(page, '[value=export]')]);
    assertHas(JSON.parse(readFileSync(await download.path())), { uuid });
    assert.equal(await page.evaluate('document.body.scrollWidth'), PHONE.viewport.width);
    await page.tap('#tabs >> text=Log');
    await page.waitForSelector('#player', { state: 'detached' });
    await assertLogged(page, [/^Issue a reset code for Fay$/, /^Export the data of Fay$/]);

    await page.goBack();
    await page.click('[value=erase]');
    await act(page, '#action [name=sure]');
    await page.waitForSelector('#search');
    const login = { userId: 'fay12', password: reset.newPassword };
    const signIn = () => post(cluster, request('login', login));
    await until(async () => (await signIn()).code === 'invalid_credentials');
    await page.tap('#tabs >> text=Log');
    await assertLogged(page, [/^Erase a player$/]);
  });

  it("names a game's own handlers in the journal", local, async (t) => {
    const worker = new Hosted();
    t.after(() => worker.stop());
    await worker.start(cluster, join(SOURCE_DIR, 'tests/browser/support/quest.js'), 1000);
    const { uuid, token } = await newPlayer('Cy');
    await post(cluster, { handlerId: 1007, clientVersion: '1.0.0' }, token);
    await untilText(await open(t, `players/${uuid}`), '#journal summary', 'mint');
  });

  it('finds a player with a hostile name, and does each action to them', { skip }, async (t) => {
    const { uuid, call, isRanked } = await newPlayer(HOSTILE_NAME);
    const page = await open(t, 'players');
    await page.fill('[name=query]', 'onerror');
    await page.keyboard.press('Enter');
    await untilText(page, '#found a', HOSTILE_NAME);
    await page.click('#found a');
    await untilText(page, '#player h2', HOSTILE_NAME);
    assert.equal(await page.textContent('#player code'), uuid);

    await submit(page, '[value=grant]', { id: 'coins', amount: '-5' });
    await untilText(page, '#action .problem', /./);
    assert.equal(await page.textContent('#action h2'), `Grant to ${HOSTILE_NAME}`);
    await act(page, '#action [name=amount]', { amount: '50', note: HOSTILE_NAME });
    await untilText(page, '#wallet dd', '50');
    await untilText(page, '#actions td[data-heading=Note]', HOSTILE_NAME);
    assert.equal(await page.locator('main img').count(), 0);

    assert.equal((await call('buyItem', { offerId: 'potion' })).balances.coins, 40);
    assertHas(await call('buyItem', { offerId: 'crown' }), { code: 'insufficient_funds' });
    await page.click('text=Refresh');
    await untilText(page, '#refusals tr:has-text("buyItem") .badge', 'insufficient_funds');
    await act(page, '#ledger tr:has-text("buyItem") [value=refund]');
    await untilText(page, '#ledger .badge.info', 'refunded');
    const { balances, items } = await call('getWallet');
    assert.deepEqual([balances.coins, items.potion ?? 0], [50, 0]);

    await act(page, '[value=removeScore] >> nth=0');
    await untilText(page, '#scores .empty', 'Not on any board.');
    assert.equal(await isRanked(), false);
    await act(page, '[value=resetName]');
    await untilText(page, '#player h2', /^Player-/);

    await act(page, '[value=ban]');
    await untilText(page, '#player .badge', 'banned');
    await until(async () => (await call('getWallet')).code === 'banned');
    await act(page, '[value=unban]');
    await until(async () => (await call('getWallet')).status === 'success');
    await page.click('#tabs >> text=Log');
    await page.waitForSelector('#player', { state: 'detached' });
    await assertLogged(page, [/^Grant 50 coins to Player-/, /^Refund 10 coins to Player-/,
      /^Remove Player-\w+ from runner/, /^Reset the name of Player-/, /^Ban /, /^Lift the ban /]);
  });

  it('rolls content back and switches a handler off and on, on a phone', { skip }, async (t) => {
    const packId = async () => (await cluster.status()).content.id;
    const first = await packId();
    const pack = join(cluster.folder, 'pack');
    cpSync(QUICK_PACK, pack, { recursive: true });
    writeFileSync(join(pack, 'maps/added.txt'), '..\n..\n');
    const page = await open(t, 'content', PHONE);
    await untilText(page, '#packs tr:has(.badge) code', first);
    await cluster.push(pack);
    await untilText(page, '#packs tr:has(.badge) .lines', /added added$/);
    assert.notEqual(await packId(), first);
    await act(page, '[value=rollback]');
    await untilText(page, '#packs tr:has(.badge) code', first);
    await until(async () => (await packId()) === first);

    const { token } = await post(cluster, request('guestLogin'));
    const shop = () => post(cluster, request('getShop'), token);
    const row = `[data-handler="${handlers.getShop}"]`;
    await page.tap('#tabs >> text=Maintenance');
    await act(page, `${row} [aria-checked=true]`, { message: HOSTILE_NAME });
    await untilText(page, `${row} .told`, HOSTILE_NAME);
    await until(async () => (await shop()).message === HOSTILE_NAME);
    await act(page, `${row} [aria-checked=false]`);
    await until(async () => (await shop()).status === 'success');

    await page.tap('#tabs >> text=Log');
    await assertLogged(page, [new RegExp(`^Roll the content back to the pack ${first}$`),
      /^Switch off getShop, and tell players “<img/, /^Switch on getShop$/]);
    assert.equal(await page.evaluate('document.body.scrollWidth'), PHONE.viewport.width);
  });

  it("finds a room from a player's page, and ends it with a refund", { skip }, async (t) => {
    const { uuid, token, call } = await newPlayer('Cy');
    const page = await open(t, `players/${uuid}`, PHONE);
    await act(page, '[value=grant]', { id: 'gems', amount: '5' });
    const payload = { game: 'duel', stake: { currencies: { gems: 5 } } };
    const { roomId } = await post(cluster, { ...request('ping', payload), handlerId: 301 }, token);
    assert.ok(!(await call('getWallet')).balances.gems);

    await page.click('#player >> text=Refresh');
    await page.click(`#rooms >> text=${roomId}`);
    await untilText(page, '#room .stats', /waiting.*5 gems/s);
    assert.equal(await page.evaluate('document.body.scrollWidth'), PHONE.viewport.width);
    await page.fill('[name=roomId]', `${cluster.url}/duel/#${roomId}`);
    await page.keyboard.press('Enter');
    assert.equal(new URL(page.url()).hash, `#rooms/${roomId}`);
    await act(page, '[value=endRoom]');
    await untilText(page, '#room .stats', /ended/);
    await until(async () => (await call('getWallet')).balances.gems === 5);

    await page.goBack();
    await untilText(page, '#ledger tr:has(.badge.warn)', /-5.*gems.*No refund: .* transfer/);
    assert.equal(await page.locator('[value=refund]').count(), 0);
  });

  it('shows a lost connection, and grants once though the reply was lost', local, async (t) => {
    const { uuid, call } = await newPlayer('Bo');
    const relay = await openRelay(t, cluster);
    const page = await open(t, `players/${uuid}`, { url: relay.url, expectedErrors: /net::ERR_/ });
    await page.route('**/grant', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await submit(page, '[value=grant]', { id: 'gems', amount: '3' });
    await untilText(page, '#action .problem', /may have happened/);
    assert.equal((await call('getWallet')).balances.gems, 3);

    relay.isDown = true;
    relay.cut();
    await untilText(page, '#connection', 'Reconnecting…');
    relay.isDown = false;
    await untilConnected(page);

    await page.click('#action .primary');
    await untilText(page, '#actions .badge', 'done');
    assert.equal(await page.locator('#actions tbody tr').count(), 1);
    assert.equal((await call('getWallet')).balances.gems, 3);
  });

  it("leads from a day's board to a player, and removes that row alone", { skip }, async (t) => {
    const pack = join(cluster.folder, 'daily');
    cpSync(QUICK_PACK, pack, { recursive: true });
    writeFileSync(join(pack, 'boards.json'), '{"runner": {"periods": ["daily", "weekly"]}}');
    await cluster.push(pack);
    const page = await open(t, 'boards');
    let player;
    await until(async () => {
      player = await newPlayer('Daisy');
      return (await player.call('getLeaderboard', { board: 'runner', period: 'daily' })).own;
    });
    await page.selectOption('#boards [name=board]', 'runner');
    await page.selectOption('#boards [name=period]', 'daily');
    await untilText(page, '#boards .muted', /ranked, from/);
    await page.click(`#boards a[href$="${player.uuid}"]`);
    await act(page, '#scores tr:has-text("daily/") [value=removeScore]');
    await until(async () => (await page.locator('#scores tbody tr').count()) === 2);
    assert.equal(await player.isRanked(), true);
    await assertLogged(page, [/^Remove .* from runner\/daily/]);
  });
});
