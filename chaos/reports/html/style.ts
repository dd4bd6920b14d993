export const STYLE = `
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif;
  --line: #c9ced6; --dim: #59616e; --red: #fde3e1; --amber: #ffe9a8; --blue: #deebff; --green: #dcf3e3; --violet: #ece0fb; }
@media (prefers-color-scheme: dark) { :root {
  --line: #454c57; --dim: #a6afbc; --red: #5c2320; --amber: #5a4508; --blue: #1d3557; --green: #1c422a; --violet: #3f2b5c; } }
body { max-width: 84rem; margin: 0 auto; padding: 1rem 1.5rem 4rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin-bottom: .2rem; } h3 { margin-top: 0; } h4, summary { font-weight: 600; margin: 1rem 0 .3rem; }
nav a { margin-right: 1rem; } summary, button { cursor: pointer; } input, select, button { font: inherit; }
:focus-visible { outline: 3px solid Highlight; outline-offset: 2px; }
article { border: 1px solid var(--line); border-radius: 8px; padding: 1rem 1.25rem; margin: 1rem 0; }
dl { display: grid; grid-template-columns: 6rem 1fr; gap: .2rem 1rem; margin: 0; } dd { margin: 0; } dd button { font-size: .8rem; }
dt, .note, .call, .timeline tbody th { color: var(--dim); } .note { font-size: .85rem; }
.scroll { overflow: auto; overflow-wrap: break-word; } .scroll:has(.matrix) { max-height: 85vh; }
table { border-collapse: collapse; } th, td { padding: .2rem .7rem; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
thead th { position: sticky; top: 0; background: Canvas; vertical-align: bottom; } tbody th { font-weight: normal; }
.timeline { width: 100%; font-size: .85rem; } .timeline tbody th { text-align: right; border: 0; font-variant-numeric: tabular-nums; }
.timeline tr:hover { outline: 1px solid var(--line); }
.timeline td { border: 0; border-left: 1px solid var(--line); padding: 1px .4rem; min-width: 7rem; max-width: 20rem; }
td > span { display: inline-block; border-radius: 4px; padding: 0 .35rem; }
.attempt { background: var(--blue); } .compensation { background: var(--violet); } .effect { background: var(--green); }
.failure { background: var(--red); } .fault { background: var(--amber); } span.fault { outline: 1px solid; }
.matrix { font-size: .8rem; white-space: nowrap; } .matrix td { text-align: center; padding: .2rem; border-left: 1px solid var(--line); }
.matrix thead th + th { padding: .2rem 0; text-align: center; } .matrix thead th + th span { writing-mode: vertical-rl; rotate: 180deg; }
svg { width: min(100%, 38rem); margin-top: 1rem; font-size: 12px; fill: currentColor; }
.period { fill: #e0a800; fill-opacity: .22; stroke: #e0a800; stroke-dasharray: 3; } .grid { stroke: var(--line); } .cross { stroke: #d92d20; stroke-width: 2; }
`;
