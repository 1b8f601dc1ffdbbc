// What Linux says about the gateway's process and sockets.
import { readFileSync } from 'node:fs';
import { until } from './wait.js';

/**
 * The gateway's end of the connection from this local port, or nothing once the gateway has closed
 * it: a socket that no process holds has no inode.
 */
export function gatewayEnd(cluster, clientPort) {
  const portOf = (address) => parseInt(address.split(':')[1], 16);
  for (const line of readFileSync('/proc/net/tcp', 'utf8').trim().split('\n').slice(1)) {
    const [, local, remote, , queues, , , , , inode] = line.trim().split(/\s+/);
    if (portOf(local) === cluster.port && portOf(remote) === clientPort && inode !== '0') {
      return { unreadBytes: parseInt(queues.split(':')[1], 16) };
    }
  }
  return undefined;
}

/** A field of /proc/PID/status. */
export function processStatus(pid, field) {
  return new RegExp(`^${field}:\\s+(\\S+)`, 'm').exec(readFileSync(`/proc/${pid}/status`))[1];
}

/** Waits for the gateway to close the connection from this local port, and then to rest. */
export async function untilDropped(cluster, clientPort) {
  await until(() => !gatewayEnd(cluster, clientPort));
  // A loop that spins is always runnable, and is never seen asleep.
  await until(() => processStatus(cluster.gatewayPid, 'State') === 'S');
}
