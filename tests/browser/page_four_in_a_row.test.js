// The four-in-a-row example in Chromium, served and run as its README says.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useCluster } from './support/cluster.js';
import { makeGame } from './support/new_game.js';
import { PHONE, skip, untilText, useBrowser } from './support/pages.js';

describe("four-in-a-row's page", () => {
  const cluster = useCluster((folder) => makeGame(folder, 'four-in-a-row'), null);
  const visit = useBrowser();

  it('is played to a line of four, with a spectator', { skip }, async (t) => {
    const ann = await visit(t, cluster.url);
    await ann.click('#invite');
    await ann.waitForSelector('#invitation');
    const link = await ann.inputValue('#invitation');
    const bob = await visit(t, link, PHONE);
    await bob.tap('#join');
    await untilText(ann, '#room-status', 'Your turn');
    await ann.click('#new-game');
    await untilText(ann, '.notice', /^Your game goes on, and so does its clock/);
    await ann.goBack();
    const cy = await visit(t, link);
    for (const [turn, column] of [0, 0, 1, 1, 2, 2, 3].entries()) {
      const page = turn % 2 ? bob : ann;
      await untilText(page, '#room-status', 'Your turn');
      await page.locator('.column').nth(column).dblclick();
    }
    await untilText(ann, '#room-status', 'You won!');
    await untilText(cy, '#room-status', / won\.$/);
    const counts = ['.column [data-seat]', '.wins'].map((each) => cy.locator(each).count());
    assert.deepEqual(await Promise.all(counts), [7, 4]);

    await bob.tap('#rematch');
    await untilText(ann, '#room-status', 'You won! A rematch is on offer.');
    await bob.waitForSelector('#cancel-room');
    await bob.press('#cancel-room', 'Enter');
    await untilText(ann, '#room-status', 'You won!');
    assert.ok(await ann.isHidden('#rematch'));
  });
});
