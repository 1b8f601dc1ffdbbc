// The account dialog's sections for a player who is signed in.
import {
  codeField,
  emailField,
  field,
  form,
  newPasswordField,
  note,
  passwordField,
  section,
} from './account_form.js';
import { ask } from './controls.js';
import { el } from './dom.js';

/**
 * @import { Umpire } from '../umpire/umpire.js'
 * @typedef {{way: string, kind: string, userId?: string, issuer?: string, paused?: boolean}} Way
 */

/** A guest has this one too. @param {Umpire} umpire */
export function nameSection(umpire) {
  /** @param {{name: string}} fields */
  async function send({ name }) {
    const reply = await umpire.call('setName', { name });
    return `Other players now see you as ${reply.name}`;
  }
  const words = { invalid_payload: 'A name has 1 to 32 visible characters, and no @.' };
  const input = { autocomplete: 'nickname', value: umpire.session?.name ?? '' };
  return section(
    'Your name',
    form(
      { value: 'rename', text: 'Save name', send, words },
      field('The name that other players see', 'name', input),
    ),
  );
}

/** @param {Umpire} umpire */
export function signOutSection(umpire) {
  const send = () => umpire.logout().then(() => 'Signed out');
  return section(
    'Sign out',
    form(
      { value: 'logout', text: 'Sign out everywhere', send },
      note('This signs you out on all your devices. Your progress stays with your account.'),
    ),
  );
}

/** @type {(umpire: Umpire, email?: string) => HTMLElement} */
function emailSection(umpire, email) {
  /** @param {{email: string, password: string}} fields */
  const mail = (fields) =>
    umpire.setEmail(fields).then(() => `A code is on its way to ${fields.email}. Enter it below.`);
  /** @param {{code: string}} fields */
  const verify = (fields) =>
    umpire.verifyEmail(fields).then((reply) => `Your address is now ${reply.email}`);
  const words = { invalid_payload: 'This game cannot send e-mail to that address.' };
  return section(
    'E-mail address',
    form(
      { value: 'setEmail', text: 'Send me a code', send: mail, words, leadsOn: true },
      note(email ? `Your address is ${email}` : 'With one, you can reset a forgotten password.'),
      emailField(),
      passwordField(),
    ),
    form({ value: 'verifyEmail', text: 'Confirm the address', send: verify }, codeField()),
  );
}

/** @param {Umpire} umpire */
function passwordSection(umpire) {
  /** @param {{password: string, newPassword: string}} fields */
  const send = (fields) => umpire.changePassword(fields).then(() => 'Your password is changed');
  return section(
    'Change your password',
    form(
      { value: 'changePassword', text: 'Change password', send },
      note('This signs you out on your other devices.'),
      passwordField('Your present password'),
      newPasswordField(),
    ),
  );
}

/** @param {Way} way */
function wordsOfWay({ kind, userId, issuer, paused }) {
  if (kind === 'password') return `The username ${userId}, with a password`;
  const name = issuer?.replace(/^https?:\/\//, '') || 'Another service';
  return paused ? `${name} (paused since your password was reset)` : name;
}

/** @type {(umpire: Umpire, ways: Way[], hasPassword: boolean) => HTMLElement} */
function waysSection(umpire, ways, hasPassword) {
  const list = el('ul', {}, ...ways.map((way) => el('li', {}, wordsOfWay(way))));
  const options = ways
    .filter(({ kind }) => kind === 'provider')
    .map((way) => el('option', { value: way.way }, wordsOfWay(way)));
  const element = section('Ways to sign in', list);
  if (!hasPassword || options.length === 0) return element;
  /** @param {{way: string, password: string}} fields */
  const send = (fields) => umpire.unlink(fields).then(() => 'That way to sign in is removed');
  const words = { invalid_payload: 'That one is removed already.' };
  const choice = el('select', { name: 'way' }, ...options);
  element.append(
    form(
      { value: 'unlink', text: 'Remove it', send, words, isDanger: true },
      el('label', { className: 'field' }, 'The one to remove', choice),
      passwordField(),
    ),
  );
  return element;
}

/** @type {(umpire: Umpire, closed: AbortSignal) => HTMLElement} */
function deleteSection(umpire, closed) {
  const text = 'Your progress, scores, wallet and friends are erased. This cannot be undone.';
  const question = { title: 'Delete your account?', text, yes: 'Delete it', no: 'Keep it' };
  /** @param {{password: string}} proof */
  async function send(proof) {
    if (!(await ask(question, closed))) return '';
    await umpire.deleteAccount(proof);
    return 'Your account is deleted';
  }
  return section(
    'Delete your account',
    form(
      { value: 'deleteAccount', text: 'Delete my account', send, isDanger: true },
      note(text),
      passwordField(),
    ),
  );
}

/**
 * Those that depend on `getAccount`. Each change needs proof, and a password is all that the kit
 * can ask for.
 * @type {(umpire: Umpire, account: Record<string, any>, closed: AbortSignal) => HTMLElement[]}
 */
export function accountSections(umpire, { ways, email, sendsMail }, closed) {
  const hasPassword = ways.some((/** @type {Way} */ { kind }) => kind === 'password');
  const listed = waysSection(umpire, ways, hasPassword);
  if (!hasPassword) return [listed];
  const address = sendsMail ? [emailSection(umpire, email)] : [];
  return [...address, passwordSection(umpire), listed, deleteSection(umpire, closed)];
}
