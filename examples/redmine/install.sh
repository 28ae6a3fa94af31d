#!/bin/sh
# install.sh FOLDER: puts a copy of Debian 12's Redmine there, since only www-data may run the packaged one.
set -eu
packaged=/usr/share/redmine
install='echo "redmine redmine/instances/default/dbconfig-install boolean false" | debconf-set-selections
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends redmine redmine-pgsql'

if [ ! -d $packaged ]; then
  if [ "$(id -u)" != 0 ] || [ ! -f /etc/debian_version ]; then
    printf 'This example needs the Redmine of Debian 12. Install it as root:\n%s\n' "$install" >&2
    exit 1
  fi
  sh -ec "$install"
fi

mkdir -p "$1"
cd "$1"
cp -R $packaged/. .
# These are links to the packaged instance.
rm Gemfile.lock instances config/database.yml
mkdir -p instances/default/config instances/default/log instances/default/tmp
printf 'production:\n  adapter: postgresql\n' >instances/default/config/database.yml
echo only-for-this-example >instances/default/config/secret_key.txt
# Ruby 3 has no web server of its own, and Redmine's Gemfile names none.
printf 'gem "pg", "~> 1.2"\ngem "webrick"\n' >Gemfile.local
bundle install --local --quiet
