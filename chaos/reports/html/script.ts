/** Runs in the page. It draws one page of trials at a time, so that their number does not matter. */
export const SCRIPT = `
const PAGE = 100;
const trials = JSON.parse(document.getElementById('data').textContent);
const [find, verdict, count, previous, next] = ['find', 'verdict', 'count', 'previous', 'next'].map((id) => document.getElementById(id));
let first = 0;

function show(from) {
  const words = find.value.split(' ');
  const found = trials.filter(([id, own]) => (!verdict.value || own === verdict.value) && words.every((word) => id.includes(word)));
  if (from > 0 && from >= found.length) return;
  first = Math.max(0, from);
  const body = document.querySelector('#trials tbody');
  body.replaceChildren();
  for (const trial of found.slice(first, first + PAGE)) {
    const row = body.insertRow();
    for (const text of trial) row.insertCell().textContent = text;
  }
  count.textContent = found.length ? first + 1 + ' to ' + (first + body.rows.length) + ' of ' + found.length : 'none';
}

// A run that was downloaded is no longer where its commands say.
if (location.protocol === 'file:' && location.pathname.endsWith('/report.html')) {
  const folder = decodeURIComponent(location.pathname).slice(0, -'/report.html'.length);
  const word = "'" + folder.split("'").join("'\\\\''") + "'";
  for (const code of document.querySelectorAll('[data-command]'))
    code.textContent = code.dataset.command.replace(/^\\S+ \\S+/, (start) => start + ' --run ' + word);
}

find.oninput = verdict.onchange = () => show(0);
previous.onclick = () => show(first - PAGE);
next.onclick = () => show(first + PAGE);
document.onclick = ({ target }) => {
  if (target.matches('dd button')) navigator.clipboard.writeText(target.previousElementSibling.textContent).then(() => (target.textContent = 'Copied'));
  if (target.dataset.find) [find.value, verdict.value] = [target.dataset.find, ''], show(0);
};
show(0);
`;
