// A canvas that fits its place and stays sharp, drawn on in units of the game's own choosing.

/**
 * The canvas is as wide as CSS makes it, and keeps the shape of `width` by `height` units, which
 * CSS can read as `--aspect`.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number, draw?: () => void}} options A change of size wipes a
 *   canvas, so `draw` is called after each, the first time before the next frame is shown.
 */
export function crispCanvas(canvas, { width, height, draw }) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

  function fit() {
    canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
    canvas.height = Math.max(1, Math.round((canvas.width * height) / width));
    context.setTransform(canvas.width / width, 0, 0, canvas.height / height, 0, 0);
  }

  /** @type {(newWidth: number, newHeight: number) => void} Changes the units, and wipes it. */
  function resize(newWidth, newHeight) {
    [width, height] = [newWidth, newHeight];
    canvas.style.aspectRatio = `${width} / ${height}`;
    canvas.style.setProperty('--aspect', String(width / height));
    fit();
  }

  /** @param {{clientX: number, clientY: number}} event Returns its place, in the game's units. */
  function pointOf({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const x = ((clientX - box.left) * width) / box.width;
    return { x, y: ((clientY - box.top) * height) / box.height };
  }

  resize(width, height);
  new ResizeObserver(() => {
    fit();
    draw?.();
  }).observe(canvas);
  return { context, resize, pointOf };
}

/** @param {(nowMs: number) => void} draw Called before each frame, until the result is called. */
export function everyFrame(draw) {
  let next = requestAnimationFrame(function frame(nowMs) {
    next = requestAnimationFrame(frame);
    draw(nowMs);
  });
  return () => cancelAnimationFrame(next);
}

/** @param {string} name A colour of kit.css, such as `accent`. Look it up once, not every frame. */
export const cssColor = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Whether to leave out motion that is only decoration. */
export const prefersStillness = () => matchMedia('(prefers-reduced-motion: reduce)').matches;
