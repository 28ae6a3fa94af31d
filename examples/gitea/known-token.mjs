// Prints the statement that turns the seed's one token into the one that the scripts know.
import { pbkdf2Sync } from 'node:crypto';
import { TOKEN } from './api.mjs';

const hash = pbkdf2Sync(TOKEN, 'salt', 10_000, 50, 'sha256').toString('hex');
console.log(
  `UPDATE access_token SET token_hash = '${hash}', token_salt = 'salt', token_last_eight = '${TOKEN.slice(-8)}'`,
);
