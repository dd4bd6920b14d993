const BASE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif;
  --page: #f6f8fa; --card: #fff; --text: #1f2328; --dim: #59636e; --line: #d1d9e0; --link: #0860ca;
  --red: #c21f2b; --red-bg: #ffebe9; --amber: #8a5c00; --amber-bg: #fff3bf; --green: #17722f; --green-bg: #dcf8e3;
  --blue: #0860ca; --blue-bg: #ddeeff; --violet: #7a45d6; --violet-bg: #f1e8ff; }
@media (prefers-color-scheme: dark) { :root {
  --page: #0d1117; --card: #151b23; --text: #e6edf3; --dim: #9fa8b3; --line: #3d444d; --link: #6cb0ff;
  --red: #ff8f88; --red-bg: #42191d; --amber: #e8bb4d; --amber-bg: #3d2f0a; --green: #5fd070; --green-bg: #13321e;
  --blue: #6cb0ff; --blue-bg: #142e52; --violet: #c4a0ff; --violet-bg: #2e2150; } }
* { box-sizing: border-box; } [hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere; }
nav, main { max-width: 78rem; margin: 0 auto; padding: .8rem 1.5rem; } main { padding: 0 1.5rem 4rem; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; } nav b { margin-right: auto; }
a { color: var(--link); } nav a { text-decoration: none; } nav a:hover { text-decoration: underline; }
h1 { font-size: 1.6rem; line-height: 1.3; margin: .5rem 0; } h2 { font-size: 1.25rem; margin: 1.5rem 0 .5rem; }
h3 { font-size: 1.15rem; margin: 0 0 .8rem; } p, ul, ol { margin: .4rem 0; } ul, ol { padding-left: 1.4rem; }
.part, summary { font-size: 1rem; font-weight: 600; margin: 1.3rem 0 .4rem; } details:first-child > summary { margin-top: 0; }
summary, button { cursor: pointer; } code { font: .87rem/1.5 ui-monospace, Menlo, Consolas, monospace; }
input, select, button { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 6px; padding: .2rem .6rem; max-width: 100%; }
button[aria-disabled=true] { color: var(--dim); cursor: default; background: var(--page); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; } [tabindex="-1"]:focus { outline: 0; }
.note { color: var(--dim); font-size: .87rem; font-weight: normal; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 1.1rem 1.3rem; margin: 0 0 1rem; }
.finding { border-top: 3px solid var(--red); } .mark { color: var(--red); }
.question { border-top: 3px solid var(--violet); } .question .mark { color: var(--violet); }
.alert { background: var(--red-bg); padding: .5rem .8rem; border-radius: 6px; } .partial { background: var(--amber-bg); }
.badge { display: inline-block; padding: 0 .55em; border-radius: .8em; font-size: .87em; font-weight: 600; background: var(--page); box-shadow: inset 0 0 0 1px var(--line); }
.violated, .broke.cell { color: var(--red); background: var(--red-bg); } .passed, .held { color: var(--green); background: var(--green-bg); }
.unproven { color: var(--violet); background: var(--violet-bg); } .inconclusive, .undecided, .missed { color: var(--amber); background: var(--amber-bg); }
.badge:is(.violated, .passed, .inconclusive, .unproven) { box-shadow: none; }
.term { all: unset; cursor: help; text-decoration: underline dotted; text-underline-offset: 3px; } .term:focus-visible { outline: 2px solid var(--link); }
[popover] { margin: auto; max-width: min(24rem, 92vw); padding: .6rem .9rem; background: var(--card); color: var(--text); border: 1px solid var(--dim); border-radius: 8px; box-shadow: 0 6px 24px #0005; }
@supports (position-area: bottom) { [popover] { margin: .3rem auto; position-area: bottom; position-try-fallbacks: flip-block; } }
#said { position: fixed; top: 0; clip-path: inset(50%); }
dl { display: grid; grid-template-columns: 9.5rem minmax(0, 1fr); gap: .4rem 1rem; margin: .5rem 0; } dt { color: var(--dim); } dd, dd > :is(ul, ol) { margin: 0; }
.row-fix { background: var(--green-bg); border-radius: 6px; padding: .3rem .6rem; } dt:has(+ .row-fix), dt:has(+ dd > .command) { padding-top: .3rem; }
.command { display: flex; gap: .6rem; align-items: start; background: var(--page); border-radius: 6px; padding: .25rem .3rem .25rem .6rem; }
.command code { flex: 1; min-width: 0; padding-top: .15rem; white-space: pre-wrap; } .command button { flex: none; font-size: .8rem; }
.folder { margin-top: .6rem; } .folder input { width: 28rem; } .links a { margin-right: .4rem; white-space: nowrap; }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; margin-top: .6rem; } .legend i { display: inline-block; font-style: normal; margin-right: .35rem; }
`;

const TABLES = `
.scroll { overflow-x: auto; } table { border-collapse: collapse; width: 100%; }
th, td { padding: .3rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
thead th { color: var(--dim); font-size: .87rem; white-space: nowrap; vertical-align: bottom; } tbody th { font-weight: normal; }
.stacked :is(th, td) { min-width: 8.5rem; } .trials tbody th { width: 52%; } .trials th a { font-size: .93rem; text-decoration: none; } .trials th a:hover { text-decoration: underline; } .trials tbody tr:hover { background: var(--page); }
.filter { display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center; margin-bottom: .5rem; } #find { width: 17rem; } .pager { margin-left: auto; }
.timeline { font-size: .87rem; } .timeline td { padding: .1rem .6rem; border: 0; } .timeline td:nth-child(2) { width: 28%; }
.timeline :is(td, th):first-child:not([colspan]) { width: 1%; white-space: nowrap; text-align: right; font-variant-numeric: tabular-nums; }
.timeline .call { color: var(--dim); } .timeline .attempt { background: var(--blue-bg); } .timeline .compensation { background: var(--violet-bg); }
.timeline .effect { background: var(--green-bg); } .timeline .failure { background: var(--red-bg); } .timeline .fault { background: var(--amber-bg); }
.matrix { width: auto; font-size: .82rem; } .matrix tbody th { min-width: 12rem; } .matrix :is(th, td) { padding-block: .15rem; vertical-align: middle; }
.matrix .status { white-space: nowrap; color: var(--dim); } .matrix .status b { color: var(--amber); }
.matrix thead th { vertical-align: bottom; } .matrix thead th:nth-child(n + 3) { padding: .3rem 0; text-align: center; font-weight: normal; }
.matrix thead th:nth-child(n + 3) > span { writing-mode: vertical-rl; rotate: 180deg; display: inline-block; }
.cell, .matrix td.cell { min-width: 1.85rem; padding: 0; text-align: center; white-space: nowrap; border: 1px solid var(--line); }
.cell a { display: block; color: inherit; font-weight: 600; } .cell.none, .cell.off { color: var(--dim); background: var(--page); }
.cell.none { background: repeating-linear-gradient(135deg, var(--page) 0 3px, var(--card) 3px 6px); } td.none span { opacity: .45; }
`;

const DRAWINGS = `
svg { display: block; width: 100%; overflow: visible; font-size: 12px; fill: currentColor; }
.lanes { list-style: none; padding: 0; border: 1px solid var(--line); border-radius: 6px; }
.lane { display: grid; grid-template-columns: 16rem minmax(0, 1fr); gap: 0 .8rem; align-items: center; padding: 0 .8rem; min-height: 2.1rem; line-height: 1.3; --ink: var(--blue); --fill: var(--blue-bg); }
.lane + .lane { border-top: 1px solid var(--line); } .lane > div { padding: .2rem 0; } .lane span { display: inline-block; } .lane:is(.other, .read, .events) b { font-weight: normal; }
.lane.compensation { border-top-style: dashed; --ink: var(--violet); --fill: var(--violet-bg); } .lane.compensation > div { padding-left: 1rem; }
.lane.broke { box-shadow: inset 4px 0 var(--red); background: color-mix(in srgb, var(--red-bg) 45%, transparent); }
.lane text { text-anchor: middle; } .bar rect { fill: var(--fill); stroke: var(--ink); } .bar text { fill: var(--ink); font-weight: 600; }
.bar.failed, .key.failed { --ink: var(--red); --fill: var(--red-bg); } .bar.late { --ink: var(--green); --fill: var(--green-bg); } .bar.open rect { stroke-dasharray: 3; } .bar rect.effect { fill: var(--green); stroke: none; }
.pin circle { stroke: var(--amber); stroke-width: 1.5; fill: var(--amber-bg); } .pin text { font-size: 10px; font-weight: 700; } 
.pin .before, .pin .after { font-size: 12px; fill: var(--amber); text-anchor: start; } .pin .before { text-anchor: end; } .narrow { display: none; }
.key { width: 1.1rem; height: .7rem; border-radius: 3px; border: 1px solid var(--ink); background: var(--fill); }
.key.ok { --ink: var(--blue); --fill: var(--blue-bg); } .key.undo { --ink: var(--violet); --fill: var(--violet-bg); }
.key.pin { --ink: var(--amber); --fill: var(--amber-bg); width: .7rem; border-radius: 50%; } .key.effect { --ink: var(--green); --fill: var(--green); height: 4px; }
.faults > li + li { margin-top: .3rem; } .faults .note { display: block; } .faults > li::marker { color: var(--amber); font-weight: 700; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 26rem), 1fr)); gap: 1rem 2rem; margin-top: 1.2rem; }
figure { margin: 0; } figcaption { font-weight: 600; margin-bottom: .4rem; } .plot { width: calc(100% - 3.2rem); margin-left: 2.7rem; }
.period { fill: var(--amber); fill-opacity: .14; } .grid { stroke: var(--line); } .plot circle { fill: var(--blue); }
.milestone { stroke: var(--amber); stroke-width: 1.5; } .milestone.ended { stroke-dasharray: 4 3; } .milestone.recovered { stroke: var(--green); }
.label { font-weight: 600; paint-order: stroke; stroke: var(--card); stroke-width: 4; } .cross { fill: var(--red); text-anchor: middle; font-size: 15px; }
`;

/** A wide table becomes a list, so that nothing has to be scrolled to sideways. */
const NARROW = `
@media (max-width: 70rem) {
  .matrix, .matrix tbody { display: block; } .matrix thead, .matrix td.cell.none, .about-none { display: none; }
  .matrix tr { display: flex; flex-wrap: wrap; gap: .2rem; padding: .4rem 0; border-bottom: 1px solid var(--line); }
  .matrix tbody th, .matrix .status { border: 0; padding: 0; min-width: 0; } .matrix tbody th { width: calc(100% - 6rem); font-weight: 600; }
  .matrix .unreached { border: 0; padding: 0; } .matrix .status { width: 5.7rem; text-align: right; }
  .matrix td.cell { display: flex; gap: .3rem; padding: 0 .4rem; border-radius: 4px; position: relative; } td.cell::before { content: attr(data-kind); }
  .cell a::after { content: ''; position: absolute; inset: 0; }
  .wide { display: none; } .narrow { display: inline; }
}
@media (max-width: 44rem) {
  nav, main { padding-inline: .6rem; } nav { column-gap: .8rem; } nav b { width: 100%; } .card { padding: .8rem .7rem; } h1 { font-size: 1.3rem; }
  dl, .lane { grid-template-columns: minmax(0, 1fr); } dl { gap: 0; } dt { margin-top: .6rem; font-size: .87rem; font-weight: 600; }
  .stacked thead { display: none; } .stacked, .stacked :is(tbody, tr, th, td), .trials tbody th { display: block; width: auto; }
  .stacked tr { padding: .4rem 0; border-bottom: 1px solid var(--line); } .stacked :is(th, td) { border: 0; padding: 0; } .stacked tbody th { font-weight: 600; }
  td[data-label]:not(:empty)::before { content: attr(data-label) ': '; color: var(--dim); }
  .timeline :is(td, th) { padding-inline: .25rem; } .timeline td:nth-child(2) { width: 34%; } .pager { margin: 0; } #find { width: 14rem; }
}
`;

export const STYLE = BASE + TABLES + DRAWINGS + NARROW;
