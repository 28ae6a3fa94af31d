-- Only a superuser, or a role that a cloud provider has given the right, may create these.

CREATE EVENT TRIGGER cow_before_ddl ON ddl_command_start EXECUTE FUNCTION cow.before_ddl();
CREATE EVENT TRIGGER cow_after_ddl ON ddl_command_end EXECUTE FUNCTION cow.after_ddl();
CREATE EVENT TRIGGER cow_after_drop ON sql_drop EXECUTE FUNCTION cow.after_ddl();

ALTER EVENT TRIGGER cow_before_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER cow_after_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER cow_after_drop ENABLE ALWAYS;
