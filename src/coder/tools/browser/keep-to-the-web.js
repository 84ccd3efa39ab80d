// This script runs in every page. Chromium itself keeps a page from opening file: addresses, but it would hand mailto:
// and similar schemes to another program.
globalThis.navigation?.addEventListener('navigate', (event) => {
  if (/^(https?|blob|about|data|javascript):/.test(event.destination.url)) return;
  event.preventDefault();
  console.error(`Not opened, since it is no http or https address: ${event.destination.url}`);
});
