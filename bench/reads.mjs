import { latency, ratio, rounded } from './measure.mjs';

/** Half a million issues and a million comments, times `scale`. */
export const tracker = (scale = 1) => `
  CREATE TABLE projects AS SELECT g AS id, 'p' || g AS name FROM generate_series(1, 1000) g;
  CREATE TABLE issues AS SELECT g AS id, 1 + g % 1000 AS project_id, md5(g::text) AS title, g % 5 AS state,
    timestamptz '2020-01-01' + g * interval '1s' AS created_at FROM generate_series(1, ${500_000 * scale}) g;
  CREATE TABLE comments AS SELECT g AS id, 1 + g % ${500_000 * scale} AS issue_id, md5(g::text) AS body
    FROM generate_series(1, ${1_000_000 * scale}) g;
  ALTER TABLE projects ADD PRIMARY KEY (id); ALTER TABLE issues ADD PRIMARY KEY (id); ALTER TABLE comments ADD PRIMARY KEY (id);
  CREATE INDEX ON issues (project_id, id); CREATE INDEX ON issues (created_at); CREATE INDEX ON comments (issue_id);
  DO $$ BEGIN CREATE ROLE app LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
  GRANT ALL ON projects, issues, comments TO app`;

export const asApp = (url) => Object.assign(new URL(url), { username: 'app' }).href;

export const SHAPES = {
  point: 'SELECT * FROM issues WHERE id = 4242',
  page: 'SELECT * FROM issues WHERE project_id = 17 ORDER BY id LIMIT 20',
  latest: 'SELECT * FROM issues ORDER BY created_at DESC LIMIT 20',
  children: 'SELECT i.id, c.body FROM issues i JOIN comments c ON c.issue_id = i.id WHERE i.project_id = 17',
  parents: `SELECT p.name, i.title FROM comments c JOIN issues i ON i.id = c.issue_id
    JOIN projects p ON p.id = i.project_id WHERE c.id = 99`,
  feed: 'SELECT i.id, p.name FROM issues i LEFT JOIN projects p ON p.id = i.project_id ORDER BY i.created_at DESC LIMIT 20',
  totals: 'SELECT state, count(*) FROM issues GROUP BY 1',
  max: 'SELECT max(id) FROM issues',
};

/** Latency as a multiple of direct PostgreSQL's. */
export async function reads(stage) {
  const production = await stage.database(tracker());
  await stage.install(production);
  const proxy = await stage.serve(production, '--unbound', 'pass');
  const writes = `UPDATE projects SET name = 'x' WHERE id <= 100; UPDATE issues SET state = 9 WHERE id BETWEEN 4200 AND 4299;
    DELETE FROM comments WHERE id BETWEEN 200 AND 299`;
  for (let n = 0; n < 20; n++) await stage.query(proxy.url, writes, `s${n}`);
  await stage.query(production, 'VACUUM ANALYZE');

  const direct = await stage.connect(asApp(production));
  const table = {};
  for (const [row, session] of [
    ['tables written', 's7'],
    ['tables not written', 'fresh'],
    ['relay alone', undefined],
  ]) {
    const client = await stage.connect(asApp(proxy.url), session);
    const ratios = {};
    for (const [shape, text] of Object.entries(SHAPES)) {
      ratios[shape] = await ratio(latency(client, text), latency(direct, text), { seconds: 1 });
    }
    const values = Object.values(ratios);
    table[row] = {
      ...ratios,
      mean: rounded(values.reduce((a, b) => a * b) ** (1 / values.length)),
      worst: Math.max(...values),
    };
  }
  return table;
}
