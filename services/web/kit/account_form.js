// The parts of the account dialog. A form has one button, so Enter does what it says.
import { el } from './dom.js';
import { notify } from './notices.js';
import { wordsOfError } from './words.js';

/** @import { Words } from './words.js' */

const PASSWORD_MIN = 6;
/** @type {Words} */
const WORDS = {
  identity_taken: 'Another account has that address.',
  invalid_code: 'That code is wrong, used or too old.',
  invalid_credentials: 'That password is wrong.',
  invalid_payload: 'That password is too long.',
  last_way: 'That is your only way to sign in.',
  no_mail_server: 'This game sends no e-mail.',
  not_played_yet: 'Play a game or register first. Then you can take a name.',
  // The server's words say for how long.
  rate_limited: null,
  user_id_taken: 'That username is taken.',
};

/** @type {(label: string, name: string, properties?: object) => HTMLElement} */
export function field(label, name, properties) {
  const plain = { required: true, autocapitalize: 'none', spellcheck: false };
  return el('label', { className: 'field' }, label, el('input', { name, ...plain, ...properties }));
}

export const userField = () => field('Username', 'userId', { autocomplete: 'username' });
export const emailField = () =>
  field('E-mail address', 'email', { type: 'email', autocomplete: 'email' });
export const codeField = () => field('The code', 'code', { autocomplete: 'one-time-code' });
export const passwordField = (label = 'Your password') =>
  field(label, 'password', { type: 'password', autocomplete: 'current-password' });
export const newPasswordField = (name = 'newPassword') =>
  field(`New password, of ${PASSWORD_MIN} or more characters`, name, {
    type: 'password',
    autocomplete: 'new-password',
    minLength: PASSWORD_MIN,
  });

/** @type {(text: string, className?: string) => HTMLElement} */
export const note = (text, className = 'muted') => el('p', { className }, text);

/** One is open at a time. @type {(title: string, ...children: Node[]) => HTMLDetailsElement} */
export const section = (title, ...children) =>
  el('details', { name: 'account' }, el('summary', {}, title), ...children);

/**
 * @typedef {object} Form
 * @property {string} value Its button's.
 * @property {string} text
 * @property {(fields: any) => Promise<string>} send Resolves with a notice, or '' if called off.
 * @property {Words} [words]
 * @property {boolean} [isDanger]
 * @property {boolean} [leadsOn] The next form follows it. Any other closes the dialog.
 */

/** @type {(form: Form, ...children: Node[]) => HTMLFormElement} */
export function form({ value, text, send, words, isDanger, leadsOn }, ...children) {
  const button = el('button', { value, className: isDanger ? 'danger' : 'primary' }, text);
  const outcome = el('p', { role: 'status' });
  const fieldset = el('fieldset', {}, ...children, button);
  const element = el('form', {}, fieldset, outcome);

  /** @type {(line: string, tone: 'good' | 'bad') => void} */
  function say(line, tone) {
    if (!element.closest('dialog')?.open) return notify(line, tone);
    Object.assign(outcome, { textContent: line, className: tone === 'bad' ? 'problem' : 'done' });
    if (line) outcome.scrollIntoView({ block: 'nearest' });
  }

  element.onsubmit = async (event) => {
    event.preventDefault();
    // A phone's keyboard puts a space after a word that it completes.
    for (const input of element.querySelectorAll('input')) {
      if (input.type === 'text') input.value = input.value.trim();
    }
    const fields = Object.fromEntries(new FormData(element));
    let focus = document.activeElement;
    fieldset.disabled = true;
    Object.assign(outcome, { textContent: 'Waiting for the server…', className: 'waiting' });
    try {
      const notice = await send(fields);
      if (leadsOn) focus = element.nextElementSibling?.querySelector('input') ?? focus;
      else if (notice) element.closest('dialog')?.close();
      say(notice, 'good');
    } catch (error) {
      say(wordsOfError(error, { ...WORDS, ...words }), 'bad');
    } finally {
      fieldset.disabled = false;
      // A disabled field loses the focus, and keys would then reach the game behind the dialog.
      if (focus instanceof HTMLElement && element.closest('dialog')?.open) focus.focus();
    }
  };
  return element;
}
