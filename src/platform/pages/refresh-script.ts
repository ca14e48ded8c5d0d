/**
 * Replaces a page's content in place, which leaves alone what is being typed. A page that can no longer
 * be fetched says so, and does not go on showing the last good news as current.
 */
export const REFRESH_SCRIPT = `
const everyMs = 1000 * document.body.dataset.refresh;
const main = document.querySelector('main');
const controls = () => [...main.querySelectorAll('a, button, summary')];
const isInUse = () => main.querySelector('input:focus, select:focus, :active') || !getSelection().isCollapsed;
let shownAt = new Date();

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(2 * everyMs) });
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!response.ok || !page.querySelector('main#content')) throw new Error(response.statusText);
  if (isInUse()) return;
  const focused = controls().indexOf(document.activeElement);
  const open = [...main.querySelectorAll('details')].map((details) => details.open);
  main.replaceChildren(...page.querySelector('main').childNodes);
  main.querySelectorAll('details').forEach((details, index) => (details.open = open[index]));
  controls()[focused]?.focus({ preventScroll: true });
  shownAt = new Date();
  return page.body.dataset.refresh === undefined;
}

function warn() {
  if (main.querySelector('#outdated')) return;
  const notice = Object.assign(document.createElement('p'), { id: 'outdated', className: 'notice bad', role: 'alert' });
  notice.textContent = 'This page cannot be refreshed, and shows how things stood at ' + shownAt.toLocaleTimeString() + '. Reload it to see why.';
  main.prepend(notice);
  main.querySelector('.verdict')?.remove();
}

const plan = () => setTimeout(() => refresh().catch(warn).then((isDone) => isDone || plan()), everyMs);
plan();
`;
