package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Postgres is a real PostgreSQL server of the test's own, on loopback.
type Postgres struct {
	URL            string
	t              testing.TB
	bin, dir, port string
}

// StartPostgres makes and starts an empty server, which ends with the test.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	Long(t)
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if len(found) == 0 {
		found = []string{Need(t, "pg_ctl")}
	}
	// Not t.TempDir, which the server's own user could not enter.
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // as above
	Must(t, err)
	Must(t, os.Chmod(dir, 0o777))
	_, port, _ := net.SplitHostPort(FreeAddress(t))
	p := &Postgres{URL: "postgres://ledger@127.0.0.1:" + port + "/postgres", t: t, bin: filepath.Dir(found[len(found)-1]), dir: dir, port: port}
	t.Cleanup(func() {
		_ = p.control("stop", "-m", "immediate").Run()
		_ = os.RemoveAll(dir)
	})
	p.run("initdb", "-o", "--no-sync --auth=trust --username=ledger --encoding=UTF8 --locale=C")
	p.Start()
	return p
}

// Start starts the server, which recovers if it crashed.
func (p *Postgres) Start() {
	p.run("start", "-l", filepath.Join(p.dir, "log"), "-o", "-h 127.0.0.1 -k '' -p "+p.port)
}

// Crash stops the server with no checkpoint and no word to its clients.
func (p *Postgres) Crash() { p.run("stop", "-m", "immediate") }

func (p *Postgres) run(args ...string) {
	p.t.Helper()
	if out, err := p.control(args...).CombinedOutput(); err != nil {
		p.t.Fatalf("pg_ctl %v: %v\n%s", args, err, out)
	}
}

func (p *Postgres) control(args ...string) *exec.Cmd {
	command := append([]string{filepath.Join(p.bin, "pg_ctl"), "-D", filepath.Join(p.dir, "data")}, args...)
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		command = append([]string{Need(p.t, "runuser"), "-u", "nobody", "--"}, command...)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = p.dir
	return cmd
}

// BehindPgBouncer starts a real PgBouncer with its default settings in front of the server, and returns the URL through it.
func (p *Postgres) BehindPgBouncer() string {
	p.t.Helper()
	address := FreeAddress(p.t)
	_, port, _ := net.SplitHostPort(address)
	settings := "[databases]\n* = host=127.0.0.1 port=" + p.port + " user=ledger\n" +
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = " + port + "\nunix_socket_dir =\nauth_type = any\n"
	if os.Geteuid() == 0 { // which it refuses
		settings += "user = nobody\n"
	}
	file := filepath.Join(p.dir, "pgbouncer.ini")
	Must(p.t, os.WriteFile(file, []byte(settings), 0o644))
	cmd := exec.Command(Need(p.t, "pgbouncer"), file)
	Must(p.t, cmd.Start())
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	Eventually(p.t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "postgres://ledger@" + address + "/postgres"
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Engines runs a test on each database. The flags choose it for a hub.
func Engines(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, "--database", StartPostgres(t).URL) })
}
