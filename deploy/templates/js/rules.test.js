// Runs the rules in memory, with no cluster.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Rig } from 'umpire-worker/rig';
import rules from './rules.js';

test('count adds to the total', () => {
  const rig = new Rig(rules);
  assert.equal(rig.call('count').total, 1);
  assert.equal(rig.call('count', { by: 5 }).total, 6);
});

test('too large a step is refused, and changes nothing', () => {
  const rig = new Rig(rules);
  assert.equal(rig.call('count', { by: 101 }).code, 'invalid_payload');
  assert.equal(rig.read('__NAME__'), undefined);
});
