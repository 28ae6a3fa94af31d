// What several of the workbench's pages show.

import { SHARED_STYLES } from '../../eval/results/formats/parts.js';
import { digest, fileName } from '../../eval/suite/file-names.js';
import { headline } from '../../report/error-page.js';
import { form, hidden } from '../../report/forms.js';
import { type Content, type Html, html } from '../../report/html.js';
import { notice, type Page, page, type Served } from '../../report/page.js';
import { SESSION_STYLES } from '../../report/styles.js';
import type { Job } from '../jobs/job.js';
import { WORKBENCH_STYLES } from './styles.js';

export function workbenchPage(content: Page): string {
  return page({ ...content, styles: SESSION_STYLES + SHARED_STYLES + WORKBENCH_STYLES });
}

/** A form of one button. Its id keeps a page that updates from turning it into another under the reader's focus. */
export function button(
  served: Served,
  action: string,
  fields: Readonly<Record<string, string | number>>,
  label: string,
  className = '',
): Html {
  const inputs = Object.entries(fields).map(([name, value]) => hidden(name, value));
  const id = digest([action, fields, label]);
  return form(
    served,
    action,
    html`${inputs}<button id="button-${id}" class="${className}">${label}</button>`,
    'inline',
  );
}

export function stopButton(served: Served, job: Job, label: string): Html {
  return button(served, 'stop', { job: job.id }, label);
}

/** On the pages that are not the job's own. */
export function jobNotice(job: Job | undefined, { root }: Served): Content {
  return job && html`<p class="warn">The workbench is <a href="${root}${job.path}">${job.activity}</a>.</p>`;
}

export function failureNotice(job: Job | undefined): Content {
  if (job?.ending?.kind !== 'failed') return undefined;
  const { message, remedy } = job.ending;
  return notice('bad', headline(message), remedy, 'Scripts and hooks print to the terminal of "cowproxy view".');
}

export function choice(
  label: string,
  name: string,
  options: readonly (readonly [value: string, label: string])[],
  chosen: string,
): Html {
  const option = ([value, text]: (typeof options)[number]): Html =>
    html`<option value="${value}" ${value === chosen && 'selected'}>${text}</option>`;
  return html`<label class="choice"><span>${label}</span><select name="${name}">${options.map(option)}</select></label>`;
}

/** Options for `choice`. */
export function byFileName(names: Iterable<string>): [string, string][] {
  return [...new Set(names)].map((name) => [fileName(name), name]);
}
