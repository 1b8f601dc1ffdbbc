// The bar's links. They are not the kit's, since `--web` serves the kit without these games.
export const LINKS = {
  '/runner/': 'Runner',
  '/defense/': 'Defence',
  '/routes/': 'Routes',
  '/minesweeper/': 'Minesweeper',
  '/race/': 'Race',
  '/console/': 'Console',
};
