/** What every page shares. A tone class (good, bad, warn, plain) sets --tone and --tint for what it holds. */
export const BASE_STYLES = `
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --line: #e2e1dc; --text: #1f2328; --muted: #62676e; --accent: #2757c4;
  --good: #17703a; --good-tint: #e3f4e8; --bad: #b92631; --bad-tint: #fde9e9; --warn: #8c5a00; --warn-tint: #fdf1d6;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #131518; --card: #1b1e23; --line: #30353c; --text: #e6e8eb; --muted: #9ba3ad; --accent: #86aefc;
    --good: #62cf89; --good-tint: #16301f; --bad: #ff8f8f; --bad-tint: #3b1d20; --warn: #e8b955; --warn-tint: #372c13;
  }
}
.good { --tone: var(--good); --tint: var(--good-tint) }
.bad { --tone: var(--bad); --tint: var(--bad-tint) }
.warn { --tone: var(--warn); --tint: var(--warn-tint) }
.plain { --tone: var(--muted); --tint: var(--page) }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 Inter, system-ui, sans-serif }
main { max-width: 62rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; overflow-wrap: anywhere }
nav { margin-bottom: 1rem }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.25; letter-spacing: -.02em }
h1 .badge { font-size: .95rem; vertical-align: .25em }
h2 { margin: 2.25rem 0 .75rem; font-size: 1.1rem; letter-spacing: -.01em }
p { margin: .4rem 0 }
a { color: var(--accent); text-decoration: none }
a:hover { text-decoration: underline }
code, pre { font: .86em/1.5 var(--mono) }
pre { margin: 0; white-space: pre-wrap }
summary { cursor: pointer }
.muted { color: var(--muted) }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.scroll { overflow-x: auto; overflow-wrap: normal }
.badge { display: inline-block; padding: .1em .65em; border-radius: 1em; background: var(--tint); color: var(--tone);
  font-size: .8rem; font-weight: 600; letter-spacing: 0; white-space: nowrap }
.meter { display: block; height: 5px; min-width: 3rem; border-radius: 3px; background: var(--line); overflow: hidden }
.meter span { display: block; height: 100%; background: var(--tone, var(--accent)) }
table { width: 100%; border-collapse: collapse }
th, td { padding: .5rem .9rem; text-align: left; vertical-align: top }
thead th { color: var(--muted); font-size: .8rem; font-weight: 500 }
tbody tr { border-top: 1px solid var(--line) }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.whole, time { white-space: nowrap }
.notice { margin-top: .75rem; padding: .6rem 1rem; border-radius: 10px; background: var(--tint) }
.notice strong { color: var(--tone); white-space: pre-wrap }
.list { margin: 0; padding: 0; list-style: none }
.list > li { padding: .65rem 1rem }
.list > li + li { border-top: 1px solid var(--line) }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
@media (max-width: 52rem) { .wide { display: none } }
@media (max-width: 40rem) {
  main { padding: 1.25rem .75rem 3rem }
  h1 { font-size: 1.35rem }
  th, td { padding: .45rem .6rem }
}
`;

/** For the forms and the menu of a page that a server sends. */
export const SERVED_STYLES = `
.menu { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; margin-bottom: 1.5rem; padding-bottom: .75rem;
  border-bottom: 1px solid var(--line) }
button, .button, input, select, textarea { max-width: 100%; padding: .35rem .75rem; border: 1px solid var(--muted);
  border-radius: 7px; background: var(--card); color: var(--text); font: inherit }
button, .button { display: inline-block; font-size: .9rem; font-weight: 500; cursor: pointer; overflow-wrap: normal }
button:hover, .button:hover { border-color: var(--accent); text-decoration: none }
.primary { border-color: var(--accent); background: var(--accent); color: var(--card) }
.danger { border-color: var(--bad); color: var(--bad) }
::placeholder { color: var(--muted) }
input[type=checkbox] { accent-color: var(--accent) }
[aria-busy] button { cursor: progress; opacity: .6 }
.actions { display: flex; flex-wrap: wrap; gap: .5rem; align-items: baseline; margin: 1rem 0 }
.inline { display: inline-flex; flex-wrap: wrap; gap: .4rem; align-items: baseline; max-width: 100% }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: .75rem; justify-items: start; margin-top: .75rem; padding: 1rem }
.field { display: grid; grid-template-columns: minmax(0, 1fr); gap: .2rem; width: 100%; font-weight: 500 }
.field > :last-child, .field small { font-weight: 400 }
.confirm[open] { flex-basis: 100% }
[role=alert] { width: 100%; white-space: normal }
[role=alert]:empty { display: none }
#connection { position: fixed; inset: auto 0 0; margin: 0; background: var(--tint); text-align: center }
#connection:not(:empty) { padding: .6rem }
`;

