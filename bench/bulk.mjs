import { milliseconds, ratio } from './measure.mjs';

const SETUP = `
  CREATE TABLE projects (id serial PRIMARY KEY);
  CREATE TABLE issues (id serial PRIMARY KEY, project_id int NOT NULL REFERENCES projects, code text UNIQUE, points int CHECK (points >= 0));
  CREATE INDEX ON issues (project_id);
  INSERT INTO projects SELECT FROM generate_series(1, 100);
  INSERT INTO issues (project_id, code, points) SELECT 1 + g % 100, md5(g::text), g FROM generate_series(1, 100000) g;
  ANALYZE`;

const NEW_ROWS = "SELECT 1 + g % 100, 'new ' || g, g FROM generate_series(1, 10000) g";

/** The time of writing 10,000 rows, as a multiple of direct PostgreSQL's. */
export async function bulk(stage) {
  const [plain, production] = [await stage.database(SETUP), await stage.database(SETUP)];
  await stage.install(production);
  const proxy = await stage.serve(production);
  const [direct, session] = [await stage.connect(plain), await stage.connect(proxy.url, 'bulk')];
  const file = `${stage.directory}/rows`;
  await direct.query(`COPY (${NEW_ROWS}) TO '${file}'`);

  const ratios = {};
  for (const [name, text] of Object.entries({
    insert: `INSERT INTO issues (project_id, code, points) ${NEW_ROWS}`,
    copy: `COPY issues (project_id, code, points) FROM '${file}'`,
    update: 'UPDATE issues SET points = points + 1 WHERE id <= 10000',
    delete: 'DELETE FROM issues WHERE id <= 10000',
  })) {
    const time = (client, url) => async () => {
      await stage.query(url, 'VACUUM');
      return milliseconds(() => client.query(`BEGIN; ${text}; ROLLBACK`));
    };
    ratios[name] = await ratio(time(session, production), time(direct, plain));
  }
  return { '10,000 rows': ratios };
}
