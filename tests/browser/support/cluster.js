// A real cluster for a group of tests: `umpire up` on free ports, with the quick pack.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { until } from './wait.js';

export const SOURCE_DIR = fileURLToPath(new URL('../../..', import.meta.url));
const BINARY_DIR = resolve(process.env.BINARY_DIR ?? join(SOURCE_DIR, 'build'));
export const UMPIRE = join(BINARY_DIR, 'bin/umpire');
export const QUICK_PACK = existsSync(join(BINARY_DIR, 'bin/umpire-score'))
  ? join(SOURCE_DIR, 'tests/fixtures/quick-pack')
  : join(SOURCE_DIR, 'deploy/content/empty');

export const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('UMPIRE_')),
);

/** Resolves with a program's output, and rejects unless it exits with 0. */
export async function run(program, ...words) {
  return (await promisify(execFile)(program, words, { env, timeout: 60_000 })).stdout;
}

export class Cluster {
  log = '';
  #up;
  #exit;
  #words;

  /** `options` may be a function, which is given a folder to put files in. */
  async start(options = [], pack = QUICK_PACK) {
    this.folder = mkdtempSync(join(tmpdir(), 'umpire-'));
    this.#words = [...(pack ? ['--content', pack] : []), '--data', join(this.folder, 'data')];
    this.#words.push(...(Array.isArray(options) ? options : options(this.folder)));
    await this.#launch(0);
  }

  /** Stops every process, Redis too, awaits `meanwhile`, and starts again at the same address. */
  async restart(meanwhile) {
    this.#up.kill();
    await this.#exit;
    try {
      await meanwhile();
    } finally {
      await this.#launch(this.port);
    }
  }

  async #launch(port) {
    const words = ['up', '--port', String(port), '--zmq-port', '0', ...this.#words];
    this.#up = spawn(UMPIRE, words, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#exit = once(this.#up, 'close');
    process.once('exit', () => this.#up.kill());
    let output = '';
    this.#up.stdout.on('data', (text) => (output += text));
    this.#up.stderr.on('data', (text) => (this.log += text));
    await until(() => output.includes('\n') || this.#up.exitCode !== null);
    const ready = /^ready http=\S+:(\d+) zmq=\S+:(\d+) workers=(\S+)/.exec(output);
    assert.ok(ready, `the cluster did not start:\n${this.log}`);
    this.port = Number(ready[1]);
    this.url = `http://127.0.0.1:${this.port}`;
    this.urls = [...output.matchAll(/ http\d?=(\S+)/g)].map((each) => `http://${each[1]}`);
    this.zmqPort = ready[2];
    this.workerAddress = ready[3];
    this.gatewayPid = (await this.status()).gateway.pid;
  }

  command(...words) {
    return run(UMPIRE, ...words, '--zmq-port', this.zmqPort);
  }

  async status() {
    return JSON.parse(await this.command('status', '--json'));
  }

  get redisUrl() {
    return readFileSync(join(this.folder, 'data/redis.url'), 'utf8').trim();
  }

  /** The same token, properly signed, but by default a second past its expiry. */
  async expire(token, leftMs = -1000) {
    const program = join(BINARY_DIR, 'tests/fixtures_expire_token');
    return (await run(program, this.redisUrl, token, String(leftMs))).trim();
  }

  /** Fails if the gateway has crashed, which `umpire up` would hide by restarting it. */
  async stop() {
    const status = await this.status().catch(() => null);
    this.#up.kill();
    const [code] = await this.#exit;
    rmSync(this.folder, { recursive: true });
    assert.equal(status?.gateway.pid, this.gatewayPid, `the gateway died:\n${this.log}`);
    assert.equal(code, 0, this.log);
    assert.ok(!/Sanitizer|: runtime error: /.test(this.log), this.log);
  }
}

/** A cluster that runs for as long as the enclosing `describe`. */
export function useCluster(options, pack) {
  const cluster = new Cluster();
  before(() => cluster.start(options, pack));
  after(() => cluster.stop());
  return cluster;
}
