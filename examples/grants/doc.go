// Grants makes the roles, memberships, databases, schemas and grants of a PostgreSQL server match a YAML file.
//
// Usage:
//
//	grants plan [--out FILE]   print what apply would do, and save that for review
//	grants apply [FILE]        do it; with a saved plan, do nothing that is not in it
//	grants why KEY             explain what the plan does to one key, such as database/shop
//
// The flags are:
//
//	-f, --filename FILE   the YAML file; by default, grants.yaml
//	-d, --dbname URL      the server, as for psql; by default, what PGHOST, PGUSER and the like say
//	    --adopt KEY       take over this role, database or schema, which has no record; may be repeated
//	    --rewrite KEY     write this again, as for a password that was changed by hand; may be repeated
//	    --approve TOKEN   lift the hold that shows this token; may be repeated
//	    --allow-empty     accept a file that declares nothing, and so drop everything
//
// It needs a superuser, and PostgreSQL 16 or later. It keeps no state but a line in the comment of each role,
// database and schema, so it can be killed at any point and run again. docs/grants.md describes the file.
//
// Plan and why exit with 0 whenever they made a plan. Apply exits with 0 if the server then matches the file.
// All exit with 1 after an error, and with 2 for a wrong command line.
package main
