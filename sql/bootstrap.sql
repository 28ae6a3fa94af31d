-- What `install` needs before it can apply the numbered migrations.

CREATE SCHEMA IF NOT EXISTS cow;
CREATE SCHEMA IF NOT EXISTS cow_overlay;
GRANT USAGE ON SCHEMA cow, cow_overlay TO PUBLIC;

CREATE TABLE IF NOT EXISTS cow.installation (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- The number of the last migration applied.
  version integer NOT NULL DEFAULT 0,
  -- Of the files in runtime/. NULL until an install has finished, and once an uninstall has begun.
  runtime_digest text,
  -- Two regular expressions, kept here for the functions in runtime/.
  own_schemas text,
  unsafe_dynamic_sql text NOT NULL DEFAULT '(.)',
  -- Why units could not be built, by their keys.
  failures jsonb NOT NULL DEFAULT '{}'
);

INSERT INTO cow.installation DEFAULT VALUES ON CONFLICT DO NOTHING;
