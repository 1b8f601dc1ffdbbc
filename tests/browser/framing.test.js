// The edges of HTTP/1.1, where libwebsockets left to itself would hang, spin or leak.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useCluster } from './support/cluster.js';
import { gatewayEnd, untilDropped } from './support/kernel.js';
import { dial, head, postHead } from './support/tcp.js';
import { until } from './support/wait.js';
import { http, post, request } from './support/wire.js';

const PING = JSON.stringify(request('ping'));
const HEALTH = head('GET /healthz');
const posting = (body, ...headers) => postHead(body.length, ...headers) + body;

// As Java's HttpClient and `curl --http2` send it.
const HTTP2_OFFER = [
  'Connection: Upgrade, HTTP2-Settings',
  'Upgrade: h2c',
  'HTTP2-Settings: AAEAAEAA',
];
const WEBSOCKET = [
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==',
];

describe('HTTP framing', () => {
  // No timeout comes within a test, so none can clean up on the gateway's behalf.
  const cluster = useCluster([
    ...['--stall-seconds', '300', '--keep-alive-seconds', '300'],
    ...['--rate-limit', '0'],
  ]);

  async function converse(t) {
    const peer = await dial(t, cluster);
    let heard = '';
    peer.socket.on('data', (data) => (heard += data));
    const statuses = () => (heard.match(/(?<=HTTP\/1\.1 )\d+/g) ?? []).map(Number);
    return { ...peer, statuses, heard: () => heard };
  }

  async function assertDropped({ port }) {
    await untilDropped(cluster, port);
    assert.equal((await http(cluster, '/healthz')).status, 200);
  }

  it('one connection serves each kind of request in turn', async (t) => {
    const peer = await converse(t);
    const steps = [
      [posting(PING, ...HTTP2_OFFER), 200],
      [head('GET /healthz', ...HTTP2_OFFER), 200],
      [head('HEAD /'), 200],
      [postHead(0), 400],
      [postHead(PING.length, 'Expect: 100-continue'), 100],
      [PING, 200],
      [`${head('PUT /api/event', 'Content-Length: 2')}{}`, 405],
      [head('GET /ws', ...WEBSOCKET), 101],
    ];
    for (const [i, [text]] of steps.entries()) {
      await peer.write(text);
      await until(() => peer.statuses().length > i);
    }
    assert.deepEqual(peer.statuses(), steps.map(([, status]) => status));
    assert.equal(peer.heard().match(/"serverTime"/g).length, 2);
    assert.doesNotMatch(peer.heard(), /<html/, 'HEAD was given a body');
  });

  const refused = {
    'a chunked body': [`${head('POST /api/event', 'Transfer-Encoding: chunked')}0\r\n\r\n`, 411],
    'a negative length': [postHead(-1), 400],
    'a length of 31 digits': [head('GET /healthz', `Content-Length: ${'0'.repeat(30)}1`), 400],
    'a second length': [posting(PING, 'Content-Length: 2'), 400],
    'a tunnel': [head('CONNECT 127.0.0.1:1'), 405],
    'an unknown upgrade': [head('GET /healthz', 'Upgrade: other'), 403],
  };
  for (const [what, [text, status]] of Object.entries(refused)) {
    it(`${what} gets ${status}, and ends a connection that was kept alive`, async (t) => {
      const peer = await converse(t);
      await peer.write(HEALTH);
      await peer.answer;
      await peer.write(text);
      await until(() => peer.socket.closed);
      assert.deepEqual(peer.statuses(), [200, status]);
    });
  }

  const byWorker = JSON.stringify(request('getLeaderboard', { board: 'runner' }));
  for (const [who, body] of Object.entries({ gateway: PING, worker: byWorker })) {
    for (const [what, rest] of Object.entries({ 'a newline': '\n', 'a POST': posting(PING) })) {
      it(`a POST to the ${who} with ${what} behind it is answered alone`, async (t) => {
        const peer = await converse(t);
        await peer.write(posting(body) + rest);
        await until(() => peer.socket.closed);
        assert.deepEqual(peer.statuses(), [200]);
        assert.match(peer.heard(), /"status":"success"/);
      });
    }
  }

  it('a POST behind a GET is left unanswered, and not misread', async (t) => {
    const peer = await converse(t);
    await peer.write(HEALTH + posting(PING));
    await until(() => peer.socket.closed);
    // libwebsockets 4.3 does not answer the GET either.
    assert.match(peer.statuses().join(), /^(200)?$/);
  });

  it('no two requests sent together outlive their client', async (t) => {
    const requests = [
      ...[HEALTH, head('HEAD /'), head('GET /umpire/umpire.js'), head('GET /ws', ...WEBSOCKET)],
      ...[posting(PING), posting(byWorker), posting(PING, ...HTTP2_OFFER), postHead(0), '\r\n'],
      ...[head('POST /api/event'), `${head('GET /healthz', 'Content-Length: 1')}x`],
      ...Object.values(refused).map(([text]) => text),
    ];
    for (const first of requests) {
      await Promise.all(requests.map(async (second) => {
        const peer = await dial(t, cluster);
        await peer.write(HEALTH);
        await peer.answer;
        await peer.write(first + second);
        await until(() => !gatewayEnd(cluster, peer.port)?.unreadBytes);
        peer.socket.destroy();
        await assertDropped(peer);
      }));
    }
  });

  it('a held POST with stray bytes ends when its client hangs up', async (t) => {
    const { token } = await post(cluster, request('guestLogin'));
    const { services } = await cluster.status();
    const [{ pid }] = services.find(({ name }) => name === 'race').workers;
    process.kill(pid, 'SIGSTOP');
    t.after(() => process.kill(pid, 'SIGCONT'));
    const peer = await dial(t, cluster);
    const race = JSON.stringify({ ...request('race', { names: 'a', rounds: 1 }), token });
    await peer.write(`${posting(race)}stray`);
    await until(() => gatewayEnd(cluster, peer.port)?.unreadBytes === 0);
    peer.socket.destroy();
    await assertDropped(peer);
  });

  it('a client that goes on asking and never reads is cut off', async (t) => {
    const peer = await dial(t, cluster);
    peer.socket.pause();
    let asked = 0;
    await until(() => gatewayEnd(cluster, peer.port));
    for (; !peer.socket.destroyed; asked++) {
      await peer.write(head('GET /umpire/umpire.js'));
      await until(() => !gatewayEnd(cluster, peer.port)?.unreadBytes);
      // One loop serves both, so by this answer the file has been written if it can be.
      await http(cluster, '/healthz');
    }
    assert.ok(asked > 2, 'it was cut off while its buffers had room');
    await assertDropped(peer);
  });
});
