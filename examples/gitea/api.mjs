import { restClient } from '../support/rest.mjs';

/** The token of the seed's administrator. */
export const TOKEN = '0123456789abcdef'.repeat(3).slice(0, 40);

export const connect = (url, onReply) => restClient(`${url}/api/v1`, { authorization: `token ${TOKEN}` }, onReply);
