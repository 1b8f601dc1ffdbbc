import { Umpire } from './vendor/umpire.js';

// For a page that is hosted elsewhere, put the server's address here.
const SERVER = location.origin;

/**
 * The rules type each call and its reply. Being in a comment, they are not sent to the browser.
 * @type {Umpire<typeof import('../rules.js').default>}
 */
export const umpire = new Umpire(SERVER, { timeoutMs: Infinity }); // A call outlasts any outage.
