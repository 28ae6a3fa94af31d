-- Changes with what no event trigger announces: roles, the overlay itself, and TRUNCATE or VACUUM FULL of a table that has
-- an overlay. It reads nothing that grows with the schema.
SELECT concat_ws(' ',
  (SELECT sum(hashtext(concat(rolname, rolsuper, rolbypassrls))) FROM pg_roles),
  (SELECT sum(hashtext(xmin::text)) FROM pg_auth_members),
  (SELECT sum(hashtext(concat(xmin, pg_relation_filenode(CASE WHEN replay IS NOT NULL THEN split_part(key, ' ', 2)::oid END)))) FROM cow.units)
) AS pulse
