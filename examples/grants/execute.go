package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/reconplan/reconplan/plan"
)

// do carries out one operation. The change and its record share a transaction, but for CREATE DATABASE.
// A name that is taken is a failure and not [plan.ErrExists]: what follows must not touch a stranger's object.
func (s *server) do(ctx context.Context, op plan.Operation) (plan.Done, error) {
	at, _ := op.Data.(place)
	var by address
	if op.Observed != nil {
		by = op.Observed.Data.(address)
	}
	err := errors.Join(
		lookUp(ctx, s.conn, "SELECT datname FROM pg_database WHERE oid = $1", by.database, &at.database),
		lookUp(ctx, s.conn, "SELECT rolname FROM pg_roles WHERE oid = $1", by.role, &at.role),
		lookUp(ctx, s.conn, "SELECT rolname FROM pg_roles WHERE oid = $1", by.group, &at.group),
	)
	switch {
	case err != nil:
	case op.Key.Kind == schemaKind || op.Key.Kind == schemaGrantKind:
		err = s.inDatabase(ctx, at.database, func(conn *pgx.Conn) error {
			if err := lookUp(ctx, conn, "SELECT nspname FROM pg_namespace WHERE oid = $1", by.schema, &at.schema); err != nil {
				return err
			}
			return write(ctx, conn, op, at)
		})
	default:
		err = write(ctx, s.conn, op, at)
	}
	return plan.Done{}, withDetail(err)
}

// lookUp finds the present name of what was observed, if anything was. Another object of that name is not touched.
func lookUp(ctx context.Context, conn *pgx.Conn, sql string, id oid, n *name) error {
	if id == 0 {
		return nil
	}
	err := conn.QueryRow(ctx, sql, id).Scan(n)
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("the object with the oid %d: %w", id, plan.ErrNotFound)
	}
	return err
}

// thirdParties returns who has granted a membership, or to whom a grant has been passed on.
func thirdParties(ctx context.Context, conn *pgx.Conn, kind string, at place) ([]name, error) {
	const passedOn = `SELECT DISTINCT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END
		FROM %s, aclexplode(%s) WHERE %s = $1 AND pg_get_userbyid(grantor) = $2`
	var sql string
	var of name
	switch kind {
	case membershipKind:
		sql, of = "SELECT pg_get_userbyid(grantor) FROM pg_auth_members WHERE pg_get_userbyid(roleid) = $1 AND pg_get_userbyid(member) = $2", at.group
	case databaseGrantKind:
		sql, of = fmt.Sprintf(passedOn, "pg_database", "datacl", "datname"), at.database
	case schemaGrantKind:
		sql, of = fmt.Sprintf(passedOn, "pg_namespace", "nspacl", "nspname"), at.schema
	default:
		return nil, nil
	}
	rows, _ := conn.Query(ctx, sql, of, at.role) // the rows report the error
	return pgx.CollectRows(rows, pgx.RowTo[name])
}

func write(ctx context.Context, conn *pgx.Conn, op plan.Operation, at place) error {
	others, err := thirdParties(ctx, conn, op.Key.Kind, at)
	if err != nil {
		return err
	}
	list, err := statements(op, at, others)
	if err != nil {
		return err
	}
	if op.Key.Kind == databaseKind && (op.Action == plan.Create || op.Action == plan.Delete) { // no transaction can hold these
		if _, err := conn.Exec(ctx, list[0]); err != nil || len(list) == 1 {
			return err
		}
		list = list[1:]
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for _, statement := range list {
			if _, err := tx.Exec(ctx, statement); err != nil {
				return err
			}
		}
		if op.Record == "" {
			return nil
		}
		return storeRecord(ctx, tx, op, at)
	})
}

var commentQueries = map[string]string{
	roleKind:     "SELECT coalesce(shobj_description(oid, 'pg_authid'), '') FROM pg_roles WHERE rolname = $1",
	databaseKind: "SELECT coalesce(shobj_description(oid, 'pg_database'), '') FROM pg_database WHERE datname = $1",
	schemaKind:   "SELECT coalesce(obj_description(oid, 'pg_namespace'), '') FROM pg_namespace WHERE nspname = $1",
}

func storeRecord(ctx context.Context, tx pgx.Tx, op plan.Operation, at place) error {
	var comment string
	if err := tx.QueryRow(ctx, commentQueries[op.Key.Kind], at.key().Name).Scan(&comment); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "COMMENT ON "+at.sql()+" IS "+literal(withRecord(comment, op.Record)))
	return err
}
