// The JavaScript simulation against the C one, and as a page drives it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Course, botJumps } from '../../proto/js/course.js';
import { SOURCE_DIR, UMPIRE } from './support/cluster.js';

const PLAYER = join(UMPIRE, '../../tests/fixtures_course_runs');
const playInC = (...counts) => execFileSync(PLAYER, counts, { encoding: 'utf8', maxBuffer: 1e8 });
const parse = (lines) => lines.trim().split('\n').map((line) => JSON.parse(line));
const vectors = parse(readFileSync(`${SOURCE_DIR}tests/fixtures/course-vectors.jsonl`, 'utf8'));
const usual = vectors[0].rules;

// Each run is played to halfway, and from C's state there to the end. Returns the ends.
function match(lines) {
  let rules;
  const ends = [];
  for (const { jumps, halfway, end, ...line } of lines) {
    rules = line.rules ?? rules;
    if (!end) continue;
    const first = new Course(rules, end.seed);
    first.advance(halfway.tick, jumps);
    assert.deepEqual(first.state, halfway);
    const second = new Course(rules, halfway);
    second.advance(Infinity, jumps);
    assert.deepEqual(second.state, end);
    ends.push(end);
  }
  return ends;
}

test('both simulations match the stored vectors', () => {
  assert.equal(match(vectors).length, 24);
  assert.deepEqual(parse(playInC('4', '6')), vectors);
});

test('C and JavaScript agree on 10,000 seeded runs', () => {
  const ends = match(parse(playInC('50', '200')));
  assert.equal(ends.length, 10_000);
  const count = (wanted) => ends.filter(wanted).length;
  assert.ok(count((end) => end.status === 'crashed') > 1000);
  assert.ok(count((end) => end.status === 'finished') > 1000);
  assert.ok(count((end) => end.score === 1e12) > 10);
});

test('the bot finishes, and its jumps replay to the same state', () => {
  const course = new Course(usual, 7);
  const events = [];
  while (course.state.status === 'running') events.push(...course.step(botJumps(course)));
  assert.equal(events.at(-1).type, 'finish');
  assert.equal(events.filter(({ type }) => type === 'item').length, course.state.items);
  const replay = new Course(usual, 7);
  assert.deepEqual(replay.advance(Infinity, course.jumps), events);
  assert.deepEqual(replay.state, course.state);
});

test('a press just before the landing is kept for it, and an earlier one is dropped', () => {
  for (const [early, jumps] of [[6, [0, usual.jumpTicks]], [7, [0]]]) {
    const course = new Course(usual, 7);
    course.press();
    course.advance(usual.jumpTicks - early);
    course.press();
    course.advance(100);
    assert.deepEqual(course.jumps, jumps);
  }
});

test('things enter from beyond the view and move with the ground', () => {
  const course = new Course(usual, 7);
  const places = new Map();
  while (course.state.status === 'running') {
    const { things, distance } = course.scene(0.5);
    for (const { key, x } of things) {
      if (places.has(key)) assert.ok(Math.abs(places.get(key) - x - distance) < 1e-6);
      else assert.ok(course.state.tick === 0 || x >= 900);
      places.set(key, x + distance);
    }
    course.step(botJumps(course));
  }
  assert.ok(places.size > 30);
});

test('a bad seed or another version is refused', () => {
  assert.throws(() => new Course(usual, -1), /32-bit/);
  assert.throws(() => new Course({ ...usual, version: 0 }, 1), /version 0/);
});
