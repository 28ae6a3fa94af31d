import iconv from 'iconv-lite';
import type { Raw } from './body.js';

export interface Encoding {
  /** PostgreSQL's name for it. */
  readonly name: string;
  /** Bytes that mean nothing in this encoding become U+FFFD. */
  decode(raw: Raw): string;
  encode(text: string): Raw;
}

/** Where iconv-lite has another name. SQL_ASCII says nothing of the upper bytes, and the catalog is read as UTF-8. */
const ICONV_NAMES: Record<string, string> = { SQL_ASCII: 'utf8', UHC: 'cp949', WIN866: 'cp866' };

const NOT_ASCII = /[\x80-\uffff]/;

/** Of an encoding that iconv-lite does not have, such as EUC_TW, only the ASCII characters can be read. */
export function encodingNamed(name: string): Encoding {
  const wanted = ICONV_NAMES[name] ?? name;
  const codec = iconv.encodingExists(wanted) ? wanted : 'ascii';
  return {
    name,
    decode: (raw) => (NOT_ASCII.test(raw) ? iconv.decode(Buffer.from(raw, 'latin1'), codec, { stripBOM: false }) : raw),
    encode: (text) => (NOT_ASCII.test(text) ? iconv.encode(text, codec).toString('latin1') : text),
  };
}

export const UTF8 = encodingNamed('UTF8');
