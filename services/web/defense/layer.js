// Keeps a picture that seldom changes, so that a frame copies it instead of drawing it again.

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * The result fills the pen's canvas with the picture. It calls `draw` only when `subject` or the
 * canvas's size has changed.
 * @returns {(pen: Pen, subject: object, draw: (layer: Pen) => void) => void}
 */
export function keptLayer() {
  const canvas = document.createElement('canvas');
  const layer = /** @type {Pen} */ (canvas.getContext('2d', { alpha: false }));
  let kept = '';

  return (pen, subject, draw) => {
    const { width, height } = pen.canvas;
    const wanted = JSON.stringify([width, height, subject]);
    if (wanted !== kept) {
      kept = wanted;
      Object.assign(canvas, { width, height });
      layer.setTransform(pen.getTransform());
      draw(layer);
    }
    pen.save();
    pen.resetTransform();
    pen.drawImage(canvas, 0, 0);
    pen.restore();
  };
}
