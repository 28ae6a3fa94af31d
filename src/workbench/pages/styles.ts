export const WORKBENCH_STYLES = `
.entry { display: flex; flex-wrap: wrap; gap: .4rem 1rem; align-items: baseline; justify-content: space-between }
.entry > :first-child { flex: 1 1 16rem; min-width: 0 }
.entry a:not(.button) { font-weight: 600 }
.actions a.button { color: var(--text) }
.actions a.primary { color: var(--card) }
.notice .actions { margin: .5rem 0 .3rem }
.notice ul { margin: .3rem 0; padding-left: 1.2rem }
fieldset { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; min-width: 0; margin: 0; padding: 0; border: 0 }
legend { margin-bottom: .2rem; padding: 0; font-weight: 500 }
.choice { display: inline-grid; grid-template-columns: minmax(0, 1fr); gap: .1rem; max-width: min(100%, 15rem); font-size: .9rem }
.choice > span { color: var(--muted); font-size: .8rem }
.choices { align-items: end }
progress { display: block; width: 100%; margin: .5rem 0; accent-color: var(--accent) }
.marks { display: flex; flex-wrap: wrap; gap: .25rem; min-width: 3.5rem }
.mark { display: inline-block; width: 1.6rem; border-radius: 5px; background: var(--tint); color: var(--tone);
  font-weight: 600; line-height: 1.6rem; text-align: center }
a.mark:hover { outline: 1px solid var(--tone); text-decoration: none }
.legend { display: flex; flex-wrap: wrap; gap: .25rem 1rem; font-size: .85rem }
#grid th { vertical-align: middle }
@media (max-width: 40rem) { #grid th, #grid td { padding-inline: .4rem } #grid th:first-child { min-width: 5rem } }
.matches { margin-top: .75rem }
.question { margin-top: 1rem }
.question .actions { margin: .75rem 0 }
.question li .actions { margin-bottom: .25rem }
.question .row { margin-top: .4rem }
.row td form { display: flex; margin-top: .4rem; white-space: normal }
.row td button { padding: .15rem .5rem; font-size: .8rem }
.trend .interval { stroke: var(--accent); stroke-opacity: .25; stroke-width: 7 }
.trend .overall { stroke: var(--muted); stroke-dasharray: 4 4 }
.trend circle { fill: var(--accent) }
.trend circle.changed { fill: var(--card); stroke: var(--accent) }
`;
