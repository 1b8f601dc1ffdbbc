// Which files the gateway serves, which of them carry its policy, and who is told of workers.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { SOURCE_DIR, useCluster } from './support/cluster.js';
import { http, openWs } from './support/wire.js';

const POLICY = 'content-security-policy';
const source = (path) => readFileSync(SOURCE_DIR + path, 'utf8');

async function assertOurs(cluster, path, file) {
  const { status, headers, text } = await http(cluster, path);
  assert.equal(status, 200, path);
  assert.ok(text === source(file), `${path} is not ${file}`);
  assert.match(headers[POLICY], /^default-src 'self';/);
  assert.doesNotMatch(headers[POLICY], /unsafe|\*/);
}

describe('without --web', () => {
  const cluster = useCluster();

  it('every page, and the client, comes with a policy', async () => {
    const files = readdirSync(`${SOURCE_DIR}services/web`, { recursive: true });
    const pages = files.filter((file) => file.endsWith('index.html'));
    assert.ok(pages.length > 0);
    for (const file of pages) {
      await assertOurs(cluster, `/${file.replace('index.html', '')}`, `services/web/${file}`);
    }
    await assertOurs(cluster, '/umpire/umpire.js', 'proto/js/umpire.js');
  });

  it('nothing beside those folders is served', async () => {
    for (const path of ['/umpire', '/umpire/', '/umpireumpire.js', '/umpire/%2e%2e/wire.h']) {
      assert.ok([403, 404].includes((await http(cluster, path)).status), path);
    }
  });

  it('a reply names its worker, only for a client that asks', async (t) => {
    const { services } = await cluster.status();
    const [{ id }] = services.find(({ name }) => name === 'race').workers;
    const race = { names: 'ann', rounds: 1 };
    const asking = openWs(t, cluster, { query: { servedBy: 1 } });
    const other = openWs(t, cluster);
    await Promise.all([asking, other].map(({ inbox }) => inbox.push('connection')));

    for (const payload of [race, { names: '' }]) {
      const { servedBy } = await asking.call('race', payload);
      assert.deepEqual(servedBy, { service: 'race', worker: id });
    }
    assert.equal((await asking.call('ping')).servedBy, undefined);
    assert.equal((await other.call('race', race)).servedBy, undefined);
  });
});

describe('with --web', () => {
  const cluster = useCluster((folder) => {
    mkdirSync(`${folder}/web`);
    writeFileSync(`${folder}/web/index.html`, 'mine');
    return ['--web', `${folder}/web`];
  });

  it('the folder replaces the games, and gets no policy', async () => {
    const { text, headers } = await http(cluster, '/');
    assert.deepEqual([text, headers[POLICY]], ['mine', undefined]);
    assert.equal((await http(cluster, '/home/main.js')).status, 404);
  });

  it('the client, the kit and the console stay, until the folder has its own', async () => {
    for (const [path, file] of [
      ['/umpire/umpire.js', 'proto/js/umpire.js'],
      ['/kit/kit.js', 'services/web/kit/kit.js'],
      ['/console/index.html', 'services/web/console/index.html'],
    ]) {
      await assertOurs(cluster, path, file);
      mkdirSync(`${cluster.folder}/web/${path.split('/')[1]}`);
      assert.equal((await http(cluster, path)).status, 404);
      writeFileSync(`${cluster.folder}/web${path}`, 'mine');
      const { text, headers } = await http(cluster, path);
      assert.deepEqual([text, headers[POLICY]], ['mine', undefined]);
    }
  });
});
