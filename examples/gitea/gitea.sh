#!/bin/sh
# Runs gitea with its files in INSTANCE_DIR. It reads neither PORT nor the PG* variables, so they go into app.ini.
set -eu
gitea=$(PATH=$PATH:$(dirname "$0")/app/bin command -v gitea)
cat >"$INSTANCE_DIR/app.ini" <<INI
[server]
PROTOCOL = ${PROTOCOL:-http}
HTTP_ADDR = $HOST
HTTP_PORT = ${PORT:-}
ROOT_URL = http://gitea.example.test/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = postgres
HOST = $PGHOST:$PGPORT
NAME = $PGDATABASE
USER = $PGUSER
PASSWD = """$PGPASSWORD"""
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
INI

set -- --work-path "$INSTANCE_DIR" --config "$INSTANCE_DIR/app.ini" "$@"
[ "$(id -u)" = 0 ] || exec env HOME="$INSTANCE_DIR" "$gitea" "$@"

# Gitea refuses to run as root, and root's folders may be closed to others.
cp "$gitea" "$INSTANCE_DIR/gitea"
cd "$INSTANCE_DIR"
chown -R nobody .
exec setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env HOME="$PWD" USER=nobody ./gitea "$@"
