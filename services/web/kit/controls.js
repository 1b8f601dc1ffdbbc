// Controls that do what the player meant: once for a double tap, and asking before a loss.
import { el } from './dom.js';

const DOUBLE_TAP_MS = 500;
const FINGER_PIXELS = 30;

/**
 * Drops the second click of a double click or tap, whatever has come under the finger by then.
 * Within an element that has `data-rapid`, such as a board, every click counts.
 */
export function ignoreDoubleTaps() {
  /** @type {{event: MouseEvent, board: Element | null, isOnButton: boolean} | null} */
  let first = null;
  let isTouch = false;
  let isSecond = false;

  /** @param {MouseEvent} event */
  function onPress(event) {
    const board = event.target instanceof Element ? event.target.closest('[data-rapid]') : null;
    // Not every phone counts taps in `detail`.
    isSecond =
      first !== null &&
      (isTouch || event.detail > 1) &&
      !(board && board === first.board) &&
      event.timeStamp - first.event.timeStamp < DOUBLE_TAP_MS &&
      Math.hypot(event.x - first.event.x, event.y - first.event.y) < FINGER_PIXELS;
    const isOnButton = event.target instanceof Element && event.target.closest('button') !== null;
    if (!isSecond) first = { event, board, isOnButton };
    // It would select a word of what the button has just shown.
    else if (first?.isOnButton) event.preventDefault();
  }

  /** @param {MouseEvent} event One that a key or a script made has no `detail`. */
  function onClick(event) {
    if (!isSecond || event.detail === 0) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  addEventListener('pointerdown', ({ pointerType }) => (isTouch = pointerType === 'touch'), true);
  addEventListener('mousedown', onPress, true);
  addEventListener('click', onClick, true);
}

/** @typedef {{title: string, text: string, yes: string, no?: string}} Question */

/**
 * Asks before something is thrown away.
 * @param {Question} question
 * @param {AbortSignal} [signal] Withdraws the question, which then counts as refused.
 * @returns {Promise<boolean>}
 */
export function ask({ title, text, yes, no = 'Keep playing' }, signal) {
  const dialog = el(
    'dialog',
    { className: 'question', 'aria-label': title },
    el('h2', {}, title),
    el('p', { className: 'muted' }, text),
    el(
      'form',
      { method: 'dialog', className: 'row' },
      el('button', { value: 'no', autofocus: true }, no),
      el('button', { value: 'yes', className: 'danger' }, yes),
    ),
  );
  const withdraw = () => dialog.close();
  signal?.addEventListener('abort', withdraw);
  // These keys are not meant for the game behind it.
  dialog.onkeydown = dialog.onkeyup = (event) => event.stopPropagation();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      signal?.removeEventListener('abort', withdraw);
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
  });
}
