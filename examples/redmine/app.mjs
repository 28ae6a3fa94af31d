// Installs, seeds and starts Debian's Redmine. Nothing here knows of cowproxy.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { output, startServer } from '../support/programs.mjs';

const PACKAGED = '/usr/share/redmine';
const INSTALL = `
  echo 'redmine redmine/instances/default/dbconfig-install boolean false' | debconf-set-selections
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends redmine redmine-pgsql`;

async function install() {
  if (fs.existsSync(PACKAGED)) return;
  if (process.getuid() !== 0 || !fs.existsSync('/etc/debian_version')) {
    throw new Error(`This example needs the Redmine of Debian 12. Install it as root:${INSTALL}`);
  }
  await output('sh', ['-ec', INSTALL]);
}

/** The packaged instance keeps its logs, cache and secrets where only www-data may go, so run a copy. */
function copyTo(home) {
  const isLink = (file) => fs.lstatSync(file).isSymbolicLink() && path.relative(PACKAGED, file).split('/').length < 3;
  fs.cpSync(PACKAGED, home, { recursive: true, filter: (file) => !isLink(file) });
  const instance = path.join(home, 'instances/default');
  for (const name of ['config', 'log', 'tmp']) fs.mkdirSync(path.join(instance, name), { recursive: true });
  fs.writeFileSync(path.join(instance, 'config/database.yml'), 'production:\n  adapter: postgresql\n');
  fs.writeFileSync(path.join(instance, 'config/secret_key.txt'), 'only-for-this-example');
  fs.writeFileSync(path.join(home, 'Gemfile.local'), 'gem "pg", "~> 1.2"\n');
}

/** Fills the empty database at `databaseUrl`. The app's files go into `directory`. */
export async function prepareRedmine(directory, databaseUrl, port) {
  await install();
  const home = path.join(directory, 'redmine');
  copyTo(home);
  const optionsFor = (url, extra) => ({
    cwd: home,
    env: { ...process.env, RAILS_ENV: 'production', DATABASE_URL: url, ...extra },
  });
  const bundle = (...args) => output('bundle', args, optionsFor(databaseUrl));
  await bundle('install', '--local');
  await bundle('exec', 'rake', 'db:migrate');
  const key = await bundle('exec', 'ruby', 'bin/rails', 'runner', fileURLToPath(new URL('seed.rb', import.meta.url)));
  // Ruby 3 has no web server of its own, and Redmine's Gemfile names none.
  const RUBYLIB = path.dirname(await output('gem', ['which', 'webrick']));

  return {
    key,
    start: (url) =>
      startServer('bundle', ['exec', 'ruby', 'bin/rails', 'server', '-u', 'webrick', '-b', '127.0.0.1', '-p', port], {
        ...optionsFor(url, { RUBYLIB }),
        log: path.join(directory, 'redmine.log'),
        readyUrl: `http://127.0.0.1:${port}/robots.txt`,
      }),
  };
}
