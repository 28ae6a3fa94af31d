import { printable } from './printable.js';

/** Markup that is safe to put in a page. Only the `html` template makes it. */
class Html {
  constructor(private readonly markup: string) {}

  toString(): string {
    return this.markup;
  }
}

export type { Html };

/** `false`, `null` and `undefined` leave nothing, so that a part can depend on a condition. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** Escapes all that is put into the template, for text and for quoted attributes, unless it is `Html` already. */
export function html(strings: TemplateStringsArray, ...parts: Content[]): Html {
  return new Html(strings.reduce((markup, string, n) => markup + render(parts[n - 1]) + string));
}

function render(content: Content): string {
  if (content instanceof Html) return content.toString();
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === null || content === undefined) return '';
  // A bidirectional override in a value would turn the sentence around it backwards.
  return String(content)
    .replace(/[^\t\n\r]+/g, printable)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
