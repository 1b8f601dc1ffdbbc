// Like the existing runner games, this page stores nothing.
/* global io */
const transports = new URLSearchParams(location.search).get('transports').split(',');
io({ transports }).on('connection', ({ uuid }) => {
  document.getElementById('player').textContent = uuid;
});
