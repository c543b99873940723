package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// applyLock is the advisory lock that an apply holds: "grants" in ASCII.
const applyLock = 0x6772616e7473

// A server has one lasting connection. Those to other databases are brief, as they would stop a rename or a drop.
type server struct{ conn *pgx.Conn }

func connect(ctx context.Context, url string, tracer pgx.QueryTracer) (*server, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.Tracer = tracer
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.RuntimeParams["search_path"] = "pg_catalog" // so that no function of a database's owner runs as ours
	config.RuntimeParams["role"] = "none"              // whatever that owner has set for the database
	conn, err := pgx.ConnectConfig(ctx, config)
	return &server{conn}, err
}

// lock waits for any other apply, also for the last statement of one that was killed.
func (s *server) lock(ctx context.Context) error {
	_, err := s.conn.Exec(ctx, "SELECT pg_advisory_lock($1)", applyLock)
	return err
}

func (s *server) inDatabase(ctx context.Context, database name, do func(*pgx.Conn) error) error {
	config := s.conn.Config()
	config.Database = string(database)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(do(conn), conn.Close(ctx))
}

// withDetail adds what the server says beside an error, such as the tables that keep a schema from being dropped.
func withDetail(err error) error {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok && fault.Detail != "" {
		return fmt.Errorf("%w: %s", err, strings.ReplaceAll(fault.Detail, "\n", "; "))
	}
	return err
}
