import { Umpire } from './vendor/umpire.js';

// For a page that is hosted elsewhere, put the server's address here.
const SERVER = location.origin;

export const umpire = new Umpire(SERVER, { timeoutMs: Infinity }); // A call outlasts any outage.
