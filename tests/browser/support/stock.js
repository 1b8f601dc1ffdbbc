// A player on a stock socket.io-client, used as existing games use it: no acks.
import { io as current } from 'socket.io-client';
import oldest from 'socket.io-client-3';
import { Inbox } from './wait.js';
import { request } from './wire.js';

export const stockClients = { '3.0.1': oldest, '4.x': current };

export function openStock(t, cluster, options = {}, io = current) {
  const socket = io(cluster.url, { forceNew: true, reconnection: false, ...options });
  t.after(() => socket.close());
  const inbox = new Inbox();
  socket.onAny((event, data) => inbox.put({ event, data }));
  for (const event of ['connect', 'connect_error', 'disconnect']) {
    socket.on(event, (data) => inbox.put({ event, data }));
  }
  async function call(name, payload) {
    const message = request(name, payload);
    socket.emit('event', message);
    const isReply = ({ event, data }) =>
      event === 'response' && data.requestId === message.requestId;
    return (await inbox.take(isReply)).data;
  }
  return { socket, inbox, call };
}
