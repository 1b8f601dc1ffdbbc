// Mail, promotion codes and prizes on real processes. PLAYERS=1000000 is the long run.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { SOURCE_DIR, UMPIRE, env, run, useCluster } from './support/cluster.js';
import { writeFiles } from './support/export.js';
import { HOSTILE_NAME, skip, untilConnected, untilText, useBrowser } from './support/pages.js';
import { until } from './support/wait.js';
import { assertHas, http, post, postJson } from './support/wire.js';

const PLAYERS = Number(process.env.PLAYERS ?? 2000);
const [GET_INBOX, CLAIM, REDEEM, SCORE] = [343, 344, 346, 1000];
const DAY_S = 24 * 60 * 60;
const FAKETIME = readdirSync('/usr/lib')
  .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`).find(existsSync);

const coins = (count) => ({ currencies: { coins: count } });
const FILES = {
  'pack/boards.json': '{"laps": {"periods": ["daily", "weekly"]}}',
  'pack/wallet/currency.json': '[{"id": "coins"}]',
  'pack/wallet/item.json': '[{"id": "potion"}]',
  'pack/social.json': JSON.stringify({
    prizes: [{
      board: 'laps', period: 'weekly',
      ranks: [{ to: 1, goods: coins(100) }, { to: 10, goods: coins(5) }],
    }],
  }),
  'laps.mjs': `
    import { serve } from ${JSON.stringify(join(SOURCE_DIR, 'proto/js-worker/worker.js'))};
    export default serve('laps', {
      score: { id: ${SCORE}, run(call) { call.submitScore('laps', call.payload.score); } },
    });`,
};

function useGame(prepare = () => []) {
  const cluster = useCluster((folder) => {
    writeFiles(folder, FILES);
    return ['--content', join(folder, 'pack'), '--worker', join(folder, 'laps.mjs'),
      '--rate-limit', '0', ...prepare(folder)];
  });
  const umpire = async (...words) =>
    (await run(UMPIRE, ...words, '--data', join(cluster.folder, 'data'))).trim();
  const socket = () => new URL(cluster.redisUrl).pathname;
  const redis = async (...words) => (await run('redis-cli', '-s', socket(), ...words)).trim();
  let key;
  async function operate(name, body = {}) {
    const authorization = `Bearer ${(key ??= await umpire('console-key'))}`;
    const sent = { requestId: randomUUID(), ...body };
    return (await postJson(cluster, `/api/console/${name}`, sent, { authorization })).json;
  }
  async function newPlayer(score) {
    const { uuid, token } = await post(cluster, { handlerId: 60, clientVersion: '1.0.0' });
    const call = (handlerId, payload = {}) =>
      post(cluster, { handlerId, clientVersion: '1.0.0', payload, requestId: randomUUID() }, token);
    if (score) assertHas(await call(SCORE, { score }), { status: 'success' });
    return { uuid, call };
  }
  return { cluster, umpire, socket, redis, operate, newPlayer };
}

describe('a live game', () => {
  const { cluster, umpire, socket, redis, operate, newPlayer } =
    useGame((folder) => ['--web', join(folder, 'pack')]);
  const visit = useBrowser();

  it('serves no codes from a pack that lies among the pages', async () => {
    assert.equal((await http(cluster, '/boards.json')).status, 200);
    for (const path of ['/social.json', '/%73ocial.json', '/Social.JSON.gz']) {
      assert.equal((await http(cluster, path)).status, 403);
    }
  });

  it('stores nothing for a guess', async () => {
    const guest = await newPlayer();
    assertHas(await guest.call(REDEEM, { code: 'guess' }), { code: 'code_not_found' });
    assert.equal(await redis('KEYS', `*${guest.uuid}*`), '');
  });

  it('is run from the console, whose log says what was done', { skip }, async (t) => {
    const ann = await newPlayer(1);
    const page = await visit(t, `${cluster.url}/console/#mail`);
    await page.fill('#key', await umpire('console-key'));
    await page.click('#unlock');
    await untilConnected(page);
    async function act(place, opener, fields) {
      await page.goto(`${cluster.url}/console/#${place}`);
      await page.locator(`[value=${opener}]`).first().click();
      for (const [name, text] of Object.entries(fields)) await page.fill(`[name="${name}"]`, text);
      await page.click('#action .ends :last-child');
      await page.waitForSelector('#action', { state: 'detached' });
    }
    await act('mail', 'mailAll', { text: HOSTILE_NAME, 'goods.amount': '20' });
    await untilText(page, '#mail [data-heading=Text]', HOSTILE_NAME);
    await act(`players/${ann.uuid}`, 'mailPlayer', { text: 'Sorry', 'goods.amount': '3' });
    await act('promotions', 'openCode',
      { code: 'Spring', 'goods.amount': '7', limit: '5', endsAt: '2099-01-01T00:00' });
    await act('prizes', 'setPrizes', { to: '3', 'goods0.amount': '9' });
    await untilText(page, '#prizes tbody tr:first-child [data-heading=Prizes]',
      /ranks 1 to 3: 9 coins/);

    assertHas(await ann.call(REDEEM, { code: 's p r i n g' }), { redeemed: 'SPRING' });
    const letters = await until(async () => {
      const reply = await ann.call(GET_INBOX);
      return reply.letters.length === 3 && reply.letters;
    });
    let last;
    for (const { id } of letters) last = await ann.call(CLAIM, { id });
    assertHas(last, { balances: { coins: 30 } });
    await act('mail', 'withdrawMail', {});
    await act('promotions', 'endCode', {});
    await act('prizes', 'removePrizes', {});

    await until(async () => (await operate('actions')).actions.length === 7);
    await page.click('[href="#log"]');
    await untilText(page, '[data-action=mailAll]', `Mail everyone 20 coins with “${HOSTILE_NAME}”`);
    await untilText(page, '[data-action=mailPlayer]', /^Mail Guest-\w+ 3 coins with “Sorry”/);
    await untilText(page, '[data-action=openCode]', /Spring, which gives 7 coins to 5 players/);
    await untilText(page, '[data-action=setPrizes]', /daily prizes of laps to ranks 1 to 3/);
    assert.equal(await page.locator('main img').count(), 0);
    await umpire('audit');
  });

  it("words a refusal by the form's labels, and reads an open view again", { skip }, async (t) => {
    const expectedErrors = /status of 400/;
    const page = await visit(t, `${cluster.url}/console/#promotions`, { expectedErrors });
    await page.fill('#key', await umpire('console-key'));
    await page.click('#unlock');
    await page.click('[value=openCode]');
    const fields = { code: 'Late', limit: '5', endsAt: '2020-01-01T00:00' };
    for (const [name, text] of Object.entries(fields)) await page.fill(`[name=${name}]`, text);
    await page.keyboard.press('Enter');
    await page.waitForSelector('[name="goods.amount"]:focus:invalid');
    await page.keyboard.type('7\n');
    await untilText(page, '#action .problem', '“The end, in your time zone” has passed');
    await page.keyboard.press('Escape');

    const terms = { code: 'Late', goods: coins(7), limit: 5, endsAt: Date.parse('2099-01-01') };
    assertHas(await operate('openCode', terms), { status: 'success' });
    await page.click('[href="#promotions"]');
    await page.waitForSelector('#promotions >> text=LATE');
  });

  it('takes a mail to all from a server, once', async () => {
    const headers = { authorization: `Bearer ${await umpire('server-key')}` };
    const order = { handler: 'mailAll', requestId: 'news-1', payload: { text: 'News' } };
    const send = async () => (await postJson(cluster, '/api/server/call', order, headers)).json;
    const first = await send();
    assert.deepEqual(await send(), first);
    assert.equal((await operate('listMail')).mails.length, 1);
    assertHas(await operate('withdrawMail', { id: first.id }), { status: 'success' });
  });

  it('mails all with the same commands, however many players there are', async (t) => {
    const model = await redis('KEYS', `*}:p:${(await newPlayer(1)).uuid}`);
    const COPY = `local record = redis.call('GET', KEYS[1])
      for i = ARGV[1], ARGV[2] do
        local key = string.format('um:{%02d}:p:%08x-0000-4000-8000-000000000000', i % 64, i)
        redis.call('SET', key, record)
      end`;
    async function mailAll() {
      const started = performance.now();
      const { id } = await operate('mailAll', { goods: coins(1) });
      const ms = performance.now() - started;
      assertHas(await operate('withdrawMail', { id }), { status: 'success' });
      return ms;
    }
    // Those that name a record or walk the keys. Sweeps and heartbeats go on meanwhile.
    async function commandsOfMail() {
      const monitor = spawn('redis-cli', ['-s', socket(), 'MONITOR']);
      t.after(() => monitor.kill());
      let seen = '';
      monitor.stdout.on('data', (text) => (seen += text));
      await until(() => seen);
      await mailAll();
      await redis('ECHO', 'over');
      await until(() => seen.includes('"over"'));
      monitor.kill();
      return seen.split('\n').filter((line) => /:p:|"(SCAN|KEYS)"/.test(line))
        .map((line) => [/"(\w+)"/.exec(line)[1], ...(line.match(/[^:]+(?=:p:)/g) ?? [])].join(' '));
    }
    async function measure(from, to) {
      for (let at = from; at < to; at += 10_000) {
        await redis('EVAL', COPY, '1', model, String(at), String(Math.min(at + 10_000, to) - 1));
      }
      const times = [];
      while (times.length < (process.env.PLAYERS ? 101 : 1)) times.push(await mailAll());
      const median = times.sort((a, b) => a - b)[times.length >> 1];
      const commands = await commandsOfMail();
      if (process.env.PLAYERS) console.log(`${to} players: ${median.toFixed(2)} ms; ${commands}`);
      return commands;
    }
    const few = await measure(0, 100);
    assert.ok(few.includes('MSET shared book'), String(few));
    assert.ok(few.every((each) => /^\w+( shared| book)+$/.test(each)), String(few));
    assert.deepEqual(await measure(100, PLAYERS), few);
    assert.ok(Number(await redis('DBSIZE')) >= PLAYERS);
  });
});

