// Short notices at the foot of the window.
import { el } from './dom.js';

const NOTICES_MAX = 3;
const SHOWN_MS = 5000;

const list = el('div', { id: 'notices', role: 'status' });
document.body.append(list);

/** @type {(text: string, tone?: 'info' | 'good' | 'warn' | 'bad') => void} */
export function notify(text, tone = 'info') {
  for (const earlier of [...list.children]) if (earlier.textContent === text) earlier.remove();
  const notice = el('p', { className: `notice ${tone}` }, text);
  list.append(notice);
  if (list.children.length > NOTICES_MAX) list.children[0].remove();
  setTimeout(() => notice.remove(), SHOWN_MS);
}

/**
 * For `umpire.call(…).catch(notifyError)`. What is not a refusal is a bug, and is thrown again.
 * @param {unknown} error
 */
export function notifyError(error) {
  if (!(error instanceof Error && error.name === 'UmpireError')) throw error;
  notify(error.message, 'bad');
}
