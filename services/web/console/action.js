// The dialog in which an operator confirms an action, and says why.
import { el } from '../kit/dom.js';
import { notify } from '../kit/notices.js';
import { asConsoleError, ask, newRequestId } from './api.js';
import { box, button, field } from './parts.js';

const UNSURE = 'It may have happened. Trying again will not do it twice.';

/**
 * @typedef {object} Action
 * @property {string} name The request.
 * @property {string} verb What its button says.
 * @property {string} title
 * @property {string} about What will follow.
 * @property {string} done The notice of success.
 * @property {(form: FormData) => object} body
 * @property {Node[]} [fields]
 * @property {boolean} [isHarsh]
 * @property {(result: import('./api.js').Reply) => Node[] | void} [onDone] What it returns is
 *   shown in place of the form.
 */

/** A refusal quotes the request's fields, which the operator knows by their labels. */
const withLabels = (/** @type {string} */ message, /** @type {HTMLFormElement} */ form) =>
  message.replace(/'(\w+)'/g, (quoted, name) => {
    const label = form.querySelector(`.field:has([name="${name}"])`);
    return label ? `“${label.firstChild?.textContent}”` : quoted;
  });

/** @param {Action} action @param {() => void} onClose */
function confirmAction(action, onClose) {
  const fields = el('fieldset', {}, ...(action.fields ?? []), field('Note for the log', 'note'));
  const problem = el('p', { className: 'problem', role: 'alert' });
  const submit = el('button', { className: action.isHarsh ? 'danger' : 'primary' }, action.verb);
  const form = el('form', { className: 'stack', onsubmit: send },
    el('h2', {}, action.title), el('p', { className: 'muted' }, action.about), fields, problem,
    box('row ends', button('Cancel', '', () => dialog.close()), submit));
  /** @type {HTMLDialogElement} */
  const dialog = el('dialog', { id: 'action', 'aria-label': action.title, onclose: close }, form);
  /** @type {object | null} A request whose outcome is not known yet. Only it may be sent. */
  let unsettled = null;

  async function send(/** @type {Event} */ event) {
    event.preventDefault();
    const data = new FormData(form);
    unsettled ??= { ...action.body(data), note: data.get('note'), requestId: newRequestId() };
    submit.disabled = fields.disabled = true;
    try {
      const { result } = await ask(action.name, unsettled);
      notify(action.done, 'good');
      const shown = action.onDone?.(result);
      if (!shown) return dialog.close();
      const closer = button('Close', 'primary', () => dialog.close());
      form.replaceChildren(el('h2', {}, action.title), ...shown, box('row ends', closer));
      closer.focus();
    } catch (error) {
      const { message, isFinal } = asConsoleError(error);
      if (isFinal) unsettled = null;
      problem.textContent = isFinal ? withLabels(message, form) : `${message}. ${UNSURE}`;
      if (!dialog.open) notify(problem.textContent, 'bad');
      fields.disabled = !isFinal;
      submit.textContent = isFinal ? action.verb : 'Try again';
      submit.disabled = false;
      submit.focus();
    }
  }

  function close() {
    dialog.remove();
    onClose();
  }

  document.body.append(dialog);
  dialog.showModal();
}

/** A button that opens an action's dialog. Its value is the request's name. */
export function actionButton(
  /** @type {Action} */ action, /** @type {() => void} */ onClose, className = 'small',
) {
  const tone = action.isHarsh ? 'danger' : '';
  const opener = button(action.verb, `${className} ${tone}`, () => confirmAction(action, onClose));
  opener.value = action.name;
  opener.title = action.title;
  return opener;
}
