// Usage: node tests/bench/idle_sockets.js [COUNT]
// Measures what idle WebSockets add to the gateway's resident memory, on each of the two paths.
// It needs tests/browser/install, a build, and an open-file limit above COUNT.
import { Cluster } from '../browser/support/cluster.js';
import { processStatus } from '../browser/support/kernel.js';
import { UPGRADED, WebSocket } from '../browser/support/wire.js';

const COUNT = Number(process.argv[2] ?? 10_000);
const OPENING_AT_ONCE = 50;
const TARGET_KIB = 8;

/** Resolves once the gateway has greeted the player. */
function join(cluster, path) {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(`ws://127.0.0.1:${cluster.port}${path}`);
    socket.on('error', reject).on('close', (code) => reject(new Error(`closed with ${code}`)));
    socket.on('message', (bytes) => {
      const text = bytes.toString();
      if (text.startsWith('0')) socket.send('40');
      else if (text === '2') socket.send('3');
      else if (text.includes('"connection"')) resolve(socket);
    });
  });
}

async function measure(path) {
  const cluster = new Cluster();
  await cluster.start(['--rate-limit', '0']);
  const residentKib = () => Number(processStatus(cluster.gatewayPid, 'VmRSS'));
  const before = residentKib();
  const sockets = [];
  while (sockets.length < COUNT) {
    const length = Math.min(OPENING_AT_ONCE, COUNT - sockets.length);
    sockets.push(...(await Promise.all(Array.from({ length }, () => join(cluster, path)))));
  }
  const after = residentKib();
  const open = sockets.filter(({ readyState }) => readyState === WebSocket.OPEN).length;
  const eachKib = (after - before) / open;
  console.log(`${path}: ${open} open, ${before} to ${after} KiB, ${eachKib.toFixed(2)} KiB each`);
  if (open < COUNT || eachKib >= TARGET_KIB) process.exitCode = 1;
  for (const socket of sockets) socket.terminate();
  await cluster.stop();
}

await measure('/ws');
await measure(UPGRADED);
