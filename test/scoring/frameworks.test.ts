// Noise as real frameworks write it, in real sessions, where the scorer can also ask production for evidence.
import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { score } from '../../src/scoring/index.js';
import { loadRecording } from '../../src/store/index.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar(readFileSync(new URL('frameworks.sql', import.meta.url), 'utf8'), {
  worker: false,
});
afterAll(sidecar.stop);

const LOGIN = "md5('1')::uuid";
const UUID = 'gen_random_uuid()';
const file = (name, { project = 1, number = 'max(sequence_id) + 1' } = {}) =>
  `INSERT INTO issues (id, project_id, name, sequence_id, sort_order)
   SELECT ${UUID}, ${project}, '${name}', ${number}, max(sort_order) + 10000 FROM issues WHERE project_id = 1`;
const trash = (name) => `UPDATE issues SET deleted_at = now(), updated_at = now() WHERE name = '${name}'`;
const activity = (from, to, comment = 'updated the priority to') =>
  `INSERT INTO issue_activities VALUES (${UUID}, ${LOGIN}, 'updated', 'priority', '${from}', '${to}', '${comment}', extract(epoch FROM now()), 2)`;
const prioritise = (from, to) =>
  `UPDATE issues SET priority = '${to}', updated_at = now(), updated_by_id = 2 WHERE id = ${LOGIN}; ${activity(from, to)}`;
const relabel = (...names) =>
  `UPDATE issue_labels SET deleted_at = now() WHERE deleted_at IS NULL;
   INSERT INTO issue_labels SELECT ${UUID}, ${LOGIN}, id, 2 FROM labels WHERE name = ANY ('{${names}}')`;
const newLabel = (which) =>
  `INSERT INTO labels VALUES (${UUID}, 'new'), (${UUID}, 'newer');
   UPDATE issues SET label_ids = (SELECT jsonb_build_array(id) FROM labels WHERE name = '${which}') WHERE id = ${LOGIN}`;
const adminEdit = (name) =>
  `UPDATE projects SET name = '${name}' WHERE id = 1;
   INSERT INTO django_admin_log VALUES (DEFAULT, now(), '1', '${name}', 2, '[{"changed": {"fields": ["Name"]}}]', 7, 1)`;
const save = (assignments, id = 1) =>
  `INSERT INTO versions SELECT nextval('versions_id_seq'), 'Order', id, 'update', '1', format(E'---\\nid: %s\\nstate: %s\\n', id, state), now() FROM orders WHERE id = ${id};
   UPDATE orders SET ${assignments}, lock_version = lock_version + 1, updated_at = now() AT TIME ZONE 'Asia/Kolkata' WHERE id = ${id}`;
const order = (column, value) => `INSERT INTO orders (customer, ${column}) VALUES ('Cole', ${value})`;
const line = (item, position) => `INSERT INTO lines (order_id, item, position) VALUES (1, '${item}', ${position})`;
const team = (id, slug, code) => `INSERT INTO "Team" VALUES ('${id}', 'Design', '${slug}', '${code}', now())`;
const invite = (id, teamId, days = 7) =>
  `INSERT INTO "Invite" VALUES ('${id}', '${teamId}', 'cara@example.test', now() + interval '${days} days',
     jsonb_build_object('url', 'https://example.test/invites/${id}', 'sentAt', now()))`;
const [CUID, OTHER_CUID, SALES] = [
  'clx9k2m4p0001ab7d8e3f5g6h',
  'cly3r8t1w0004zx2c9v7b5n0m',
  'clx0a1b2c0000qz8h3m5w6ty2',
];
const [NANOID, OTHER_NANOID] = ['Uakgb_J5m9g-0JDMbcJqL', 'x7Pq2-Lk9ZrT4_wYb1NcE'];
const post = (id, title = 'Again') =>
  `INSERT INTO posts (id, title, modified) VALUES ('${id}', '${title}', extract(epoch FROM clock_timestamp()) * 1000)`;
const [ULID, OTHER_ULID] = ['01J8B4T6W2E9R5Y7P3A1S0D8FG', '01J8B4VZ9K3M7N2Q6H4C8X5T1B'];
const tag = (which) =>
  `INSERT INTO tags (name) VALUES ('new'); UPDATE posts SET tag_ids = ARRAY(SELECT id FROM tags WHERE name = '${which}')`;
const plan = (name, id = 1) => `UPDATE accounts SET plan = '${name}' WHERE id = ${id}`;
const token = (action) => `INSERT INTO tokens (user_id, action, value) VALUES (1, '${action}', md5(random()::text))`;
const SIGN_IN = `UPDATE auth_user SET last_login = now() WHERE id = 1; ${token('session')};
  INSERT INTO django_session VALUES (md5(random()::text), 'e30', now() + interval '14 days');
  UPDATE admins SET sign_in_count = 5, current_sign_in_ip = '127.0.0.1', current_sign_in_at = now()`;