describe('prizes', { skip: !FAKETIME && 'needs libfaketime' }, () => {
  let clock;
  // From noon on a Wednesday, so that no week ends unasked.
  let aheadS = 7 * DAY_S - ((Math.floor(Date.now() / 1000) + DAY_S / 2) % (7 * DAY_S));
  function advance(seconds) {
    writeFileSync(`${clock}.new`, `+${(aheadS += seconds)}`);
    renameSync(`${clock}.new`, clock);
  }
  const { cluster, umpire, redis, operate, newPlayer } = useGame((folder) => {
    clock = join(folder, 'clock');
    advance(0);
    // With libc's allocator first, Redis's does not deadlock with faketime.
    Object.assign(env, {
      LD_PRELOAD: `${FAKETIME} libc.so.6`,
      ASAN_OPTIONS: `${env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`,
      FAKETIME_TIMESTAMP_FILE: clock,
      FAKETIME_NO_CACHE: '1',
      DONT_FAKE_MONOTONIC: '1',
    });
    return ['--gateways', '2'];
  });
  const players = [];
  before(async () => {
    for (let score = 12; score > 0; score--) players.push(await newPlayer(score));
  });
  after(() => delete env.LD_PRELOAD);

  it('are paid once for weeks that end in an outage, through a kill', async () => {
    const weekly = async () =>
      (await operate('listPrizes')).prizes?.find(({ period }) => period === 'weekly');
    const bucketOf = async (pattern) => (await redis('KEYS', pattern)).slice(0, 8);
    assertHas(await operate('ban', { uuid: players[0].uuid }), { status: 'success' });
    const { date } = await until(async () => (await weekly()).date && weekly());
    const own = await bucketOf('um:{*}:timers');
    const slow = await Promise.all(players.slice(1, 6).map(({ uuid }) => bucketOf(`*}:p:${uuid}`)));
    const holds = slow.filter((bucket) => bucket !== own).map((bucket) => `${bucket}hold`);

    await cluster.restart(() => advance(14 * DAY_S));
    // These winners' letters cannot be delivered until after the kill.
    await redis('MSET', ...holds.flatMap((key) => [key, 'pause']));
    let nextMs = 0;
    const hurry = (condition) => until(() => {
      if (Date.now() > nextMs) {
        advance(61);
        nextMs = Date.now() + 1000;
      }
      return condition();
    });
    await hurry(async () => (await weekly())?.paid);
    const { gateway, services } = await cluster.status();
    const { workers } = services.find(({ name }) => name === 'social');
    const waiting = async () => JSON.parse(await umpire('messages', '--json')).messages.waiting;
    assert.ok((await waiting()) > 0);
    for (const { pid } of [gateway, ...workers]) process.kill(pid, 'SIGKILL');
    await redis('DEL', ...holds);
    cluster.gatewayPid = await until(async () => {
      const pid = (await cluster.status().catch(() => null))?.gateway.pid;
      return pid !== gateway.pid && pid;
    });
    await hurry(async () => (await weekly())?.paid.length === 2 && (await waiting()) === 0);

    assert.deepEqual((await weekly()).paid.map(({ winners }) => winners), [0, 10]);
    for (const [rank, { uuid }] of players.entries()) {
      const { documents } = await operate('player', { uuid });
      const letters = documents['um:inbox']?.value.letters ?? [];
      const prize = [coins(rank === 1 ? 100 : 5), { board: 'laps', period: 'weekly', date, rank }];
      assert.deepEqual(letters.map(({ goods, data }) => [goods, data]),
        rank >= 1 && rank <= 10 ? [prize] : []);
    }
    await umpire('audit');
  });
});
