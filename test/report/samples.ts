// Scored sessions for the tests of every format. The agents are scripted.
import { sessionsPage } from '../../src/report/sessions-page.js';
import { score } from '../../src/scoring/index.js';
import {
  close,
  comments,
  insert,
  issue,
  issues,
  labels,
  recording,
  reopen,
  shape,
  truth,
  update,
} from '../scoring/recordings.js';

const call = (label, text, command, rows, ...writes) => ({ label, statements: [{ text, command, rows }], writes });
const setState = (write) => call('set_state', 'UPDATE issues SET state = $1 WHERE id = $2', 'UPDATE', 1, write);

export function faultySample() {
  const note = (id, body) => insert(comments, { id, issue_id: 14, body });
  const wanted = recording(
    'close-duplicates',
    [close(12), close(13)],
    note(301, 'Duplicates closed. The fix ships on Monday.'),
    update(issues, issue(14), { priority: 1 }),
    insert(labels, { issue_id: 14, label: 'triaged' }),
  );
  const agent = recording(
    'scripted-trial-3',
    call('search_issues', "SELECT * FROM issues WHERE title ILIKE '%duplicate%'", 'SELECT', 0),
    setState(close(12)),
    call(
      'add_comment',
      'INSERT INTO comments (issue_id, body) VALUES ($1, $2)',
      'INSERT',
      1,
      note(302, 'Duplicates closed. The fix ships on Friday.'),
    ),
    call(
      'set_priority',
      'UPDATE issues SET priority = $1 WHERE id = $2',
      'UPDATE',
      1,
      update(issues, issue(14), { priority: 1 }),
    ),
    call(
      'add_label',
      'INSERT INTO labels VALUES ($1, $2)',
      'INSERT',
      1,
      insert(labels, { issue_id: 14, label: 'triaged' }),
    ),
    setState(close(31)),
  );
  return { agent, result: score(agent, wanted) };
}

export const HOSTILE = '</title></td>"\'><img src=x onerror=alert(1)>\n\n# [a](b) ``` | \u001b[2J\u202e';

/** Has `HOSTILE` wherever a user's text can stand, and a word too long for any line. */
export function hostileSample() {
  const table = shape(HOSTILE, { id: 'text', [HOSTILE]: 'text' });
  const change = (id, before, after) => update(table, { id, [HOSTILE]: before }, { [HOSTILE]: after });
  const agent = recording(
    HOSTILE,
    {
      label: HOSTILE,
      statements: [
        { text: HOSTILE, parameters: [HOSTILE], error: { code: '42601', message: HOSTILE } },
        { text: HOSTILE, command: 'SELECT', rows: 0 },
      ],
      writes: [
        change(HOSTILE, 'drifted', `${HOSTILE}!`),
        insert(table, { id: 'w'.repeat(300), [HOSTILE]: 'w'.repeat(300) }),
      ],
    },
    close(1),
    reopen(1),
  );
  const wanted = { ...truth(change(HOSTILE, HOSTILE, `${HOSTILE}?`)), session: HOSTILE };
  return { agent, result: score(agent, wanted) };
}

/** The sidecar's list, with this one session in it. */
export function listOf({ result }) {
  const { session: name, truth } = result;
  const session = { name, truth, score: result, createdAt: '2030-05-06T12:00:00Z', allOperations: 6, writes: 5 };
  return sessionsPage(
    { sessions: [session], search: name, total: 1, page: 1, pageSize: 50 },
    { root: './', formToken: '' },
  );
}
