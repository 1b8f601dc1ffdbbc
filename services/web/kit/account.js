// The button that says who is playing, its dialog, and a guest's ways to an account.
import {
  codeField,
  emailField,
  form,
  newPasswordField,
  note,
  passwordField,
  section,
  userField,
} from './account_form.js';
import { accountSections, nameSection, signOutSection } from './account_settings.js';
import { el } from './dom.js';
import { wordsOfError } from './words.js';

/** @import { Reply, Umpire } from '../umpire/umpire.js' */

const WRONG_LOGIN = 'That username or password is wrong.';

const warning = () =>
  note(
    'If you sign in, your progress as a guest stays behind. You can go back to it here, or ' +
      'register instead to take it along.',
    'verdict warn',
  );

/** @param {Reply} reply */
function wordsOfEntry({ userId, leftGuest }) {
  const left = leftGuest ? ". Your guest's progress is kept: go back from the account button" : '';
  return `Signed in as ${userId}${left}`;
}

/** @param {Umpire} umpire */
function signInSection(umpire) {
  /** @param {{userId: string, password: string}} fields */
  const send = (fields) => umpire.login(fields).then(wordsOfEntry);
  const words = { invalid_credentials: WRONG_LOGIN, invalid_payload: WRONG_LOGIN };
  const fields = [warning(), userField(), passwordField('Password')];
  return section('Sign in', form({ value: 'login', text: 'Sign in', send, words }, ...fields));
}

/** @param {Umpire} umpire */
function registerSection(umpire) {
  /** @param {{userId: string, password: string}} fields */
  const send = (fields) => umpire.register(fields).then(wordsOfEntry);
  const words = {
    invalid_payload:
      'A username has only visible characters. Neither it nor the password may be very long.',
  };
  return section(
    'Register',
    form(
      { value: 'register', text: 'Register', send, words },
      note('Your progress comes along, and you can then sign in on any device.'),
      userField(),
      newPasswordField('password'),
    ),
  );
}

/** @type {(umpire: Umpire, account: Promise<Reply>) => HTMLElement} */
function resetSection(umpire, account) {
  /** @param {{email: string}} fields */
  async function mail(fields) {
    await umpire.requestReset(fields);
    return 'If an account has confirmed that address, a code and the username are on their way.';
  }
  /** @param {{userId: string, code: string, newPassword: string}} fields */
  const send = (fields) => umpire.resetPassword(fields).then(wordsOfEntry);
  const badAddress = { invalid_payload: 'This game cannot send e-mail to that address.' };
  const request = form(
    { value: 'requestReset', text: 'Send me a code', send: mail, words: badAddress, leadsOn: true },
    emailField(),
  );
  const byHand = note('This game sends no e-mail. Ask the people who run it for a code.');
  // Without an answer the form stays, and meets the refusal itself.
  account.then(({ sendsMail }) => sendsMail || request.replaceWith(byHand), wordsOfError);
  const wrong = 'That code or username is wrong, or the code is used or too old.';
  const words = { invalid_code: wrong, invalid_payload: wrong };
  const fields = [warning(), codeField(), userField(), newPasswordField()];
  const reset = form({ value: 'resetPassword', text: 'Reset and sign in', send, words }, ...fields);
  return section('Forgot your password?', request, reset);
}

/** @param {Umpire} umpire */
function returnSection(umpire) {
  const forms = umpire.leftGuests.map((uuid) => {
    async function send() {
      umpire.returnToGuest(uuid);
      return 'You are that guest again';
    }
    return form({ value: uuid, text: `Play as Guest-${uuid.slice(0, 6)}`, send });
  });
  const signedOut = umpire.session?.userId ? ' Going back signs you out on this device.' : '';
  const about = note(`Some progress stayed behind with a guest.${signedOut}`);
  return section('Go back to a guest', about, el('div', { id: 'left-guests' }, ...forms));
}

/** @type {(umpire: Umpire, refusal: Error) => HTMLDetailsElement} */
function startOverSection(umpire, refusal) {
  const send = () => umpire.call('guestLogin').then(() => 'You are a new guest');
  const why = wordsOfError(refusal, { invalid_token: 'The server does not know you' });
  const about = note(`${why.replace(/\.$/, '')}. This page keeps trying.`);
  return section('Start over', form({ value: 'guest', text: 'Play as a new guest', send }, about));
}

/** @type {(umpire: Umpire, refusal?: Error) => void} */
function openDialog(umpire, refusal) {
  const player = { ...umpire.session };
  const closed = new AbortController();
  const account = refusal ? Promise.reject(refusal) : umpire.getAccount();
  const sections = player.userId
    ? [nameSection(umpire), signOutSection(umpire)]
    : [signInSection(umpire), registerSection(umpire), resetSection(umpire, account)];
  if (!player.userId) sections.push(nameSection(umpire));
  if (umpire.leftGuests.length > 0) sections.push(returnSection(umpire));
  if (refusal) sections.unshift(startOverSection(umpire, refusal));
  sections[0].toggleAttribute('open', true);

  const onclick = () => dialog.close();
  const dialog = el(
    'dialog',
    { id: 'account', 'aria-label': 'Your account' },
    el('h2', {}, 'Your account'),
    note(player.userId ? `Signed in as ${player.userId}` : 'You are playing as a guest.'),
    ...sections,
    el('button', { className: 'small close', 'aria-label': 'Close', onclick }, '×'),
  );
  if (player.userId) {
    const rest = note('Waiting for the server…', 'waiting');
    sections.at(-1)?.after(rest);
    account.then(
      (reply) => rest.replaceWith(...accountSections(umpire, reply, closed.signal)),
      (error) => rest.replaceWith(note(wordsOfError(error), 'problem')),
    );
  }
  // Another tab may change the player, whom these forms were not meant for.
  const stop = umpire.onSession((session) => {
    player.uuid ??= session?.uuid;
    if (session?.uuid !== player.uuid || session?.userId !== player.userId) dialog.close();
  });
  dialog.onclose = () => {
    stop();
    closed.abort();
    dialog.remove();
  };
  // What is typed here is not meant for the game behind it.
  dialog.onkeydown = dialog.onkeyup = (event) => event.stopPropagation();
  document.body.append(dialog);
  dialog.showModal();
  sections[0].querySelector('input')?.focus();
}

/** @param {Umpire} umpire */
export function accountButton(umpire) {
  /** @type {Error | undefined} Why the server will not have the session that the client keeps. */
  let refusal;
  umpire.onSession((session, reason) => (refusal = session ? reason : undefined));
  umpire.on('connection', () => (refusal = undefined));
  const button = el('button', { id: 'account-button', onclick: () => openDialog(umpire, refusal) });
  function show() {
    // The id may be an e-mail address, so it shows only in the dialog.
    const { userId, name } = umpire.session ?? {};
    button.textContent = userId ? (name ?? 'Account') : 'Sign in';
  }
  show();
  umpire.onSession(show);
  return button;
}
