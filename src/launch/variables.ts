import { withClient } from '../postgres/index.js';

export type Variables = Readonly<Record<string, string>>;

export interface Login {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string;
  readonly database: string;
}

/** From a connection, since a part may have come from a variable or from ~/.pgpass. */
export function readLogin(url: string): Promise<Login> {
  return withClient(url, async ({ host, port, user = '', password, database = '' }) => ({
    host,
    port,
    user,
    password: password ?? '',
    database,
  }));
}

/** What leads a program to a database. The URL has no parameters if it can, since drivers do not agree on any. */
export function databaseVariables({ host, port, user, password, database }: Login): Variables {
  const encode = encodeURIComponent;
  const account = password ? `${encode(user)}:${encode(password)}` : encode(user);
  return {
    DATABASE_URL: `postgresql://${account}@${encode(host)}:${port}/${encode(database)}`,
    PGHOST: host,
    PGPORT: String(port),
    PGUSER: user,
    PGPASSWORD: password,
    PGDATABASE: database,
  };
}

/** This process's environment, without the ways into production and to the truths that are cowproxy's own. */
export function inheritedVariables({ hidesDatabase }: { readonly hidesDatabase?: boolean | undefined }): Variables {
  const hidden = hidesDatabase ? /^(COW_|PG[A-Z]|DATABASE_URL$)/ : /^COW_/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.test(name))) as Variables;
}

/** `given` and then `own`, in whose values `$NAME` and `${NAME}` stand for what is given. Any other `$` stays. */
export function withOwnVariables(given: Variables, own: Variables): Variables {
  const known = new Map(Object.entries(given));
  const expand = (text: string): string =>
    text.replace(/\$(\w+)|\$\{(\w+)\}/g, (whole, bare, braced) => known.get(bare ?? braced) ?? whole);
  return { ...given, ...Object.fromEntries(Object.entries(own).map(([name, text]) => [name, expand(text)])) };
}
