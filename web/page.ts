// The script of every served page. The server renders all markup, and this only spares the reloads.

import { follow } from './follow.js';
import { submit } from './forms.js';

document.addEventListener('submit', (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== 'post') return;
  event.preventDefault();
  void submit(form, event.submitter);
});

void follow();
