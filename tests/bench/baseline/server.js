// The stack that Umpire replaces, written as well as it can be: one process, one
// auto-pipelined Redis script per purchase or sale, with a ledger and retry protection.
// usage: node server.js HTTP_PORT REDIS_PORT
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import Redis from 'ioredis';
import { Server } from 'socket.io';

const [port, redisPort] = process.argv.slice(2).map(Number);
const TOWER_COST = 100;
const START_GOLD = 1e9;

const redis = new Redis({ host: '127.0.0.1', port: redisPort, enableAutoPipelining: true });
redis.defineCommand('trade', {
  numberOfKeys: 2,
  lua: `
    local id, cell, delta = ARGV[1], ARGV[2], tonumber(ARGV[3])
    local s = redis.call('HMGET', KEYS[1], 'gold', 'last', cell)
    if not s[1] then return -1 end
    if s[2] == id then return tonumber(s[1]) end
    local gold = tonumber(s[1]) + delta
    if gold < 0 or (delta < 0) == (s[3] ~= false) then return -1 end
    if delta < 0 then
      redis.call('HSET', KEYS[1], 'gold', gold, 'last', id, cell, 1)
    else
      redis.call('HSET', KEYS[1], 'gold', gold, 'last', id)
      redis.call('HDEL', KEYS[1], cell)
    end
    redis.call('XADD', KEYS[2], 'MAXLEN', '~', 1000, '*', 'delta', delta)
    return gold`,
});

/**
 * @param {string} player
 * @param {string | number} requestId
 * @param {string} cell
 * @param {number} delta The change in gold: negative for a purchase.
 */
async function trade(player, requestId, cell, delta) {
  const gold = await redis.trade(`p:${player}`, `l:${player}`, requestId, cell, delta);
  return gold < 0
    ? { status: 'fail', message: 'Refused' }
    : { status: 'success', gold, towerId: cell };
}

const handlers = {
  1: async () => ({ status: 'success', serverTime: Date.now() }),
  2: async (player) => {
    await redis.hset(`p:${player}`, 'gold', START_GOLD);
    return { status: 'success', gold: START_GOLD };
  },
  22: (player, id, { x, y }) => trade(player, id, `t:${x}:${y}`, -TOWER_COST),
  24: (player, id, { towerId }) => trade(player, id, towerId, TOWER_COST),
};

const server = http.createServer();
new Server(server).on('connection', (socket) => {
  const uuid = randomUUID();
  socket.emit('connection', { uuid });
  socket.on('event', async ({ clientVersion, handlerId, requestId, payload }) => {
    const handler = clientVersion === '1.0.0' && handlers[handlerId];
    const reply = handler
      ? await handler(uuid, requestId, payload)
      : { status: 'fail', message: 'Handler Not Found' };
    socket.emit('response', { ...reply, handlerId, requestId });
  });
});
server.listen(port, '127.0.0.1');
