version: 1
ignore:
  # Redmine writes these by itself when an issue changes.
  tables: [journal_details, watchers, user_preferences]
  columns: ["*.lock_version", issues.lft, issues.rgt, issues.root_id]
  rows:
    # A journal without notes is automatic history. One with notes is a comment.
    - table: journals
      where: { notes: [null, ""] }
