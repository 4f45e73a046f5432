import { html } from './html.js';

/** How many `series-N` classes there are. Later series reuse their colours. */
export const SERIES_COLOURS = 8;

export const STYLE = html`
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1a2130; --soft: #5b6577; --line: #e0e4ea;
  --good: #2563c9; --bad: #d1432b }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202a; --ink: #e7ebf2; --soft: #9aa5b6; --line: #303948; --good: #5b9bf8; --bad: #f0735c }
}
.series-0 { color: var(--good) } .series-1 { color: #e08700 } .series-2 { color: #109d73 } .series-3 { color: #c9569a }
.series-4 { color: #8a68e0 } .series-5 { color: var(--bad) } .series-6 { color: #2aaac4 } .series-7 { color: #8b8f3a }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 2rem 1rem 4rem; max-width: 72rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.8rem; line-height: 1.2 } h2 { margin: 0; font-size: 1.2rem }
p { margin: .3rem 0 1rem; color: var(--soft); max-width: 52rem } section > :last-child { margin-bottom: 0 }
section, .tiles div { background: var(--card); border: 1px solid var(--line); border-radius: 10px }
section { margin-top: 1rem; padding: 1.2rem }
figure, dl, dd { margin: 0 } pre { white-space: pre-wrap; font-size: .85rem }
.tiles { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(10rem, 1fr)) }
.tiles div { padding: .8rem 1.2rem } dt, small { color: var(--soft); font-size: .85rem } dd > * { display: block } dd b { font-size: 1.5rem }
.scroll { overflow: auto; max-height: 42rem; margin-bottom: 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem 0 .25rem 1.6rem; text-align: right; border-bottom: 1px solid var(--line) }
th { position: sticky; top: 0; background: var(--card); color: var(--soft); font-size: .85rem; font-weight: 600 }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.columns { display: grid; gap: 1.2rem 2rem; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)) }
.columns table { width: 100% }
.beside { display: flex; flex-wrap: wrap; gap: 1.2rem 3rem; align-items: flex-start }
.charts { display: grid; gap: 1.2rem; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)) }
svg { display: block; width: 100%; height: auto } svg text { fill: var(--soft); font-size: 11px }
.grid { stroke: var(--line) } .mark { stroke: var(--ink); stroke-dasharray: 4 3 }
polyline { fill: currentColor; fill-opacity: 0; stroke: currentColor; stroke-width: 1.7; stroke-linejoin: round }
.filled polyline { fill-opacity: .05 } .filled .series-0 { fill-opacity: .25 } circle { fill: currentColor }
.legend { display: flex; flex-wrap: wrap; gap: 0 .9rem; font-size: .8rem }
.legend i { display: inline-block; width: .7em; height: .7em; margin-right: .35em; border-radius: 2px; background: currentColor }
.matrix text { fill: var(--ink) } .matrix .right { fill: var(--good) } .matrix .wrong { fill: var(--bad) }
.gallery { display: grid; gap: 1rem .8rem; grid-template-columns: repeat(auto-fill, minmax(7.5rem, 1fr)); font-size: .8rem; line-height: 1.3 }
.gallery img { display: block; width: 100%; margin-bottom: .3rem; border-radius: 6px; outline: 1px solid var(--line) }
.gallery b, .gallery small { display: block } .gallery small { font-size: .72rem } .pixelated { image-rendering: pixelated }
`;
