// The bar at the top of every page.
import { el } from './dom.js';

const PAGES = {
  '/runner/': 'Runner',
  '/defense/': 'Defence',
  '/routes/': 'Routes',
  '/minesweeper/': 'Minesweeper',
  '/race/': 'Race',
  '/console/': 'Console',
};

/** @param {...Node} extras For the right of the bar. */
export function mountFrame(...extras) {
  const logo = el('img', { src: '/kit/icon.svg', alt: '', width: 26, height: 26 });
  const links = Object.entries(PAGES).map(([href, name]) =>
    el('a', { href, 'aria-current': location.pathname.startsWith(href) && 'page' }, name),
  );
  document.body.prepend(
    el(
      'header',
      { className: 'bar' },
      el('a', { className: 'brand', href: '/' }, logo, 'Umpire'),
      el('nav', { 'aria-label': 'Pages' }, ...links),
      el('div', { className: 'extras' }, ...extras),
    ),
  );
}
