import { makeGame as make } from '../support/new_game.js';

export { start } from './duel.js';
export const makeGame = (folder) => make(folder, 'four-in-a-row');
export const path = '/';
export const handler = 'listRooms';
export const inSight = ['#room-status', '#board', '#resign'];
export const act = (page) =>
  page.locator('.column:has(span:not([data-seat]))').first().press('Enter');
export const read = (page) =>
  page.$$eval('.column', (columns) => columns.map((column) => column.ariaLabel).join());
