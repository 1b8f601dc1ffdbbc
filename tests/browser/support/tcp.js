// Free ports, and HTTP written out byte for byte for what no client library would send.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => String(server.address().port));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export const head = (line, ...headers) =>
  [`${line} HTTP/1.1`, 'Host: 127.0.0.1', ...headers, '', ''].join('\r\n');

export const postHead = (bytes, ...headers) =>
  head('POST /api/event', `Content-Length: ${bytes}`, ...headers);

/** A TCP connection. `answer` resolves with the first bytes back, or '' if it closes first. */
export async function dial(t, cluster) {
  // Otherwise separate writes may arrive as one.
  const socket = connect({ port: cluster.port, host: '127.0.0.1', noDelay: true });
  socket.on('error', () => {});
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  const answer = new Promise((resolve) => {
    socket.once('data', (data) => resolve(String(data))).once('close', () => resolve(''));
  });
  const write = (data) => new Promise((resolve) => socket.write(data, resolve));
  return { socket, answer, write, port: socket.localPort };
}
