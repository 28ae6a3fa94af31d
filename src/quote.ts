// Every identifier and literal that cowproxy puts into SQL goes through this module.

export interface QualifiedName {
  readonly schema: string;
  readonly name: string;
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function identifiers(names: readonly string[]): string {
  return names.map(identifier).join(', ');
}

export function qualified({ schema, name }: QualifiedName): string {
  return `${identifier(schema)}.${identifier(name)}`;
}

/** Reads the same whatever `standard_conforming_strings` is. */
export function literal(text: string | null): string {
  if (text === null) return 'NULL';
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\\') ? `E${quoted.replaceAll('\\', '\\\\')}` : quoted;
}

export function textArray(texts: readonly string[]): string {
  return `ARRAY[${texts.map(literal).join(', ')}]::text[]`;
}

/** For routine bodies, which stay readable this way. */
export function dollarQuoted(body: string): string {
  let tag = '$cow$';
  for (let n = 1; `${body}$`.includes(tag); n++) tag = `$cow${n}$`;
  return `${tag}${body}${tag}`;
}
