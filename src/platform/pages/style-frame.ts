/** The colours of both schemes, the header, and the controls. */
export const FRAME_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f9; --card: #fff; --line: #e0e3ea; --edge: #868ea0; --text: #1a1f2c; --muted: #586174;
  --accent: #3451c6; --on-accent: #fff; --bar: #4c6ef5; --pale-bar: #b4c2fb;
  --good: #14693a; --good-wash: #e2f5e9; --warn: #7d4e00; --warn-wash: #fdf0d0;
  --bad: #b01e28; --bad-wash: #fde7e8; --busy: #2d47b0; --busy-wash: #e6ebfe; --wash: #eceef3;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1219; --card: #181c26; --line: #2a303f; --edge: #6b748a; --text: #e6e9f0; --muted: #a0a9bc;
    --accent: #9db1ff; --on-accent: #0f1219; --bar: #7f98fa; --pale-bar: #414f88;
    --good: #74d99b; --good-wash: #14301f; --warn: #f2c261; --warn-wash: #372a0d;
    --bad: #ff9b9f; --bad-wash: #411a1e; --busy: #adbdff; --busy-wash: #202a52; --wash: #252b39;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 0.875rem/1.5 Inter, system-ui, sans-serif;
}
h1, h2, p, figure, dl, dd { margin: 0; }
h1 { font-size: 1.5rem; line-height: 1.25; letter-spacing: -0.02em; }
h2 { font-size: 1rem; }
a { color: var(--accent); text-underline-offset: 0.15em; }
code, pre { font: 0.8125rem/1.55 ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; }
small { font-size: 0.78rem; }
small, .muted { color: var(--muted); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
main:focus-visible { outline: none; }
.skip { position: absolute; top: -4rem; padding: 0.6rem 1rem; background: var(--card); }
.skip:focus { top: 0.5rem; }

header, main { padding-inline: max(1rem, 50% - 38rem); }
header {
  display: flex; flex-wrap: wrap; align-items: center; gap: 0.4rem 0.75rem; padding-top: 0.75rem;
  background: var(--card); border-bottom: 1px solid var(--line);
}
.brand {
  display: flex; align-items: center; gap: 0.5rem; margin-right: auto;
  color: inherit; font-size: 1.1rem; font-weight: 700; text-decoration: none;
}
[role=search] { display: flex; flex: 0 1 30rem; min-width: 0; gap: 0.4rem; }
[role=search] input { flex: 1; width: 0; }
nav { display: flex; flex-wrap: wrap; gap: 0 1.4rem; }
header nav { width: 100%; }
header nav a {
  padding: 0.55rem 0; border-bottom: 2px solid transparent;
  color: var(--muted); font-weight: 500; text-decoration: none;
}
header nav a:hover { color: var(--text); }
header nav [aria-current=page] { border-color: var(--accent); color: var(--text); font-weight: 600; }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; padding-block: 1.25rem 3rem; }
main.bare { width: min(26rem, 100% - 2rem); margin: 14vh auto 0; padding: 1.75rem; }
.bare form { display: grid; gap: 1rem; }
.heading, .tools, .filters { display: flex; flex-wrap: wrap; align-items: center; gap: 0.5rem; }
.heading { justify-content: space-between; }

label { display: grid; gap: 0.2rem; color: var(--muted); font-size: 0.78rem; font-weight: 500; }
input, select, button, .button {
  min-width: 0; min-height: 2.125rem; padding: 0.3rem 0.7rem;
  border: 1px solid var(--edge); border-radius: 0.4rem;
  background: var(--card); color: var(--text); font: inherit; font-size: 0.875rem;
}
label input, label select { width: 100%; height: 2.25rem; }
::placeholder { color: var(--muted); font-weight: 400; }
button, .button {
  display: inline-flex; align-items: center; justify-content: center; border-color: var(--line);
  font-weight: 500; white-space: nowrap; text-decoration: none; cursor: pointer;
}
button:hover, .button:hover { background: var(--wash); }
.button[aria-current=true] { border-color: var(--accent); background: var(--busy-wash); font-weight: 600; }
button.primary { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
button.quiet { border-color: transparent; color: var(--muted); }
td button, td .button { min-height: 1.65rem; padding: 0 0.55rem; font-size: 0.78rem; }
[aria-invalid=true] { border: 2px solid var(--bad); }
/* With no script, a page refreshes by reloading, which would wipe what is typed. */
@media (scripting: none) { [data-refresh] [role=search] { display: none; } }
.filters { align-items: end; }
.filters label { flex: 1 1 8rem; max-width: 12rem; }
.filters a { padding: 0.4rem; }

@media (max-width: 48rem) {
  [role=search] { flex-basis: 100%; order: 1; }
  header nav { order: 2; column-gap: 1rem; }
  .filters label { flex: 1 1 40%; max-width: none; }
  /* Safari zooms in on a field with smaller text. */
  input, select { font-size: 1rem; }
  td button, td .button { min-height: 2.25rem; padding: 0 0.8rem; }
}
`;
