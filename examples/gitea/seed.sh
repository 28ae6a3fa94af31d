#!/bin/sh
# Fills the empty database of the PG* variables with made-up data. Without a gitea on the PATH, it installs one in app/.
set -eu
cd "$(dirname "$0")"
if ! PATH=$PATH:app/bin command -v gitea >/dev/null; then
  command -v micromamba >/dev/null || { echo 'This example needs gitea 1.25, or micromamba to install it.' >&2 && exit 1; }
  micromamba create --yes --quiet --prefix "$PWD/app" --override-channels --channel conda-forge gitea=1.25.5
fi

INSTANCE_DIR=$(mktemp -d)
export INSTANCE_DIR PROTOCOL=http+unix HOST="$INSTANCE_DIR/socket"
trap 'rm -rf "$INSTANCE_DIR"' EXIT
password=only-for-this-check
./gitea.sh migrate
./gitea.sh admin user create --admin --username root --email root@example.test --password $password --must-change-password=false

./gitea.sh web &
trap 'kill $!; wait; rm -rf "$INSTANCE_DIR"' EXIT
api() {
  curl --silent --show-error --fail --output /dev/null --unix-socket "$HOST" --user root:$password \
    --request "$1" "http://localhost/api/v1$2" --json "$3"
}
until [ -S "$HOST" ]; do
  kill -0 $!
  sleep 0.2
done

repo=/repos/shop/storefront
for name in ada ben chloe; do
  api POST /admin/users '{"username": "'$name'", "email": "'$name'@example.test", "password": "'$password'"}'
done
api POST /orgs '{"username": "shop"}'
# With no commit, so that the database holds all there is to it.
api POST /orgs/shop/repos '{"name": "storefront"}'
for name in ada ben; do api PUT $repo/collaborators/$name '{"permission": "write"}'; done
for name in bug feature; do api POST $repo/labels '{"name": "'$name'", "color": "#336699"}'; done
api POST $repo/milestones '{"title": "Sprint 11"}'
api POST $repo/issues '{"title": "Coupon is applied twice", "labels": [1], "assignees": ["ben"], "milestone": 1}'
api POST $repo/issues '{"title": "Thumbnails are blurred", "labels": [1], "assignees": ["ada"], "milestone": 1}'
api POST $repo/issues '{"title": "Pay with a gift card", "labels": [2], "assignees": ["ben"], "milestone": 1}'
api POST $repo/issues '{"title": "Send invoices as PDF", "labels": [2], "assignees": ["ada"], "milestone": 1}'

# Gitea makes up its tokens, and the scripts need one that they know.
api POST /users/root/tokens '{"name": "example", "scopes": ["all"]}'
node known-token.mjs | psql --no-psqlrc --quiet --set ON_ERROR_STOP=1
# Notifications come from a queue.
sleep 3
