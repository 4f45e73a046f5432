// Markup in which every interpolated string stays text.
import escapeHtml from 'escape-html';

export class Html {
  constructor(readonly markup: string) {}
}

/** `false` and `undefined` leave nothing. */
export type Content = Html | string | number | false | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(render).join('');
  return content === false || content === undefined ? '' : escapeHtml(String(content));
}

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: parts }, ...values.map(render)));
}
