// The board as a grid of buttons. It knows only the faces that the server has shown it.

/** @typedef {number | 'hidden' | 'flag' | 'question' | 'mine' | 'exploded' | 'wrong'} Face */
/** @typedef {{x: number, y: number}} Place */

const WORDS = {
  hidden: 'hidden',
  flag: 'flagged',
  question: 'question mark',
  mine: 'mine',
  exploded: 'exploded mine',
  wrong: 'wrongly flagged',
};

export class Grid {
  width = 0;
  height = 0;
  /** @type {HTMLButtonElement[]} */
  #cells = [];
  /** @type {HTMLButtonElement | undefined} The one cell that Tab stops at. */
  #tabStop;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.addEventListener('focusin', ({ target }) => {
      if (target instanceof HTMLButtonElement) this.#setTabStop(target);
    });
  }

  /**
   * Covers every cell.
   * @param {number} width
   * @param {number} height
   */
  reset(width, height) {
    if (width !== this.width || height !== this.height) this.#build(width, height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) this.#draw(x, y, 'hidden');
    }
  }

  get hasOpenCell() {
    return this.element.querySelector('.open') !== null;
  }

  get faces() {
    return `${this.width} ${this.#cells.map((cell) => cell.dataset.face)}`;
  }

  /**
   * @param {[x: number, y: number, face: Face][]} cells
   * @param {boolean} isLost Then every mine shows as one, so a flag that is left was wrong.
   */
  show(cells, isLost) {
    for (const [x, y, face] of cells) this.#draw(x, y, face);
    if (!isLost) return;
    this.#cells.forEach(({ dataset }) => {
      if (dataset.face === 'flag') this.#draw(Number(dataset.x), Number(dataset.y), 'wrong');
    });
  }

  /**
   * @param {Event} event
   * @returns {Place | null} The cell that it happened on.
   */
  placeOf({ target }) {
    if (!(target instanceof HTMLButtonElement)) return null;
    return { x: Number(target.dataset.x), y: Number(target.dataset.y) };
  }

  /** @param {Place} place Beyond an edge means at that edge. */
  focus({ x, y }) {
    const column = Math.max(0, Math.min(x, this.width - 1));
    const row = Math.max(0, Math.min(y, this.height - 1));
    this.#cells[row * this.width + column].focus();
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #build(width, height) {
    this.width = width;
    this.height = height;
    this.#cells = Array.from({ length: width * height }, (_, index) => {
      const cell = document.createElement('button');
      cell.dataset.x = String(index % width);
      cell.dataset.y = String(Math.floor(index / width));
      cell.tabIndex = -1;
      return cell;
    });
    this.#setTabStop(this.#cells[0]);
    this.element.style.setProperty('--columns', String(width));
    this.element.style.setProperty('--rows', String(height));
    this.element.replaceChildren(...this.#cells);
  }

  /** @param {HTMLButtonElement} cell */
  #setTabStop(cell) {
    if (this.#tabStop) this.#tabStop.tabIndex = -1;
    this.#tabStop = cell;
    cell.tabIndex = 0;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {Face} face
   */
  #draw(x, y, face) {
    const cell = this.#cells[y * this.width + x];
    if (cell.dataset.face === String(face)) return;
    const isOpen = typeof face === 'number';
    cell.dataset.face = String(face);
    cell.className = isOpen ? 'cell open' : 'cell';
    cell.textContent = isOpen && face > 0 ? String(face) : '';
    const words = isOpen ? `${face} nearby` : WORDS[face];
    cell.setAttribute('aria-label', `Row ${y + 1}, column ${x + 1}: ${words}`);
  }
}
