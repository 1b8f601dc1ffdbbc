// The code that the manual shows.
import { readFileSync } from 'node:fs';
import { SOURCE_DIR } from './cluster.js';

/** The page's fenced blocks in that language. `page` is from docs/, and has no `.md`. */
export function blocks(page, language) {
  const text = readFileSync(`${SOURCE_DIR}docs/${page}.md`, 'utf8');
  return [...text.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map((m) => m[1]);
}
