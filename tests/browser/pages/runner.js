// The quick pack's runner game in two halves, with Umpire's client.
import { Umpire } from './umpire.js';

const umpire = new Umpire();
const element = (id) => document.getElementById(id);
const show = (id, text) => (element(id).textContent = text);
umpire.on('connection', ({ uuid }) => show('player', uuid));
umpire.onState((state) => show('state', state));

async function runTo(score) {
  while ((await umpire.call('getState')).run.score < score) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

async function advance({ stage, nextStage, nextStageScore }) {
  await runTo(nextStageScore);
  const moved = await umpire.call('moveStage', { currentStage: stage, targetStage: nextStage });
  show('stage', moved.stage);
  return moved;
}

let run;
element('start').onclick = async () => {
  run = await advance(await umpire.call('gameStart', { game: 'runner' }));
};
element('finish').onclick = async () => {
  await advance(run);
  const { message, score } = await umpire.call('gameEnd', { score: 600 });
  show('result', `${message}: ${score}`);
};