/** For the pages of one session. */
export const SESSION_STYLES = `
.prompt { white-space: pre-wrap }
.tiles { display: grid; grid-template-columns: repeat(4, 1fr); gap: .75rem; margin-top: 1.25rem }
.tile { padding: .8rem 1rem }
.tile strong { display: block; margin-bottom: .3rem; font-size: 1.8rem; line-height: 1.25; letter-spacing: -.02em }
.tile small { display: block; margin-top: .45rem; color: var(--muted); font-size: .8rem; line-height: 1.35 }
:target { scroll-margin: 2rem }
details > :target { scroll-margin: 6rem }
.row:target, li:target, li:has(:target) { outline: 2px solid var(--accent); outline-offset: -1px; border-radius: 10px }
.finding { display: grid; grid-template-columns: 9.5rem 1fr; gap: .25rem .75rem; align-items: baseline }
.finding .badge { justify-self: start }
.finding small, .finding span span { display: block }
.finding span span small { display: inline }
.finding a { margin-left: .4rem; font-size: .85rem; white-space: nowrap }
.chart { margin: .75rem 0 0; padding: .8rem 1.5rem 2.25rem 3rem }
.chart figcaption { margin: 0 0 1rem -2rem; color: var(--muted); font-size: .85rem }
.chart svg { display: block; width: 100%; height: 9rem; overflow: visible }
.chart text { fill: var(--muted); font-size: 12px }
.chart line { stroke: var(--line) }
.chart path { fill: none; stroke: var(--accent); stroke-width: 2; vector-effect: non-scaling-stroke }
.chart .area { fill: var(--accent); fill-opacity: .09; stroke: none }
.chart circle { fill: var(--tone); stroke: var(--card); stroke-width: 2 }
.step { display: grid; grid-template-columns: minmax(2rem, auto) 1fr 5rem 5rem; gap: .5rem; align-items: baseline }
.step .number { color: var(--tone, inherit) }
.heading { color: var(--muted); font-size: .8rem }
.step small { color: var(--muted); white-space: nowrap }
summary.step small::after { content: " ▸" }
[open] > summary.step small::after { content: " ▾" }
.statement { margin: .4rem 0 0 2.5rem; padding: .45rem .7rem; border-radius: 6px; background: var(--tint) }
.statement small { color: var(--tone) }
.row { margin-top: .75rem; overflow: hidden }
.row header { display: flex; flex-wrap: wrap; gap: .25rem .6rem; align-items: baseline; padding: .6rem .9rem }
.row header a { margin-left: auto; font-size: .85rem }
.row table { table-layout: fixed; font-size: .9rem }
.row thead th { padding-block: 0 .3rem }
.row thead th:first-child { width: 20% }
.row thead .number { width: 5rem }
.row tbody th { font-weight: 500 }
.row td { white-space: pre-wrap; unicode-bidi: isolate }
.row td.good, .row td.bad { background: var(--tint) }
.row i { color: var(--muted) }
.nulls { margin: 0; padding: .5rem .9rem; border-top: 1px solid var(--line); font-size: .9rem }
.key { color: var(--muted); white-space: nowrap }
.fold summary { color: var(--accent); font-size: .85em }
mark { border-radius: 2px; background: color-mix(in srgb, var(--tone, var(--accent)) 28%, transparent); color: inherit }
.more { margin-top: 1rem }
footer { margin-top: 2.5rem; color: var(--muted); font-size: .85rem }
@media (max-width: 40rem) {
  .tiles { grid-template-columns: 1fr 1fr }
  .finding { grid-template-columns: 1fr }
  .step { grid-template-columns: minmax(1.5rem, auto) minmax(0, 1fr) auto auto }
  .step small { white-space: normal }
  .step .number { min-width: 3rem }
  .statement { margin-left: 0 }
  .row table { font-size: .82rem }
  .row tr { display: flex; flex-wrap: wrap }
  .row td, .row thead th { flex: 1 1 0; min-width: 0 }
  .row tbody th { flex-basis: 100%; padding-bottom: .2rem; font-weight: 600 }
  .row thead th:first-child, .row .number { display: none }
}
`;
