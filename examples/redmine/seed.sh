#!/bin/sh
# Fills the empty database at DATABASE_URL. The first time, it installs Redmine in app/.
set -eu
cd "$(dirname "$0")"
if [ ! -f app/Gemfile.local ] || [ ! -f app/Gemfile.lock ]; then
  rm -rf app
  ./install.sh app
fi
cd app

# Redmine's migrations take a while, so their result is kept.
dump=$(pg_dump --version | cat - ../seed.rb | cksum | cut -d ' ' -f 1).sql
[ ! -f "$dump" ] || exec psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --output /dev/null --file "$dump" "$DATABASE_URL"
bin/rake db:migrate
bin/rails runner ../seed.rb
pg_dump --no-owner --file "$dump.$$" "$DATABASE_URL"
mv "$dump.$$" "$dump"
