// The frame of a report and its plain blocks. A page loads nothing and runs nothing.
import { describeProblems, type Problem } from '../data/problems.js';
import { type Content, type Html, html } from './html.js';
import { STYLE } from './style.js';

const PROBLEMS_OF_A_KIND = 200;

export function page(title: string, lead: Content, body: Content): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
<p>${lead}</p>
${body}
</html>
`.markup;
}

export function section(title: string, lead: Content, body: Content): Html {
  return html`<section><h2>${title}</h2><p>${lead}</p>${body}</section>\n`;
}

export function tiles(figures: [name: string, value: Content, note: Content][]): Html {
  return html`<dl class="tiles">${figures.map(
    ([name, value, note]) => html`<div><dt>${name}</dt><dd><b>${value}</b><small>${note}</small></dd></div>`,
  )}</dl>\n`;
}

export function table([headings, ...rows]: Content[][]): Html {
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>\n`);
  return html`<div class="scroll"><table><tr>${headings.map((cell) => html`<th>${cell}</th>`)}</tr>${body}</table></div>`;
}

/** Lays blocks side by side, as many as fit. */
export function grid(kind: 'columns' | 'charts', blocks: Content[]): Html {
  return html`<div class="${kind}">${blocks}</div>`;
}

export function problemsSection(problems: Problem[]): Html {
  return problems.length === 0
    ? section('Problems in the data', 'None found.', [])
    : section('Problems in the data', '', html`<pre>${describeProblems(problems, PROBLEMS_OF_A_KIND)}</pre>`);
}
