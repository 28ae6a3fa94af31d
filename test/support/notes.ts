/** A schema that is just enough for tests of what surrounds the overlay. */
export const NOTES = `
  CREATE TABLE notes (id serial PRIMARY KEY, body text);
  INSERT INTO notes (body) VALUES ('base')`;

export const setBody = (body) => `UPDATE notes SET body = '${body}' WHERE id = 1`;
export const addNote = (body) => `INSERT INTO notes (body) VALUES ('${body}')`;
export const BODIES = `SELECT string_agg(body, ' ' ORDER BY id) AS bodies FROM notes`;

/** What a session sees in the table, as one string. */
export async function bodies(sidecar, session) {
  return (await sidecar.run(session, BODIES))[0].bodies;
}
