// The bar at the top of every page.
import { el } from './dom.js';

/**
 * @param {Node[]} extras For the right of the bar.
 * @param {Record<string, string>} [pages] Each link's path, and what it says.
 */
export function mountFrame(extras, pages = {}) {
  const logo = el('img', { src: '/kit/icon.svg', alt: '', width: 26, height: 26 });
  const links = Object.entries(pages).map(([href, name]) =>
    el('a', { href, 'aria-current': location.pathname.startsWith(href) && 'page' }, name),
  );
  document.body.prepend(
    el(
      'header',
      { className: 'bar' },
      el('a', { className: 'brand', href: '/' }, logo, 'Umpire'),
      links.length > 0 && el('nav', { 'aria-label': 'Pages' }, ...links),
      el('div', { className: 'extras' }, ...extras),
    ),
  );
}
