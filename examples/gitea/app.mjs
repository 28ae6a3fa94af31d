// Installs, seeds and starts Gitea. Nothing here knows of cowproxy.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { output, startServer } from '../support/programs.mjs';
import { restClient } from '../support/rest.mjs';

export const connect = (url, key, onReply) => restClient(`${url}/api/v1`, { authorization: `token ${key}` }, onReply);

/** Gitea writes notifications from a queue, up to two seconds after it has answered. */
export const awaitQueue = () => sleep(3000);

/** A PATH on which `gitea` is found. */
async function install(directory) {
  const has = (program) => output(program, ['--version']).catch(() => false);
  if (await has('gitea')) return process.env.PATH;
  if (!(await has('micromamba'))) throw new Error('This check needs gitea 1.25, or micromamba to install it, on PATH.');
  const prefix = path.join(directory, 'gitea-env');
  await output('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', 'gitea=1.25.5']);
  return `${prefix}/bin${path.delimiter}${process.env.PATH}`;
}

/** Gitea refuses to run as root. */
async function account() {
  if (process.getuid() !== 0) return os.userInfo();
  const id = async (flag) => Number(await output('id', [flag, 'nobody']));
  return { username: 'nobody', uid: await id('-u'), gid: await id('-g') };
}

const configuration = (username, database, port) => `RUN_USER = ${username}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = postgres
HOST = ${database.host}
NAME = ${database.pathname.slice(1)}
USER = ${decodeURIComponent(database.username)}
PASSWD = ${decodeURIComponent(database.password)}
SSL_MODE = disable
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[indexer]
; The default index is a file, which would outlive a session.
ISSUE_INDEXER_TYPE = db
`;

async function seed(gitea) {
  for (const username of ['ada', 'ben', 'chloe']) {
    const password = 'only-for-this-check';
    await gitea('POST', '/admin/users', { username, email: `${username}@example.test`, password });
  }
  await gitea('POST', '/orgs', { username: 'shop' });
  await gitea('POST', '/orgs/shop/repos', { name: 'storefront', auto_init: true });
  const repo = '/repos/shop/storefront';
  for (const name of ['ada', 'ben']) await gitea('PUT', `${repo}/collaborators/${name}`, { permission: 'write' });
  for (const name of ['bug', 'feature']) await gitea('POST', `${repo}/labels`, { name, color: '#336699' });
  await gitea('POST', `${repo}/milestones`, { title: 'Sprint 11' });
  for (const [title, label, assignee] of [
    ['Coupon is applied twice', 1, 'ben'],
    ['Thumbnails are blurred', 1, 'ada'],
    ['Pay with a gift card', 2, 'ben'],
    ['Send invoices as PDF', 2, 'ada'],
  ]) {
    await gitea('POST', `${repo}/issues`, { title, labels: [label], assignees: [assignee], milestone: 1 });
  }
  await awaitQueue();
}

/** Fills the empty database at `databaseUrl`. The app's files go into `directory`. */
export async function prepareGitea(directory, databaseUrl, port) {
  const { username, uid, gid } = await account();
  const home = path.join(directory, 'gitea');
  const ini = path.join(home, 'app.ini');
  fs.mkdirSync(home);
  fs.chmodSync(directory, 0o755);
  fs.chownSync(home, uid, gid);
  const options = { uid, gid, cwd: home, env: { PATH: await install(directory), HOME: home, USER: username } };
  const where = ['--work-path', home, '--config', ini];
  const configure = (url) => {
    fs.writeFileSync(ini, configuration(username, new URL(url), port));
    fs.chownSync(ini, uid, gid);
  };
  const start = (url) => {
    configure(url);
    const log = path.join(directory, 'gitea.log');
    return startServer('gitea', [...where, 'web'], {
      ...options,
      log,
      readyUrl: `http://127.0.0.1:${port}/api/healthz`,
    });
  };

  configure(databaseUrl);
  const gitea = (command) => output('gitea', [...where, ...command.split(' ')], options);
  await gitea('migrate');
  await gitea('admin user create --admin --username root --email root@example.test --random-password');
  await gitea('admin user must-change-password --unset root');
  const key = await gitea('admin user generate-access-token --username root --scopes all --raw');
  const server = await start(databaseUrl);
  await seed(connect(`http://127.0.0.1:${port}`, key)).finally(server.stop);
  return { key, start };
}
