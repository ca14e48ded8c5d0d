/** Cards, tables and plots. On a phone, each row of a table becomes a block of labelled values. */
export const CONTENT_STYLE = `
.card { border: 1px solid var(--line); border-radius: 0.65rem; background: var(--card); }
section.card, figure.card { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 0.6rem; padding: 1rem; }
.good { --ink: var(--good); --tint: var(--good-wash); --sign: '✓'; }
.warn { --ink: var(--warn); --tint: var(--warn-wash); --sign: '!'; }
.bad { --ink: var(--bad); --tint: var(--bad-wash); --sign: '✕'; }
.busy { --ink: var(--busy); --tint: var(--busy-wash); --sign: '●'; }
.plain { --ink: var(--muted); --tint: var(--wash); --sign: '○'; }
.badge {
  display: inline-block; padding: 0.05rem 0.55rem; border-radius: 1rem; white-space: nowrap;
  background: var(--tint); color: var(--ink); font-size: 0.78rem; font-weight: 600;
}
.badge::before { content: var(--sign); margin-right: 0.35em; font-size: 0.85em; }
/* The second click of a double click may land on this page, on a button that was not meant. */
[data-after] { animation: ignore-clicks 0.7s; }
[data-after=link] :is(a, summary, form:not([method=post])) { pointer-events: auto; }
@keyframes ignore-clicks { from, to { pointer-events: none; } }
.notice { padding: 0.7rem 1rem; border-radius: 0.5rem; background: var(--tint, var(--busy-wash)); color: var(--ink, var(--busy)); }

section.verdict { border-color: var(--ink); background: var(--tint); }
.verdict h2 { display: flex; align-items: center; gap: 0.65rem; color: var(--ink); font-size: 1.25rem; }
.verdict h2::before {
  content: var(--sign); display: grid; flex: none; place-items: center; width: 1.9rem; height: 1.9rem;
  border-radius: 50%; background: var(--ink); color: var(--card); font-size: 1rem;
}
.verdict .badge { background: var(--card); }
ul, ol { display: grid; gap: 0.4rem; margin: 0; padding-left: 1.25rem; }
li small, td small { display: block; }
.tiles, .plots { display: grid; gap: 1rem; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); }
.tiles .card { display: grid; padding: 0.7rem 1rem; color: inherit; text-decoration: none; }
.tiles a:hover { border-color: var(--accent); }
.tiles b { font-size: 1.5rem; line-height: 1.3; letter-spacing: -0.02em; }
.plots { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
.plot { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0.2rem 0.5rem; color: var(--muted); font-size: 0.72rem; }
.plot svg { width: 100%; height: 7.5rem; overflow: visible; }
.plot line { stroke: var(--line); vector-effect: non-scaling-stroke; }
.scale, .times { display: flex; justify-content: space-between; white-space: nowrap; }
.scale { flex-direction: column; margin-block: -0.55rem; text-align: right; }
.times { grid-column: 2; }
figcaption { margin-bottom: 0.5rem; }
.front { fill: var(--bar); }
.behind { fill: var(--pale-bar); }
summary { width: fit-content; color: var(--muted); font-size: 0.78rem; line-height: 1.5rem; cursor: pointer; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.5rem 0.75rem; text-align: left; unicode-bidi: isolate; overflow-wrap: break-word; }
th { color: var(--muted); font-size: 0.75rem; font-weight: 600; white-space: nowrap; }
td { border-top: 1px solid var(--line); }
td:first-child, td small, td code, td .text { overflow-wrap: anywhere; }
td:first-child { min-width: 10rem; }
td a { text-decoration: none; font-weight: 500; }
td a:hover, td small a { text-decoration: underline; }
td .tools { gap: 0.3rem; flex-wrap: nowrap; }
time { white-space: nowrap; }
.empty { padding: 2.25rem 1rem; color: var(--muted); text-align: center; }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(13rem, 45%), 1fr)); gap: 0.8rem 1rem; }
dd time { white-space: normal; }
dt { color: var(--muted); font-size: 0.75rem; font-weight: 600; }
.timeline { gap: 0; padding-left: 0.3rem; list-style: none; }
.timeline li { position: relative; padding: 0 0 0.7rem 1.1rem; border-left: 2px solid var(--line); }
.timeline li:last-child { padding-bottom: 0; border-color: transparent; }
.timeline li::before {
  content: ''; position: absolute; top: 0.35rem; left: -6px; width: 10px; height: 10px;
  border-radius: 50%; background: var(--bar);
}
pre { margin: 0; padding: 0.75rem; border-radius: 0.4rem; background: var(--page); white-space: pre-wrap; }

@media (max-width: 64rem) {
  table, tbody { display: block; }
  thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(8rem, 1fr)); gap: 0.4rem 0.75rem; padding: 0.75rem 1rem; }
  tr + tr { border-top: 1px solid var(--line); }
  td { padding: 0; border: 0; overflow-wrap: anywhere; }
  td:first-child, td:has(.tools, .text) { grid-column: 1 / -1; }
  td:empty { display: none; }
  td:not(:first-child, :has(.tools, details))::before { content: attr(data-label); display: block; color: var(--muted); font-size: 0.72rem; }
  td .tools { flex-wrap: wrap; }
  .badge { white-space: normal; }
}
`;