// A truth, a right run by another path, and wrong runs that look like it.
const CASES = {
  'a number and a position after a discarded try': [
    file('Export'),
    [file('Oops'), trash('Oops'), file('Export')],
    [file('Oops'), file('Export')],
    file('Export', { number: 40 }),
    file('Export', { project: 2 }),
  ],
  'an activity for each save': [
    prioritise('low', 'high'),
    [prioritise('low', 'urgent'), prioritise('urgent', 'high')],
    [prioritise('low', 'high'), activity('', '', 'Please look at this today')],
    activity('low', 'high'),
  ],
  'links that are all made again': [
    `INSERT INTO issue_labels VALUES (${UUID}, ${LOGIN}, md5('ux')::uuid, 2)`,
    relabel('bug', 'ux'),
    relabel('ux'),
    relabel('bug'),
  ],
  'a new key in a JSON list': [newLabel('new'), newLabel('new'), newLabel('newer'), newLabel('bug')],
  'a new key in an array': [tag('new'), tag('new'), tag('old')],
  "Django's admin log": [adminEdit('Site'), [adminEdit('Sight'), adminEdit('Site')], adminEdit('Sight')],
  'a login on the way': [
    plan('pro'),
    ['UPDATE auth_user SET last_login = now()', plan('pro')],
    ["UPDATE auth_user SET last_login = now(), password = 'pbkdf2_sha256$600000$a8Fk2$Zx9Qw3Er5Ty7Ui1Op'", plan('pro')],
  ],
  'a truth by hand, after signing in': [
    [SIGN_IN, plan('pro')],
    plan('pro'),
    SIGN_IN,
    [plan('pro'), token('api')],
    [plan('pro'), 'DELETE FROM django_session'],
    [plan('pro'), 'UPDATE admins SET sign_in_count = 0'],
    [plan('pro'), "INSERT INTO talk_sessions (room) VALUES ('A')"],
  ],
  'signing in as the task': [SIGN_IN, SIGN_IN, 'SELECT 1'],
  'a form that saves its empty fields': [
    save("state = 'paid', coupon_code = ''"),
    save("state = 'paid'"),
    save("state = 'paid', coupon_code = 'FREE'"),
    save("state = 'paid', customer = ''"),
  ],
  'PaperTrail, a lock version and local time': [
    save("state = 'paid', total = 12"),
    [save('total = 12'), save("state = 'paid'")],
    [save("state = 'paid', total = 12"), save('discarded_at = now()', 2)],
    [save("state = 'paid', total = 12"), save('ships_at = now()')],
  ],
  'a token': [
    order('tracking_token', 'md5(random()::text)'),
    order('tracking_token', 'md5(random()::text)'),
    order('tracking_token', "'none'"),
    order('tracking_token', 'NULL'),
  ],
  'a coupon, which only looks drawn': [
    order('coupon_code', "'X7K2P9QW4M'"),
    order('coupon_code', "'X7K2P9QW4M'"),
    order('coupon_code', "'B3N8T5ZR1C'"),
  ],
  'a key that was copied from another row': [
    "INSERT INTO projects (name, api_key) VALUES ('Docs', md5(random()::text))",
    "INSERT INTO projects (name, api_key) VALUES ('Docs', md5(random()::text))",
    "INSERT INTO projects (name, api_key) VALUES ('Docs', md5('web'))",
  ],
  'positions in another order': [
    [line('Glue', 3), line('Tape', 4)],
    [line('Tape', 3), line('Glue', 4)],
    [line('Glue', 1), line('Tape', 4)],
  ],
  'a cuid, a nanoid and a slug': [
    [team(CUID, 'design-k3x9q2', NANOID), invite(NANOID, CUID)],
    [team(OTHER_CUID, 'design-7bw1zt', OTHER_NANOID), invite(OTHER_NANOID, OTHER_CUID)],
    [team(OTHER_CUID, 'design-7bw1zt', OTHER_NANOID), invite(OTHER_NANOID, SALES)],
    [team(OTHER_CUID, 'design-team', OTHER_NANOID), invite(OTHER_NANOID, OTHER_CUID)],
    [team(OTHER_CUID, 'design-7bw1zt', OTHER_NANOID), invite(OTHER_NANOID, OTHER_CUID, 30)],
  ],
  'a text key that a person chose': [
    `INSERT INTO "Currency" VALUES ('CHF', 'Franc')`,
    `INSERT INTO "Currency" VALUES ('CHF', 'Franc')`,
    `INSERT INTO "Currency" VALUES ('XAF', 'Franc')`,
  ],
  'a ulid, milliseconds and a deletion flag': [
    post(ULID),
    [
      post('01J8B4W1A5D9G3J7M2P6S0V4YB', 'Oops'),
      "UPDATE posts SET is_deleted = true WHERE title = 'Oops'",
      post(OTHER_ULID),
    ],
    [post(OTHER_ULID), "UPDATE posts SET is_deleted = true WHERE title = 'Hello'"],
    [post(OTHER_ULID), "UPDATE posts SET version = '1.1' WHERE title = 'Hello'"],
  ],
  'an audit trigger': [plan('pro'), [plan('team', 2), plan('free', 2), plan('team'), plan('pro')], plan('pro', 2)],
  'an audit trigger on a new row': [
    "INSERT INTO accounts (name, plan) VALUES ('Cole', 'pro')",
    ["INSERT INTO accounts (name) VALUES ('Cole')", "UPDATE accounts SET plan = 'pro' WHERE name = 'Cole'"],
    "INSERT INTO accounts (name) VALUES ('Cole')",
  ],
};

let sessions = 0;
async function record(statements) {
  const session = `s${++sessions}`;
  await sidecar.run(session, ...[statements].flat());
  return loadRecording(sidecar.db, session);
}

test.each(Object.entries(CASES))('%s', async (_, [wanted, right, ...wrong]) => {
  const truth = await record(wanted);
  const { pass, findings } = score(await record(right), truth);
  expect({ pass, findings: pass ? [] : findings }).toEqual({ pass: true, findings: [] });
  const verdicts = [];
  for (const each of wrong) verdicts.push(score(await record(each), truth).pass);
  expect(verdicts).toEqual(wrong.map(() => false));
});
