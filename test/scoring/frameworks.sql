-- Tables as several frameworks make them.

-- Django, with uuid keys and soft deletes.
CREATE TABLE auth_user (id serial PRIMARY KEY, username text, password text, last_login timestamptz);
INSERT INTO auth_user (username, password) VALUES ('ana', 'x'), ('ben', 'y');
CREATE TABLE django_session (session_key varchar(40) PRIMARY KEY, session_data text, expire_date timestamptz);
INSERT INTO django_session VALUES (md5('ben'), 'e30', '2040-01-01');
CREATE TABLE talk_sessions (id serial PRIMARY KEY, room text);
CREATE TABLE projects (id serial PRIMARY KEY, name text, api_key text, issue_counter int NOT NULL DEFAULT 0);
INSERT INTO projects (name, api_key, issue_counter) VALUES ('Web', md5('web'), 2), ('App', md5('app'), 0);
CREATE TABLE issues (
  id uuid PRIMARY KEY, project_id int REFERENCES projects, name text, priority text, sequence_id int, sort_order float8,
  label_ids jsonb, created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now(), deleted_at timestamptz,
  updated_by_id int REFERENCES auth_user
);
INSERT INTO issues VALUES
  (md5('1')::uuid, 1, 'Login', 'low', 1, 65535, '[]', '2020-01-01', '2020-01-01', NULL, 1),
  (md5('2')::uuid, 1, 'Search', 'low', 2, 75535, '[]', '2020-01-01', '2020-01-01', NULL, 1);
CREATE TABLE labels (id uuid PRIMARY KEY, name text);
INSERT INTO labels VALUES (md5('bug')::uuid, 'bug'), (md5('ux')::uuid, 'ux');
CREATE TABLE issue_labels (
  id uuid PRIMARY KEY, issue_id uuid REFERENCES issues, label_id uuid REFERENCES labels,
  created_by_id int REFERENCES auth_user, created_at timestamptz DEFAULT now(), deleted_at timestamptz
);
INSERT INTO issue_labels VALUES (md5('l')::uuid, md5('1')::uuid, md5('bug')::uuid, 1, '2020-01-01', NULL);
CREATE TABLE issue_activities (
  id uuid PRIMARY KEY, issue_id uuid REFERENCES issues, verb text, field text, old_value text, new_value text,
  comment text, epoch float8, actor_id int REFERENCES auth_user, created_at timestamptz DEFAULT now()
);
CREATE TABLE django_admin_log (
  id serial PRIMARY KEY, action_time timestamptz, object_id text, object_repr text, action_flag smallint,
  change_message text, content_type_id int, user_id int REFERENCES auth_user
);

-- Rails, with PaperTrail.
CREATE TABLE orders (
  id bigserial PRIMARY KEY, customer text, state text, total numeric, coupon_code text, tracking_token text,
  lock_version int NOT NULL DEFAULT 0, ships_at timestamp, updated_at timestamp, discarded_at timestamp
);
INSERT INTO orders (customer, state, total, updated_at) VALUES ('Acme', 'new', 10, '2020-01-01'), ('Bolt', 'new', 20, '2020-01-01');
CREATE TABLE versions (
  id bigserial PRIMARY KEY, item_type text, item_id bigint, event text, whodunnit text, object text, created_at timestamp
);
CREATE TABLE tokens (id serial PRIMARY KEY, user_id int, action text, value text);
CREATE TABLE admins (id serial PRIMARY KEY, sign_in_count int, current_sign_in_ip inet, current_sign_in_at timestamp);
INSERT INTO admins VALUES (1, 4, '192.0.2.1', '2020-01-01');
CREATE TABLE lines (id bigserial PRIMARY KEY, order_id bigint REFERENCES orders, item text, position int);
INSERT INTO lines (order_id, item, position) VALUES (1, 'Ink', 1), (1, 'Paper', 2);

-- Prisma.
CREATE TABLE "Team" ("id" text PRIMARY KEY, "name" text, "slug" text, "inviteCode" text, "updatedAt" timestamp(3));
INSERT INTO "Team" VALUES ('clx0a1b2c0000qz8h3m5w6ty2', 'Sales', 'sales', 'V1StGXR8_Z5jdHi6B-myT', '2020-01-01');
CREATE TABLE "Invite" ("id" text PRIMARY KEY, "teamId" text REFERENCES "Team", "email" text, "expiresAt" timestamp(3), "meta" jsonb);
CREATE TABLE "Currency" ("id" text PRIMARY KEY, "name" text);

-- Laravel.
CREATE TABLE posts (
  id char(26) PRIMARY KEY, title text, is_deleted boolean NOT NULL DEFAULT false, views int NOT NULL DEFAULT 0,
  version text, tag_ids int[], modified bigint
);
INSERT INTO posts VALUES ('01HZX3K9Q7M2B8V4N6C1D5F0GA', 'Hello', false, 0, '1.0', '{}', 1600000000000);
CREATE TABLE tags (id serial PRIMARY KEY, name text);
INSERT INTO tags (name) VALUES ('old'), ('older');

-- An audit trigger.
CREATE TABLE accounts (id serial PRIMARY KEY, name text, plan text);
INSERT INTO accounts (name, plan) VALUES ('Acme', 'free'), ('Bolt', 'free');
CREATE TABLE audit_log (id bigserial PRIMARY KEY, table_name text, row_id text, op text, new_row jsonb, at timestamptz DEFAULT now());
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO audit_log (table_name, row_id, op, new_row) VALUES (TG_TABLE_NAME, NEW.id::text, TG_OP, to_jsonb(NEW));
  RETURN NEW;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION audit();
