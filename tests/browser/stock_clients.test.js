// Stock Socket.IO clients play whole games on every transport, through many heartbeats.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, it } from 'node:test';
import { SOURCE_DIR, run, useCluster } from './support/cluster.js';
import { playDefense, playRunner } from './support/play.js';
import { openStock, stockClients } from './support/stock.js';
import { Inbox, until } from './support/wait.js';
import { UPGRADED, WebSocket, assertHas, post, request } from './support/wire.js';

// The system's own Python is the one that sees the system's packages.
const python = ['/usr/bin/python3', 'python3'].find(
  (path) => spawnSync(path, ['-c', 'import socketio, requests, websocket']).status === 0,
);

const ways = [
  { way: 'polling only', transports: ['polling'] },
  { way: 'WebSocket only', transports: ['websocket'] },
  { way: 'the upgrade', transports: ['polling', 'websocket'] },
];

describe('stock clients', { concurrency: true }, () => {
  const cluster = useCluster(['--ping-interval-ms', '500']);

  function openEngine(t, query = '') {
    const socket = new WebSocket(`ws://127.0.0.1:${cluster.port}${UPGRADED}${query}`);
    t.after(() => socket.terminate());
    const inbox = new Inbox();
    socket.on('message', (bytes) => inbox.put(bytes.toString()));
    socket.on('error', (error) => inbox.put(error.message));
    socket.on('close', (code) => inbox.put(`closed ${code}`));
    return { socket, inbox };
  }

  it('a session that answers pings may take its time to connect', async (t) => {
    const { socket, inbox } = openEngine(t);
    await inbox.take();
    for (let beat = 0; beat < 4; beat++) {
      assert.equal(await inbox.take(), '2');
      socket.send('3');
    }
  });

  it('a second WebSocket for a session is closed and the first goes on', async (t) => {
    const first = openEngine(t);
    const { sid } = JSON.parse((await first.inbox.take()).slice(1));
    assert.equal(await openEngine(t, `&sid=${sid}`).inbox.take(), 'closed 1008');
    first.socket.send('40');
    await first.inbox.take((packet) => packet.startsWith('42["connection"'));
  });

  for (const { way, transports } of ways) {
    for (const [version, io] of Object.entries(stockClients)) {
      it(`socket.io-client ${version} plays both games over ${way}`, async (t) => {
        const query = { clientVersion: '1.0.0', uuid: 'null' };
        const player = openStock(t, cluster, { transports, query }, io);
        assert.equal(player.socket.io.engine.transport.name, transports[0]);
        const { uuid } = await player.inbox.push('connection');
        await playRunner(player, uuid);
        await playDefense(player, uuid);
        assert.equal(player.socket.io.engine.transport.name, transports.at(-1));
      });
    }

    const skip = !python && 'needs python3-socketio, python3-requests and python3-websocket';
    it(`python-socketio plays a game over ${way}`, { skip }, async () => {
      const script = `${SOURCE_DIR}tests/browser/support/play.py`;
      const seen = JSON.parse(await run(python, script, cluster.url, ...transports));
      assertHas(seen.start, { status: 'success', stage: 1000 });
      assertHas(seen.item, { status: 'success', counted: true });
      assertHas(seen.end, { message: 'Game Ended', score: 600 });
      assert.equal(seen.transport, transports.at(-1));
      const board = () => post(cluster, request('getLeaderboard', { limit: 100 }));
      await until(async () => (await board()).entries.some(({ uuid }) => uuid === seen.uuid));
    });
  }
});
