// Each conversation is held with plain PostgreSQL and with the proxy, and the replies must be the same.
import { afterAll, describe as group, test } from 'vitest';
import { createPair, READ, runNamed, simple } from './support/conversation.js';
import {
  bind,
  close,
  copyData,
  copyDone,
  copyFail,
  describe,
  execute,
  FLUSH,
  parse,
  query,
  run,
  SYNC,
  typed,
} from './support/wire-client.js';

const pair = await createPair();
afterAll(pair.stop);

const CONVERSATIONS = {
  'an empty query': [simple('', ' ', '-- nothing', ';'), run(''), SYNC, 'Z'],
  'Flush is answered without Sync': [parse({ text: READ }), describe({ type: 'S' }), FLUSH, 'T', SYNC, 'Z'],
  'an error skips to the next Sync': [
    [run(`INSERT INTO notes VALUES (2, 'a')`), SYNC],
    [run(`INSERT INTO notes VALUES (1, 'b')`), run('DELETE FROM notes'), query('DELETE FROM notes'), SYNC],
    [run(READ), SYNC, 'ZZZ'],
  ],
  'messages that come after an error has arrived are skipped too': [
    [run('SELECT 1/0'), FLUSH, 'E'],
    [run('SET search_path = archive'), run('DELETE FROM notes'), SYNC, 'Z', simple(READ)],
  ],
  'a Parse that was skipped leaves the earlier statement': [
    [parse({ name: 'a', text: READ }), SYNC, 'Z'],
    [run('SELECT 1/0'), close({ type: 'S', name: 'a' }), parse({ name: 'a', text: 'DELETE FROM notes' }), SYNC],
    [runNamed('a'), SYNC, 'ZZ'],
  ],
  'a name that is taken, and one that is not': [
    [parse({ name: 'a', text: READ }), SYNC, parse({ name: 'a', text: 'SELECT 1' }), SYNC, runNamed('a'), SYNC],
    [runNamed('b'), SYNC, describe({ type: 'S', name: 'b' }), SYNC, execute({ portal: 'p' }), SYNC, 'ZZZZZZ'],
    simple('EXECUTE b', 'DEALLOCATE b'),
  ],
  'two statements in a Parse': [run('SELECT 1; DELETE FROM notes'), SYNC, 'Z'],
  'a suspended portal': [
    simple(`INSERT INTO notes VALUES (2, 'b'), (3, 'c')`, 'BEGIN'),
    [parse({ text: READ }), bind({ portal: 'p' }), execute({ portal: 'p', rows: 1 }), SYNC, 'Z'],
    simple('SET LOCAL search_path = archive', READ),
    [execute({ portal: 'p', rows: 1 }), FLUSH, 's', execute({ portal: 'p', rows: 5 }), SYNC, 'Z'],
  ],
  'a cursor is a portal': [
    simple('BEGIN', `DECLARE c CURSOR FOR ${READ}`),
    [describe({ type: 'P', name: 'c' }), execute({ portal: 'c' }), close({ type: 'P', name: 'c' }), SYNC, 'Z'],
  ],
  'search_path changes within a pipeline': [
    [
      run('SET search_path = archive'),
      run(`UPDATE notes SET body = 'x'`),
      run('RESET search_path'),
      run(READ),
      SYNC,
      'Z',
    ],
  ],
  'a failed pipeline takes its SET with it': [
    [run('SET search_path = archive'), run('SELECT 1/0'), SYNC, run(READ), SYNC, 'ZZ'],
  ],
  'a prepared statement follows search_path, and the unnamed one survives the probe': [
    [parse({ name: 'set', text: 'SET search_path = archive' }), parse({ text: READ }), runNamed(''), SYNC, 'Z'],
    [runNamed('set'), SYNC, 'Z', runNamed(''), SYNC, 'Z'],
  ],
  'a statement that cannot be prepared again for a while': [
    [
      parse({ name: 'a', text: READ }),
      parse({ name: 'b', text: READ }),
      SYNC,
      'Z',
      simple('SET search_path = pg_catalog'),
    ],
    [runNamed('a'), SYNC, runNamed('b'), SYNC, 'ZZ'],
    [simple('DEALLOCATE b', 'RESET search_path'), runNamed('a'), SYNC, 'Z'],
  ],
  'a statement whose columns change is refused, as drivers expect': [
    [parse({ name: 'a', text: 'SELECT * FROM notes' }), describe({ type: 'S', name: 'a' }), SYNC, 'Z'],
    [simple('CREATE TEMP TABLE notes (memo text)', 'SET search_path = pg_temp'), runNamed('a'), SYNC, 'Z'],
    [runNamed('a'), SYNC, 'Z', simple('RESET search_path', 'DROP TABLE notes'), runNamed('a'), SYNC, 'Z'],
  ],
  'a parameter keeps the type that the client was told': [
    [parse({ name: 'a', text: 'SELECT FROM notes WHERE id = $1' }), describe({ type: 'S', name: 'a' }), SYNC, 'Z'],
    simple('CREATE TEMP TABLE notes (id bigint)', 'SET search_path = pg_temp'),
    [runNamed('a', [Buffer.alloc(4)]), SYNC, 'Z'],
  ],
  'PREPARE and Parse share their names': [
    simple('PREPARE a(text) AS UPDATE notes SET body = $1'),
    [parse({ name: 'b', text: 'DELETE FROM notes' }), runNamed('a', ['x']), SYNC, 'Z'],
    simple('SET search_path = archive', `EXECUTE a('y')`, READ, 'EXECUTE b', 'DEALLOCATE ALL', 'EXECUTE b'),
  ],
  'a PREPARE that fails to be made again leaves the connection usable': simple(
    'PREPARE a AS SELECT body FROM notes',
    'CREATE TEMP TABLE notes (id int)',
    'EXECUTE a',
    'SET search_path = archive',
    'DROP TABLE pg_temp.notes',
    'EXECUTE a',
  ),
  'EXECUTE has the effects of its statement': simple(
    `PREPARE a AS SELECT set_config('search_path', 'archive', false)`,
    `EXECUTE a; ${READ}`,
  ),
  'a savepoint takes a SET back': simple(
    'BEGIN',
    'SAVEPOINT a',
    'SET search_path = archive',
    'SELECT 1/0',
    READ,
    `ROLLBACK TO a; ${READ}`,
    'COMMIT',
    READ,
  ),
  'SET TRANSACTION can follow SET LOCAL': simple(
    'BEGIN',
    'SET LOCAL search_path = archive',
    'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE',
    READ,
  ),
  'a script is one transaction, even if it has to be split': simple(
    `DELETE FROM notes; SET search_path = archive; DELETE FROM notes; SELECT 1/0; SELECT 2`,
    `DELETE FROM notes; SELECT 1/0; SET search_path = archive; SELECT 2`,
    `SET LOCAL search_path = archive; ${READ}`,
    `SET LOCAL search_path = archive; DECLARE c CURSOR FOR ${READ}`,
    READ,
  ),
  'LOCK TABLE needs a transaction block, which a script is': simple(
    'LOCK TABLE notes',
    'LOCK TABLE notes; SELECT',
    'BEGIN',
    'LOCK TABLE notes',
  ),
  'a script with transactions of its own': simple(
    `BEGIN; UPDATE notes SET body = 'kept'; COMMIT; DELETE FROM notes; SELECT 1/0`,
    `BEGIN; DELETE FROM notes; ROLLBACK; ${READ} -- the end`,
  ),
  'a temporary table shadows within a script, until it is dropped': simple(
    `CREATE TEMP TABLE notes (body text, id int) ON COMMIT DROP; INSERT INTO notes VALUES ('temp', 1); ${READ}`,
    READ,
    'CREATE TEMP TABLE notes (body text, id int)',
    READ,
    'DISCARD ALL',
    READ,
  ),
  'error positions count characters of the whole text': simple(
    `SELECT '🚀' FROM notes; SELECT 'é' FROM notes WHERE nosuch`,
    `SET search_path = archive; SELECT '🚀' FROM notes WHERE nosuch`,
    `SELECT '🚀' FROM notes WHERE nosuch; SET search_path = archive; SELECT 1`,
    `SELECT '🚀' FROM notes; SELEC 1`,
  ),
  'DISCARD ALL is never put in a pipeline': [
    run('DISCARD ALL'),
    SYNC,
    run('DISCARD ALL'),
    SYNC,
    run(READ),
    SYNC,
    'ZZZ',
  ],
  'COPY in': [
    query('COPY notes FROM STDIN'),
    'G',
    copyData('2\ttwo\n'),
    SYNC,
    FLUSH,
    copyData('3\t3\n'),
    copyDone(),
    'Z',
  ],
  'COPY in, extended, with its data in the same write': [
    [run('COPY notes FROM STDIN'), SYNC, copyData('2\ttwo\n'), copyDone(), SYNC, query(READ), 'ZZ'],
  ],
  'COPY in that the client gives up': [run('COPY notes FROM STDIN'), SYNC, 'G', copyFail('no'), SYNC, 'Z'],
  'COPY in that fails half way': [
    [run('COPY notes FROM STDIN'), SYNC, 'G', copyData('x\ty\n'), 'E', copyData('2\ttwo\n'), copyDone(), SYNC, 'Z'],
  ],
  'COPY in that never begins': [simple('BEGIN READ ONLY'), run('COPY notes FROM STDIN'), SYNC, 'Z'],
  'COPY in twice within a split script': [
    query('COPY notes FROM STDIN; SET search_path = archive; COPY notes FROM STDIN'),
    ['G', copyData('2\ttwo\n'), copyDone(), 'G', copyData('3\tthree\n'), copyDone(), 'Z'],
  ],
  'COPY out': [simple('COPY notes TO STDOUT'), run('COPY (SELECT id FROM notes) TO STDOUT'), SYNC, 'Z'],
  'rows and statements longer than any read': simple(
    `UPDATE notes SET body = '${'long'.repeat(50_000)}' RETURNING body`,
    'COPY notes TO STDOUT',
  ),
  'bytes that are not UTF-8': [typed('Q', `UPDATE notes SET body = '\xff'\0`), 'Z'],
  'LATIN1, from the next message on': [
    [query('SET client_encoding = LATIN1'), typed('Q', `UPDATE notes SET body = 'caf\xe9' RETURNING body\0`), 'ZZ'],
    [typed('Q', `SELECT '\xe9' FROM notes WHERE \xe9\0`), 'Z', simple('RESET client_encoding')],
  ],
  'Shift JIS, whose second bytes look like backslashes': [
    [
      simple('SET client_encoding = SJIS'),
      typed('Q', `UPDATE notes SET body = E'\x95\x5c' WHERE id IN (SELECT id FROM notes)\0`),
      'Z',
    ],
    simple('RESET client_encoding'),
  ],
};

group.each([
  ['in a session', pair.expectSameInSession],
  ['passed to production', pair.expectSameInProduction],
])('%s', (_, expectSame) => {
  test.each(Object.entries(CONVERSATIONS))('%s', (_, conversation) => expectSame(conversation));
});
