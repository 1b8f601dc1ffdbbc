// The controls that ask for a new board: the presets, a custom size, and New game.
import { byId, segmented } from '../kit/kit.js';

/** @type {Record<string, string>} */
export const DIFFICULTIES = {
  beginner: 'Beginner',
  intermediate: 'Intermediate',
  expert: 'Expert',
  custom: 'Custom',
};

/**
 * @param {(choice: object) => void} onChoose Is given the payload for `newBoard`.
 * @returns {(board: Record<string, any>) => void} Shows a board's size as the chosen one.
 */
export function mountSizes(onChoose) {
  const form = byId('custom', HTMLFormElement);
  const inputs = [...form.querySelectorAll('input')];
  const presets = segmented('Difficulty', DIFFICULTIES, '', (difficulty) => {
    form.hidden = difficulty !== 'custom';
    if (form.hidden) onChoose({ difficulty });
  });
  byId('sizes').prepend(presets);

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    onChoose(Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber])));
  });
  // Given no size, the server uses the player's last.
  byId('new-game').onclick = () => (form.hidden ? onChoose({}) : form.requestSubmit());

  return (board) => {
    for (const button of presets.querySelectorAll('button')) {
      button.setAttribute('aria-pressed', String(button.value === board.difficulty));
    }
    form.hidden = board.difficulty !== 'custom';
    if (!form.hidden) for (const input of inputs) input.value = board[input.name];
  };
}
