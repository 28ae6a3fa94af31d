CREATE TABLE projects (
  id serial PRIMARY KEY,
  name text NOT NULL UNIQUE
);

CREATE TABLE issues (
  id serial PRIMARY KEY,
  project_id integer NOT NULL REFERENCES projects,
  title text NOT NULL,
  kind text NOT NULL CHECK (kind IN ('defect', 'feature')),
  state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'in review', 'done', 'cancelled')),
  priority integer NOT NULL DEFAULT 3 CHECK (priority BETWEEN 1 AND 5),
  updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE comments (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  issue_id integer NOT NULL REFERENCES issues ON DELETE CASCADE,
  body text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX ON issues (project_id);
CREATE INDEX ON comments (issue_id);

INSERT INTO projects (name) VALUES ('Checkout'), ('Search');

INSERT INTO issues (project_id, title, kind, state, priority, updated_at) VALUES
  (1, 'Coupon is applied twice', 'defect', 'in review', 1, '2025-03-03'),
  (1, 'Total ignores shipping to islands', 'defect', 'in review', 2, '2025-03-04'),
  (1, 'Card form loses focus on Safari', 'defect', 'open', 3, '2025-03-05'),
  (1, 'Pay with a gift card', 'feature', 'in review', 3, '2025-03-06'),
  (2, 'Accents break suggestions', 'defect', 'in review', 2, '2025-03-07'),
  (2, 'Sort by delivery date', 'feature', 'open', 4, '2025-03-10');

INSERT INTO comments (issue_id, body, created_at) VALUES (1, 'Happens only after going back a page.', '2025-03-03');
