import { makeGame as make } from '../support/new_game.js';
import { untilText } from '../support/pages.js';
import { start } from './duel.js';

const TURN_SECONDS = 30;

export { start };
export const makeGame = (folder) => make(folder, 'four-in-a-row');
export const path = '/';
export const handler = 'listRooms';
export const inSight = ['#room-status', '#board', '#resign'];
export const act = (page) =>
  page.locator('.column:has(span:not([data-seat]))').first().press('Enter');
export const read = (page) =>
  page.$$eval('.column', (columns) => columns.map((column) => column.ariaLabel).join());

export async function onReturn(page, seconds) {
  if (seconds < TURN_SECONDS) return;
  await untilText(page, '#room-status', /time/);
  await start(page);
  await act(page);
}
