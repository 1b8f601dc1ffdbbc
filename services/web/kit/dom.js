// Making and finding elements. Strings become text nodes, so a player's name is never markup.

/**
 * `el('button', { className: 'primary', onclick: start }, 'Start')`
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [properties] A name with a dash, and `role`, sets an attribute.
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes('-') || name === 'role') element.setAttribute(name, value);
    else Reflect.set(element, name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * `byId('side')`, or with its type, `byId('board', HTMLCanvasElement)`.
 * @template {HTMLElement} [Type=HTMLElement]
 * @param {string} id
 * @param {new () => Type} [type]
 * @returns {Type}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new TypeError(`No such element: #${id}`);
  return /** @type {Type} */ (element);
}

/**
 * Safe to call every frame: text that has not changed is not laid out or read aloud again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(id: string, title: string, ...children: (Node | string)[]) => HTMLElement} */
export function panel(id, title, ...children) {
  const heading = el('h2', {}, title);
  return el('section', { id, className: 'panel', 'aria-label': title }, heading, ...children);
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {Record<string, string>} choices Each value, and what its button says.
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function segmented(label, choices, chosen, onChoose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    function onclick() {
      for (const each of buttons) each.setAttribute('aria-pressed', String(each.value === value));
      onChoose(value);
    }
    return el('button', { type: 'button', value, onclick, 'aria-pressed': value === chosen }, text);
  });
  return el('div', { className: 'segmented', role: 'group', 'aria-label': label }, ...buttons);
}

/** @param {number} number */
export const formatNumber = (number) => number.toLocaleString('en');
