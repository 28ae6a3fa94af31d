// Any web page can make the user's browser send a request to 127.0.0.1. These checks tell the user's own from those.

import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import net from 'node:net';

const LOOPBACK = new net.BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return address.toLowerCase() === 'localhost' || LOOPBACK.check(address, net.isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** Which page started a request, by headers that no page can set. A program or the address bar gives `none`. */
export function starterOf({ origin, host, 'sec-fetch-site': site }: IncomingHttpHeaders): 'own' | 'other' | 'none' {
  // It comes first because a reverse proxy may have changed Host. Browsers send it only to HTTPS and to loopback.
  if (site === 'same-origin') return 'own';
  if (site === 'same-site' || site === 'cross-site') return 'other';
  if (origin === undefined) return 'none';
  return URL.canParse(origin) && new URL(origin).host === host ? 'own' : 'other';
}

export function isSameSecret(presented: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(presented), digest(secret));
}
