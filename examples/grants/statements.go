package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconplan/reconplan/plan"
)

// These statements take no parameters. So every name goes through name.sql, and every other text through literal.

func (n name) sql() string { return pgx.Identifier{string(n)}.Sanitize() }

// literal relies on standard_conforming_strings, which each connection sets.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// sql returns the innermost object, as in SCHEMA "orders".
func (p place) sql() string {
	switch {
	case p.schema != "":
		return "SCHEMA " + p.schema.sql()
	case p.database != "":
		return "DATABASE " + p.database.sql()
	}
	return "ROLE " + p.role.sql()
}

// statements returns the SQL of an operation, but for its record.
func statements(op plan.Operation, at place, thirdParties []name) (list []string, _ error) {
	switch op.Key.Kind {
	case databaseGrantKind, schemaGrantKind:
		wanted, _ := op.Value.(grant)
		return append(takeBack(at, thirdParties), setPrivileges(at, at.role.sql(), wanted.Privileges)...), nil
	case membershipKind:
		for _, grantor := range thirdParties {
			list = append(list, "REVOKE "+at.group.sql()+" FROM "+at.role.sql()+" GRANTED BY "+grantor.sql()+" CASCADE")
		}
		if op.Action != plan.Delete {
			list = append(list, "GRANT "+at.group.sql()+" TO "+at.role.sql()+" WITH INHERIT TRUE, SET TRUE")
		}
		return list, nil
	}
	switch op.Action {
	case plan.Stamp:
		return nil, nil
	case plan.Delete: // never with CASCADE, which reaches into other schemas
		return []string{"DROP " + at.sql()}, nil
	case plan.Rename:
		return []string{"ALTER " + at.sql() + " RENAME TO " + name(op.Key.Name).sql()}, nil
	case plan.Create, plan.Update:
		switch value := op.Value.(type) {
		case role:
			return putRole(op.Action, at, value)
		case container:
			return putContainer(op.Action, at, value), nil
		}
	}
	return nil, errors.ErrUnsupported
}

func putRole(action plan.Action, at place, r role) ([]string, error) {
	verb := "ALTER"
	if action == plan.Create {
		verb = "CREATE"
	}
	no := map[bool]string{false: "NO"}
	statement := fmt.Sprintf("%s %s %sLOGIN %sSUPERUSER %sCREATEDB %sCREATEROLE %sREPLICATION %sBYPASSRLS CONNECTION LIMIT %d",
		verb, at.sql(), no[r.Login], no[r.Superuser], no[r.CreateDB], no[r.CreateRole], no[r.Replication], no[r.BypassRLS], r.ConnectionLimit)
	if r.Password == "" {
		return []string{statement}, nil
	}
	secret, err := verifier(r.Password)
	return []string{statement + " PASSWORD " + literal(secret)}, err
}

func putContainer(action plan.Action, at place, c container) (list []string) {
	switch {
	case action != plan.Create:
	case at.schema == "":
		list = []string{"CREATE " + at.sql() + " OWNER " + c.Owner.sql()}
	case at.schema == public:
		list = []string{"CREATE SCHEMA IF NOT EXISTS public"}
	default:
		list = []string{"CREATE " + at.sql()}
	}
	list = append(list, "ALTER "+at.sql()+" OWNER TO "+c.Owner.sql())
	return append(list, setPrivileges(at, "PUBLIC", c.Public)...)
}

func setPrivileges(on place, grantee string, granted privileges) []string {
	list := []string{"REVOKE ALL ON " + on.sql() + " FROM " + grantee + " CASCADE"}
	if granted != "" {
		list = append(list, "GRANT "+string(granted)+" ON "+on.sql()+" TO "+grantee)
	}
	return list
}

// takeBack has a grantee revoke what it has passed on. CASCADE would miss that while the grantee is a member of the owner.
func takeBack(at place, recipients []name) (list []string) {
	for _, recipient := range recipients {
		list = append(list,
			"GRANT ALL ON "+at.sql()+" TO "+at.role.sql()+" WITH GRANT OPTION",
			"SET LOCAL ROLE "+at.role.sql(),
			"REVOKE ALL ON "+at.sql()+" FROM "+recipient.sql()+" CASCADE",
			"SET LOCAL ROLE NONE")
	}
	return list
}
