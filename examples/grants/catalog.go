package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// An oid is the server's id of a role, a database or a schema. It outlasts a rename.
type oid = uint32

// An object is what the rows of roles, databases and schemas have in common.
type object struct {
	OID     oid
	Name    name
	Comment string
}

type roleRow struct {
	object
	attributes
	ConnectionLimit int32
}

type membershipRow struct {
	Group, Member oid
	membership
}

type containerRow struct {
	object
	Owner  oid
	Grants map[oid]privileges // by grantee, which is 0 for all roles
}

// A usageRow says that something in a database is owned by a role, or granted to it.
type usageRow struct {
	Database, Role oid
	OnlySchemas    bool
}

// A catalog is what the server shares between its databases, at one moment.
type catalog struct {
	roles       []roleRow
	memberships []membershipRow
	databases   []containerRow
	usages      []usageRow
}

const (
	rolesQuery = `SELECT oid, rolname, coalesce(shobj_description(oid, 'pg_authid'), ''),
		rolcanlogin, rolsuper, rolcreatedb, rolcreaterole, rolreplication, rolbypassrls, rolconnlimit FROM pg_roles`

	membershipsQuery = `SELECT roleid, member, bool_or(admin_option), bool_or(inherit_option), bool_or(set_option)
		FROM pg_auth_members GROUP BY roleid, member`

	usagesQuery = `SELECT dbid, refobjid, bool_and(classid = 'pg_namespace'::regclass)
		FROM pg_shdepend WHERE dbid <> 0 AND refclassid = 'pg_authid'::regclass GROUP BY dbid, refobjid`

	// What a grantee has passed on to others counts as drift of its own grant, and is revoked along with that.
	grantsQuery = `SELECT coalesce(json_object_agg(holder, words), '{}') FROM (
		SELECT holder, string_agg(DISTINCT word, ', ' ORDER BY word) AS words
		FROM aclexplode(coalesce(%[1]s, acldefault('%[2]s', %[3]s))), LATERAL (SELECT
			CASE WHEN grantor = %[3]s THEN grantee ELSE grantor END AS holder,
			lower(privilege_type) || CASE WHEN grantor <> %[3]s THEN ' passed on' WHEN is_grantable THEN ' with grant option' ELSE '' END AS word
		) AS item WHERE holder <> %[3]s GROUP BY holder) AS granted`
)

var (
	databasesQuery = `SELECT oid, datname, coalesce(shobj_description(oid, 'pg_database'), ''), datdba, (` +
		fmt.Sprintf(grantsQuery, "datacl", "d", "datdba") + `) FROM pg_database`
	schemasQuery = `SELECT oid, nspname, coalesce(obj_description(oid, 'pg_namespace'), ''), nspowner, (` +
		fmt.Sprintf(grantsQuery, "nspacl", "n", "nspowner") + `) FROM pg_namespace WHERE nspname !~ '^pg_'`
)

func (s *server) catalog(ctx context.Context) (c catalog, _ error) {
	err := pgx.BeginTxFunc(ctx, s.conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		if c.roles, err = query[roleRow](ctx, tx.Conn(), rolesQuery); err != nil {
			return err
		}
		if c.memberships, err = query[membershipRow](ctx, tx.Conn(), membershipsQuery); err != nil {
			return err
		}
		if c.databases, err = query[containerRow](ctx, tx.Conn(), databasesQuery); err != nil {
			return err
		}
		c.usages, err = query[usageRow](ctx, tx.Conn(), usagesQuery)
		return err
	})
	return c, err
}

func (s *server) schemas(ctx context.Context, database name) (rows []containerRow, _ error) {
	err := s.inDatabase(ctx, database, func(conn *pgx.Conn) (err error) {
		rows, err = query[containerRow](ctx, conn, schemasQuery)
		return err
	})
	return rows, err
}

func query[Row any](ctx context.Context, conn *pgx.Conn, sql string, args ...any) ([]Row, error) {
	rows, _ := conn.Query(ctx, sql, args...) // the rows report the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}
