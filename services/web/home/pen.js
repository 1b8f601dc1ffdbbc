// The few shapes that the cards' drawings are made of. Colours are the kit's, by name.
import { cssColor } from '../kit/kit.js';

export class Pen {
  #context;

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.#context = context;
    context.lineCap = context.lineJoin = 'round';
  }

  /** @type {(color: string, box: number[], radius?: number) => void} x, y, width and height. */
  box(color, [x, y, width, height], radius = 3) {
    this.#context.fillStyle = cssColor(color);
    this.#context.beginPath();
    this.#context.roundRect(x, y, width, height, radius);
    this.#context.fill();
  }

  /** @type {(color: string, x: number, y: number, radius: number) => void} */
  dot(color, x, y, radius) {
    this.box(color, [x - radius, y - radius, 2 * radius, 2 * radius], radius);
  }

  /** @type {(color: string, width: number, points: number[]) => void} x, y, x, y, … */
  line(color, width, points) {
    this.#trace(points);
    this.#context.strokeStyle = cssColor(color);
    this.#context.lineWidth = width;
    this.#context.stroke();
  }

  /** @type {(color: string, points: number[]) => void} */
  shape(color, points) {
    this.#trace(points);
    this.#context.fillStyle = cssColor(color);
    this.#context.fill();
  }

  /** @type {(color: string, text: string, x: number, y: number) => void} */
  text(color, text, x, y) {
    this.#context.fillStyle = cssColor(color);
    this.#context.font = 'bold 15px system-ui, sans-serif';
    this.#context.textAlign = 'center';
    this.#context.fillText(text, x, y);
  }

  /** @type {(opacity: number, draw: () => void) => void} */
  faintly(opacity, draw) {
    this.#context.globalAlpha = opacity;
    draw();
    this.#context.globalAlpha = 1;
  }

  /** @param {number[]} points */
  #trace(points) {
    this.#context.beginPath();
    for (let i = 0; i < points.length; i += 2) this.#context.lineTo(points[i], points[i + 1]);
  }
}
