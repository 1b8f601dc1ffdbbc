// Real proxies on loopback: nginx and Caddy as the manual sets them up, and Compose's HAProxy.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { SOURCE_DIR, env } from './cluster.js';
import { blocks } from './manual.js';
import { freePorts } from './tcp.js';
import { until } from './wait.js';
import { http } from './wire.js';

const source = (path) => readFileSync(SOURCE_DIR + path, 'utf8');
const fromManual = (language) => blocks('operating/web', language)[0];

// Each gives its configuration and its arguments. Only addresses and paths differ from the source.
const setups = {
  nginx: (port, gateway, file) => [
    `daemon off; master_process off; pid pid; events {}
     http { access_log off; ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${name};`).join(' ')}
     ${fromManual('nginx').replace('listen 8080', `listen 127.0.0.1:${port}`)
    .replace('127.0.0.1:3000', gateway)} }`,
    ['-e', 'stderr', '-p', join(file, '..'), '-c', file],
  ],
  caddy: (port, gateway, file) => [
    `{\nadmin off\n}\n${fromManual('caddyfile').replace('127.0.0.1:3000', gateway)
      .replace('game.example {', `http://:${port} {\nbind 127.0.0.1`)}`,
    ['run', '--adapter', 'caddyfile', '--config', file],
  ],
  haproxy: (port, gateway, file) => [
    source('deploy/proxy/haproxy.cfg')
      .replace(/^ *(stats socket|bind :8443) .*$/gm, '')
      .replace(/^resolvers [^]*?\n\n| resolvers containers.*/gm, '')
      .replace('bind :8080', `bind 127.0.0.1:${port}`)
      .replace(/server-template .*/, `server gateway ${gateway}`),
    ['-db', '-f', file],
  ],
};

const locate = (name) => [...process.env.PATH.split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, name)).find((path) => existsSync(path));

export const lacks = (name) => !locate(name) && `needs ${name}`;

/** What the container's start script makes of UMPIRE_PROXY_EDGE. */
function edgeNetworks(edge) {
  const [line] = /^EDGE_NETWORKS=.*$/m.exec(source('deploy/proxy/start'));
  const options = { env: { ...env, UMPIRE_PROXY_EDGE: edge }, encoding: 'utf8' };
  return execFileSync('sh', ['-c', `${line}; printf %s "$EDGE_NETWORKS"`], options);
}

/** Puts the proxy in front of `behind.port` until the test ends. */
export async function openProxy(t, name, behind, edge = '') {
  const folder = mkdtempSync(join(tmpdir(), 'umpire-proxy-'));
  const [port] = await freePorts(1);
  const file = join(folder, 'configuration');
  const [configuration, words] = setups[name](port, `127.0.0.1:${behind.port}`, file);
  writeFileSync(file, configuration);
  const homes = { XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder };
  const child = spawn(locate(name), words, {
    env: { ...env, ...homes, EDGE_NETWORKS: edgeNetworks(edge) },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  t.after(async () => {
    child.kill('SIGKILL');
    await closed;
    rmSync(folder, { recursive: true });
  });
  const proxy = { port, prefix: name === 'haproxy' ? '' : '/game' };
  await until(async () => {
    assert.equal(child.exitCode, null, log);
    return (await http(proxy, `${proxy.prefix}/healthz`).catch(() => ({}))).status === 200;
  });
  return proxy;
}
