// What the console's tests run against. CONSOLE_TARGET is one of:
//
//   (unset)        `umpire up` with its own Redis
//   redis-cluster  `umpire up` on a Redis Cluster of three primaries
//   https://…      the proxy of the running Compose project, as tests/operations/console starts it
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { promisify } from 'node:util';
import { Cluster, UMPIRE, run } from './cluster.js';
import { freePorts } from './tcp.js';
import { until } from './wait.js';

const TARGET = process.env.CONSOLE_TARGET ?? '';
const PRIMARIES = 3;

/** For `skip`, in a test that signals a process, or puts one beside the cluster. */
export const isRemote = TARGET.startsWith('https://') && 'needs the processes on this machine';

class Local extends Cluster {
  umpire = async (...words) => (await run(UMPIRE, ...words, '--redis', this.redisUrl)).trim();
  push = (pack) => this.umpire('content', 'push', pack);
  redis = async (...words) => (await run('redis-cli', ...this.redisOptions, ...words)).trim();

  get redisOptions() {
    return ['-s', new URL(this.redisUrl).pathname];
  }

  get redisNames() {
    return [new URL(this.redisUrl).pathname];
  }

  async redisPids() {
    return [Number(/^process_id:(\d+)/m.exec(await this.redis('INFO', 'server'))[1])];
  }
}

class OnRedisCluster extends Local {
  #folder = mkdtempSync(join(tmpdir(), 'umpire-redis-'));
  #servers = [];
  #ports;

  get redisUrl() {
    return `redis+cluster://${this.redisNames[0]}?wait=0`; // it has no replicas
  }

  get redisOptions() {
    return ['-c', '-p', this.#ports[0]];
  }

  get redisNames() {
    return this.#ports.map((port) => `127.0.0.1:${port}`);
  }

  redisPids() {
    return this.#servers.map(({ pid }) => pid);
  }

  async start(options) {
    const ports = await freePorts(2 * PRIMARIES);
    this.#ports = ports.slice(0, PRIMARIES);
    this.#servers = this.#ports.map((port, i) => spawn('redis-server', [
      '--bind', '127.0.0.1', '--port', port, '--dir', this.#folder, '--save', '',
      '--appendonly', 'yes', '--appendfsync', 'always', '--appenddirname', port,
      '--cluster-enabled', 'yes', '--cluster-port', ports[PRIMARIES + i],
      '--cluster-config-file', `${port}.conf`, '--cluster-require-full-coverage', 'no',
    ], { stdio: 'ignore' }));
    process.once('exit', () => this.#servers.forEach((server) => server.kill()));
    await this.#untilAllSay('cluster_state:');
    await run('redis-cli', '--cluster', 'create', ...this.redisNames, '--cluster-yes');
    await this.#untilAllSay('cluster_state:ok');
    await super.start((folder) => [...options(folder), '--redis', this.redisUrl]);
  }

  async #untilAllSay(text) {
    for (const port of this.#ports) {
      const info = () => run('redis-cli', '-p', port, 'CLUSTER', 'INFO').catch(() => '');
      await until(async () => (await info()).includes(text));
    }
  }

  async stop() {
    try {
      await super.stop();
    } finally {
      await Promise.all(this.#servers.map((server) => server.kill() && once(server, 'exit')));
      rmSync(this.#folder, { recursive: true });
    }
  }
}

const compose = async (...words) =>
  (await promisify(execFile)('docker', ['compose', ...words], { timeout: 60_000 })).stdout.trim();

class UnderCompose {
  url = TARGET;
  folder = mkdtempSync(join(tmpdir(), 'umpire-'));
  umpire = (...words) => compose('exec', '-T', 'gateway', 'umpire', ...words);
  status = async () => JSON.parse(await this.umpire('status', '--json'));
  stop = () => rmSync(this.folder, { recursive: true });

  push = (pack) => compose('run', '--rm', '--no-deps', '-T', '--volume', `${pack}:/pushed:ro`,
    'content', 'umpire', 'content', 'push', '/pushed');

  redis = (...words) => compose('exec', '-T', 'redis', 'sh', '-c',
    'REDISCLI_AUTH=$(cat /secrets/redis.password) exec redis-cli "$@"', 'sh', ...words);

  /** It follows only `--content`. The project has been started with the other options. */
  async start(options) {
    const words = options(this.folder);
    if (!words.includes('--content')) return;
    const { id } = (await this.status()).content;
    await this.push(words[words.indexOf('--content') + 1]);
    await until(async () => (await this.status()).content.id !== id);
  }
}

/** As `useCluster`. `options` is given a folder to put files in. */
export function useTarget(options) {
  const Target = isRemote ? UnderCompose : { '': Local, 'redis-cluster': OnRedisCluster }[TARGET];
  if (!Target) throw new Error(`CONSOLE_TARGET cannot be '${TARGET}'`);
  const target = new Target();
  before(() => target.start(options));
  after(() => target.stop());
  return target;
}
