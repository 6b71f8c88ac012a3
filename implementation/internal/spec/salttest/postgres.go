package salttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// pgjsonbTables have the columns that Salt documents for its pgjsonb returner.
const pgjsonbTables = `
CREATE TABLE jids (jid varchar(255) NOT NULL PRIMARY KEY, load jsonb NOT NULL);
CREATE TABLE salt_returns (fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, return jsonb NOT NULL, id varchar(255) NOT NULL,
  success varchar(10) NOT NULL, full_ret jsonb NOT NULL, alter_time timestamptz DEFAULT now());
CREATE INDEX ON salt_returns (jid);
CREATE TABLE salt_events (id bigserial UNIQUE, tag varchar(255) NOT NULL, data jsonb NOT NULL, alter_time timestamptz DEFAULT now(),
  master_id varchar(255) NOT NULL);
CREATE INDEX ON salt_events (tag);
`

const postgresPassword = `it's a \secret`

// Postgres is Debian's PostgreSQL with the tables of Salt's pgjsonb returner.
type Postgres struct {
	*server
	bin string
}

// StartPostgres makes a database and starts its server.
func StartPostgres() *Postgres {
	GinkgoHelper()
	p := &Postgres{bin: filepath.Dir(installed("/usr/lib/postgresql/*/bin/initdb")), server: newServer(syscall.SIGQUIT)}
	Expect(os.WriteFile(p.Dir+"/password", []byte(postgresPassword), 0o644)).To(Succeed())
	initdb := p.command("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "salt", "-A", "scram-sha-256", "--pwfile", "password", "data")
	if owner := initdb.SysProcAttr.Credential; owner != nil {
		Expect(os.Chown(p.Dir, int(owner.Uid), int(owner.Gid))).To(Succeed())
	}
	output, err := initdb.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	p.Start()
	p.Query(pgjsonbTables)
	return p
}

// command runs as nobody where PostgreSQL would refuse root.
func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Dir, []string{"PGPASSWORD=" + postgresPassword, "PGCLIENTENCODING=UTF8"}, &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Start starts the server again, and waits until it answers.
func (p *Postgres) Start() {
	GinkgoHelper()
	p.start(p.command("postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", strconv.Itoa(p.Port), "-k", ""),
		func() error { return p.psql("SELECT 1").Run() })
}

// Stop ends the server as a crash does.
func (p *Postgres) Stop() { p.stop(syscall.SIGQUIT) }

func (p *Postgres) psql(sql string) *exec.Cmd {
	return p.command("psql", "-XqAt", "-h", "127.0.0.1", "-p", strconv.Itoa(p.Port), "-U", "salt", "-d", "postgres", "-c", sql)
}

// Query returns the rows that psql prints, with | between their columns.
func (p *Postgres) Query(sql string) []string {
	GinkgoHelper()
	output, err := p.psql(sql).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// Options tell a master or a minion where the database is.
func (p *Postgres) Options() string {
	return fmt.Sprintf("returner.pgjsonb.host: 127.0.0.1\nreturner.pgjsonb.port: %d\nreturner.pgjsonb.db: postgres\nreturner.pgjsonb.pass: %q\n",
		p.Port, postgresPassword)
}
