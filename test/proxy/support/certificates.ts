import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** A self-signed certificate for 127.0.0.1, owned like its directory: PostgreSQL checks who owns its key. */
export function createCertificate(directory, name) {
  const [certFile, keyFile] = ['crt', 'key'].map((extension) => path.join(directory, `${name}.${extension}`));
  const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'.split(' ');
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request, ...subject, '-out', certFile, '-keyout', keyFile], { stdio: 'pipe' });
  const { uid, gid } = fs.statSync(directory);
  for (const file of [certFile, keyFile]) fs.chownSync(file, uid, gid);
  return { certFile, keyFile, cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile) };
}
