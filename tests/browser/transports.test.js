// What each way into the public port promises: /ws, /api/event, acks, cookies, CORS and files.
import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { useCluster } from './support/cluster.js';
import { playRunner } from './support/play.js';
import { openStock, stockClients } from './support/stock.js';
import { until } from './support/wait.js';
import { POLLING, assertHas, http, openPolling, openWs } from './support/wire.js';
import { post, postJson, request } from './support/wire.js';

const ALLOWED = 'https://game.example';
const SECRET = 'not for the public';
const LARGE = '0123456789abcdef'.repeat(200_000);

function writeSite(folder) {
  mkdirSync(`${folder}/web/sub`, { recursive: true });
  mkdirSync(`${folder}/web/my art`);
  const files = {
    'secret.txt': SECRET,
    'web/index.html': '<h1>home</h1>',
    'web/sub/index.html': '<h1>sub</h1>',
    'web/stage.json': '{"data":[]}',
    'web/game.js': 'export {};',
    'web/지도 1.txt': 'map',
    'web/my art/press+start.txt': 'plus',
    'web/large.txt': LARGE,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(`${folder}/${name}`, text);
  symlinkSync('../secret.txt', `${folder}/web/link.txt`);
  return ['--web', `${folder}/web`, '--allow-origin', ALLOWED];
}

describe('transports', { concurrency: true }, () => {
  const cluster = useCluster(writeSite);

  for (const [format, binary] of [['JSON', false], ['msgpack', true]]) {
    it(`ws plays a game in ${format}`, async (t) => {
      const player = openWs(t, cluster, { binary });
      const first = await player.inbox.take();
      assert.equal(first.event, 'connection');
      assert.equal(typeof first.data.highScore, 'number');
      await playRunner(player, first.data.uuid);
      assertHas(await player.call('ping'), { status: 'success', isBinary: binary });
    });
  }

  it('a plus in the name of a file is a plus', async () => {
    for (const path of ['/my%20art/press+start.txt', '/my%20art/press%2Bstart.txt']) {
      assertHas(await http(cluster, path), { status: 200, text: 'plus' });
    }
  });

  it('ws refuses an unreadable frame and goes on', async (t) => {
    const player = openWs(t, cluster);
    await player.inbox.push('connection');
    for (const frame of ['{"handlerId":', '[]', Buffer.from([0xdd, 0xff, 0xff, 0xff, 0xff])]) {
      player.socket.send(frame);
      assertHas(await player.inbox.take((reply) => reply.status), { code: 'bad_request' });
    }
    assertHas(await player.call('ping'), { status: 'success' });
  });

  it('ws joins the pieces of a long message', async (t) => {
    const player = openWs(t, cluster);
    await player.inbox.push('connection');
    assertHas(await player.call('ping', { text: '가'.repeat(30_000) }), { status: 'success' });
  });

  it('ws closes with 1009 on a message over the limit', async (t) => {
    const player = openWs(t, cluster);
    await player.inbox.push('connection');
    player.socket.send('x'.repeat(1_000_001));
    assert.equal(await player.inbox.push('close'), 1009);
  });

  it('a response says so when its connection is to close', async () => {
    const { headers } = await http(cluster, '/healthz', { headers: { connection: 'close' } });
    assert.equal(headers.connection, 'close');
  });

  it('one token is one player on every transport and a retry changes nothing', async (t) => {
    const { uuid, token } = await post(cluster, request('guestLogin'));
    await post(cluster, request('gameStart', { game: 'defense' }), token);
    const purchase = request('purchaseTower', { type: 1, x: 0, y: 0 });
    assertHas(await post(cluster, purchase, token), { gold: 900 });

    const plain = openWs(t, cluster, { token });
    assertHas(await plain.inbox.push('connection'), { uuid });
    assertHas(await plain.send(purchase), { status: 'success', gold: 900 });
    const stock = openStock(t, cluster, { auth: { token } });
    assertHas(await stock.inbox.push('connection'), { uuid });
    assertHas((await stock.call('getState')).run, { gold: 900 });
  });

  it('api event needs a token and a readable body', async () => {
    assertHas(await post(cluster, request('getState')), { code: 'unauthorized' });
    const { status, text } = await http(cluster, '/api/event', { body: '{"handlerId":' });
    assert.equal(status, 400);
    assertHas(JSON.parse(text), { status: 'fail', code: 'bad_request' });
  });

  for (const [version, io] of Object.entries(stockClients)) {
    it(`a reply to ${version} goes into the ack and not into response`, async (t) => {
      const player = openStock(t, cluster, {}, io);
      await player.inbox.push('connection');
      const message = request('getState');
      player.socket.emit('event', message, (data) => player.inbox.put({ event: 'ack', data }));
      assertHas(await player.inbox.push('ack'), { requestId: message.requestId, run: null });
      await player.call('getState');
      assert.deepEqual(player.inbox.messages.filter(({ event }) => event === 'response'), []);
    });
  }

  it('a cookie that scripts cannot read keeps the guest', async (t) => {
    async function visit(headers) {
      const session = await openPolling(cluster, headers);
      await http(cluster, session.path, { body: '40', headers });
      const poll = async () => (await http(cluster, session.path, { headers })).text;
      const [, uuid] = await until(async () => /"uuid":"([^"]+)"/.exec(await poll()));
      return { uuid, setCookie: session.headers['set-cookie']?.[0] };
    }
    const first = await visit({});
    assert.match(first.setCookie, /; HttpOnly/i);
    assert.match(first.setCookie, /; SameSite=(Lax|Strict)/i);
    const cookie = `theme=dark; ${first.setCookie.split(';')[0]}`;
    assert.equal((await visit({ cookie })).uuid, first.uuid);
    assertHas(await openWs(t, cluster, { headers: { cookie } }).inbox.push('connection'),
      { uuid: first.uuid });
    assert.notEqual((await visit({ cookie: `${cookie.slice(0, -4)}AAAA` })).uuid, first.uuid);
    assert.notEqual((await visit({})).uuid, first.uuid);
  });

  it('an allowed origin passes its preflight and may read replies', async (t) => {
    const headers = { origin: ALLOWED };
    const preflight = await http(cluster, '/api/event', {
      method: 'OPTIONS',
      headers: {
        ...headers,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'authorization,content-type',
      },
    });
    assert.equal(preflight.status, 204);
    assert.match(preflight.headers['access-control-allow-headers'], /authorization/i);
    const ping = await postJson(cluster, '/api/event', request('ping'), headers);
    for (const response of [preflight, ping, await http(cluster, POLLING, { headers })]) {
      assert.equal(response.headers['access-control-allow-origin'], ALLOWED);
      assert.match(response.headers.vary, /origin/i);
    }
    await openWs(t, cluster, { headers }).inbox.push('connection');
  });

  it('the health checks answer', async () => {
    assert.equal((await http(cluster, '/healthz')).status, 200);
    assert.equal((await http(cluster, '/readyz')).status, 200);
  });

  it('static files come whole and with their types', async () => {
    for (const [path, type, text] of [
      ['/', /^text\/html/, '<h1>home</h1>'],
      ['/sub/', /^text\/html/, '<h1>sub</h1>'],
      ['/stage.json?v=2', /^application\/json/, '{"data":[]}'],
      ['/game.js', /javascript/, 'export {};'],
      [encodeURI('/지도 1.txt'), /^text\/plain/, 'map'],
      ['/large.txt', /^text\/plain/, LARGE],
    ]) {
      const response = await http(cluster, path);
      assert.equal(response.status, 200, path);
      assert.match(response.headers['content-type'], type);
      assert.ok(response.text === text, `${path} has other contents`);
    }
    assert.equal((await http(cluster, '/missing.js')).status, 404);
  });

  it("a folder's address gains its slash and keeps its query", async () => {
    for (const query of ['', '?room=a%26b%3Dc%20%EA%B0%80&solo']) {
      const { status, headers } = await http(cluster, `/sub${query}`);
      assert.deepEqual([status, headers.location], [301, `./sub/${query}`]);
    }
  });

  for (const path of [
    '/../secret.txt',
    '/sub/../../secret.txt',
    '/%2e%2e/secret.txt',
    '/sub/..%2f..%2fsecret.txt',
    '/%252e%252e/secret.txt',
    '/link.txt',
  ]) {
    it(`the static path ${path} does not leave the folder`, async () => {
      const { status, text } = await http(cluster, path);
      assert.ok([400, 403, 404].includes(status), `HTTP ${status}`);
      assert.ok(!text.includes(SECRET));
    });
  }
});
