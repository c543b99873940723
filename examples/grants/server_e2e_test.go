//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/examples/internal/commandkey"
)

// killVariable has the test binary act as the command, and be killed after so many statements.
const killVariable = "GRANTS_KILL_AFTER"

func TestMain(m *testing.M) {
	if n, err := strconv.Atoi(os.Getenv(killVariable)); err == nil {
		os.Exit((&command{stdout: os.Stdout, stderr: os.Stderr, tracer: &killer{left: n}}).run(context.Background(), os.Args[1:]))
	}
	if err := errors.Join(os.Setenv(commandkey.Variable, "the key of these tests"), os.Setenv("APP_PASSWORD", firstPassword)); err != nil {
		panic(err)
	}
	m.Run()
}

// A killer counts statements from the first that begins a write.
type killer struct {
	left    int
	writing bool
}

func (k *killer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	k.writing = k.writing || data.SQL == "begin" || strings.HasPrefix(data.SQL, "CREATE") || strings.HasPrefix(data.SQL, "DROP")
	return ctx
}

func (k *killer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {
	if !k.writing {
		return
	}
	if k.left--; k.left == 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

// A testServer is a PostgreSQL of one test's own. It listens only on a socket in its folder.
type testServer struct {
	*server
	t              *testing.T
	folder, dbname string
}

func startServer(t *testing.T) *testServer {
	bin := os.Getenv("POSTGRESQL_BIN")
	require.NotEmpty(t, bin, "POSTGRESQL_BIN must name the folder of initdb and postgres; make e2e sets it")
	folder, err := os.MkdirTemp("", "grants") //nolint:usetesting // a socket's path must be short, and open to the server's user
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })

	user := serverUser(t, bin, folder)
	program := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = folder, user, []string{"TZ=UTC0"}
		return cmd
	}
	out, err := program("initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "--locale=C", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s := &testServer{t: t, folder: folder, dbname: fmt.Sprintf("host='%s' port=5432 user=admin dbname=postgres", folder)}
	s.write("data/pg_hba.conf", "local all admin trust\nlocal all all scram-sha-256\n")

	log, err := os.Create(s.path("log"))
	require.NoError(t, err)
	postgres := program("postgres", "-D", "data", "-k", folder, "-h", "", "-F", "-c", "autovacuum=off", "-c", "log_statement=ddl")
	postgres.Stderr = log
	require.NoError(t, errors.Join(postgres.Start(), log.Close()))
	t.Cleanup(func() { require.NoError(t, errors.Join(postgres.Process.Signal(os.Interrupt), postgres.Wait())) })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if s.server, err = connect(t.Context(), s.dbname, nil); err == nil {
			return s
		}
		require.True(t, time.Now().Before(deadline), "%v\n%s", err, s.read("log"))
	}
}

func (s *testServer) path(name string) string { return filepath.Join(s.folder, name) }

func (s *testServer) write(name, text string) {
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func (s *testServer) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	require.NoError(s.t, err)
	return string(data)
}

// byHand runs statements. One that starts with "DATABASE> " runs in that database.
func (s *testServer) byHand(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		database, sql, ok := strings.Cut(statement, "> ")
		if !ok {
			database, sql = "postgres", statement
		}
		require.NoError(s.t, s.inDatabase(s.t.Context(), name(database), func(conn *pgx.Conn) error {
			_, err := conn.Exec(s.t.Context(), sql)
			return err
		}), statement)
	}
}

func (s *testServer) args(args ...string) []string {
	return append([]string{"-f", s.path("grants.yaml"), "-d", s.dbname}, args...)
}

// grants runs the command, requires its exit code, and returns all that it prints.
func (s *testServer) grants(code int, args ...string) string {
	s.t.Helper()
	var out strings.Builder
	require.Equal(s.t, code, (&command{stdout: &out, stderr: &out}).run(s.t.Context(), s.args(args...)), "%v\n%s", args, &out)
	return out.String()
}

// killedAfter runs the command as a process. The exit code is -1 if it lived to be killed.
func (s *testServer) killedAfter(statements int, args ...string) (code int, output string) {
	program, err := os.Executable()
	require.NoError(s.t, err)
	cmd := exec.Command(program, s.args(args...)...)
	cmd.Env = append(os.Environ(), fmt.Sprint(killVariable, "=", statements), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	require.NotNil(s.t, cmd.ProcessState, err)
	return cmd.ProcessState.ExitCode(), string(out)
}

func (s *testServer) lines(conn *pgx.Conn, sql string) []string {
	rows, _ := conn.Query(s.t.Context(), sql)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(s.t, err)
	return lines
}

// nextTransaction moves with any write to any database, even one that is rolled back.
func (s *testServer) nextTransaction() string {
	return s.lines(s.conn, "SELECT pg_snapshot_xmax(pg_current_snapshot())::text")[0]
}

// dump describes all that was made since initdb, in the server's own notation and with none of the command's queries.
func (s *testServer) dump() []string {
	const acl = `(SELECT string_agg(split_part(item::text, '/', 1), ' ' ORDER BY item::text) FROM unnest(%s) AS item)`
	lines := s.lines(s.conn, `
		SELECT concat_ws(' ', 'role', rolname, CASE WHEN rolcanlogin THEN 'login' END, CASE WHEN rolsuper THEN 'superuser' END,
			CASE WHEN rolcreatedb THEN 'createdb' END, nullif(rolconnlimit, -1)) FROM pg_roles WHERE oid >= 16384
		UNION ALL SELECT concat_ws(' ', member::regrole, 'in', roleid::regrole, CASE WHEN admin_option THEN 'admin' END) FROM pg_auth_members WHERE member >= 16384
		UNION ALL SELECT concat_ws(' ', 'database', datname, 'of', datdba::regrole, `+fmt.Sprintf(acl, "datacl")+`) FROM pg_database WHERE oid >= 16384`)
	for _, database := range s.lines(s.conn, "SELECT datname FROM pg_database WHERE oid >= 16384 AND datallowconn") {
		require.NoError(s.t, s.inDatabase(s.t.Context(), name(database), func(conn *pgx.Conn) error {
			lines = append(lines, s.lines(conn, `
				SELECT concat_ws(' ', 'schema', current_database(), nspname, 'of', nspowner::regrole, `+fmt.Sprintf(acl, "nspacl")+`)
					FROM pg_namespace WHERE oid >= 16384 OR nspowner >= 16384
				UNION ALL SELECT concat_ws(' ', 'table', current_database(), oid::regclass) FROM pg_class WHERE oid >= 16384 AND relkind = 'r'`)...)
			return nil
		}))
	}
	slices.Sort(lines)
	return lines
}

func (s *testServer) logIn(user, password, database string) error {
	config := s.conn.Config()
	config.User, config.Password, config.Database = user, password, database
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	if err != nil {
		return err
	}
	return conn.Close(s.t.Context())
}
