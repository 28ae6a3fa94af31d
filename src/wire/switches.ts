// The `options` start-up parameter, which holds command-line switches for the backend.
import type { Raw } from './body.js';
import type { Parameter } from './startup.js';

export interface Switch {
  /** As the client wrote it, escapes included. */
  readonly text: Raw;
  /** What it sets, if it is `-c name=value`, `-cname=value` or `--name=value`. */
  readonly setting?: Parameter;
}

const SPACE = String.raw` \t\n\v\f\r`;
const WORD = String.raw`(?:\\[^]?|[^${SPACE}\\])+`;
const SWITCH = new RegExp(`(?:-c[${SPACE}]*|--)(${WORD})|${WORD}`, 'g');

export function readSwitches(options: Raw): Switch[] {
  return Array.from(options.matchAll(SWITCH), ([text, argument = '']) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(argument.replace(/\\(.?)/gs, '$1')) ?? [];
    return name ? { text, setting: [name.replaceAll('-', '_'), value] } : { text };
  });
}
