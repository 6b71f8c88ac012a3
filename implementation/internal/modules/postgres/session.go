package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// login is how the functions name a connection.
type login struct {
	Role     string `arg:"user"`
	Host     string `arg:"host"`
	Port     string `arg:"port"`
	Database string `arg:"maintenance_db"`
	Password string `arg:"password"`
	RunAs    string `arg:"runas"`
}

// stateLogin is how the states do. Their user is the account that runs psql.
type stateLogin struct {
	RunAs    string `arg:"user"`
	Database string `arg:"maintenance_db"`
	Password string `arg:"db_password"`
	Host     string `arg:"db_host"`
	Port     string `arg:"db_port"`
	Role     string `arg:"db_user"`
}

func (l stateLogin) open(ctx context.Context, call *state.Call) *session {
	return login{l.Role, l.Host, l.Port, l.Database, l.Password, l.RunAs}.open(ctx, call.Env)
}

// A session runs statements through psql. After a failure it runs nothing more, and err holds the server's message.
type session struct {
	ctx context.Context
	login
	program string
	err     error
}

func program(ctx context.Context, env *execution.Env, name string) string {
	if folder := statecall.Option(ctx, env, "postgres.bins_dir"); folder != "" && subprocess.Which(filepath.Join(folder, name)) != "" {
		return filepath.Join(folder, name)
	}
	return name
}

func (l login) open(ctx context.Context, env *execution.Env) *session {
	for name, field := range map[string]*string{"user": &l.Role, "host": &l.Host, "port": &l.Port, "maintenance_db": &l.Database, "pass": &l.Password} {
		if *field == "" {
			*field = statecall.Option(ctx, env, "postgres."+name)
		}
	}
	if l.RunAs == "" && (l.Host == "" || l.Host[0] == '/') {
		l.RunAs = "postgres"
	}
	return &session{ctx: ctx, login: l, program: program(ctx, env, "psql")}
}

// in returns the same session in another database.
func (s *session) in(database string) *session {
	other := *s
	other.Database = database
	return &other
}

// run gives psql the statements on its standard input and the connection in its environment, so neither shows in ps.
func (s *session) run(statements ...string) string {
	script := strings.Join(statements, ";\n") + ";\n"
	if strings.ContainsRune(script, 0) {
		s.err = cmp.Or(s.err, errors.New("A name or value cannot hold a NUL character"))
	}
	if s.err != nil || len(statements) == 0 {
		return ""
	}
	command := systool.As(s.RunAs, s.program, "--no-psqlrc", "--no-password", "--quiet", "--csv", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
	command.Stdin = []byte(script)
	for name, setting := range map[string]string{
		"USER": s.Role, "HOST": s.Host, "PORT": s.Port, "DATABASE": cmp.Or(s.Database, "postgres"), "PASSWORD": s.Password, "CLIENTENCODING": "UTF8",
	} {
		if setting != "" {
			command.Env = append(command.Env, "PG"+name+"="+setting)
		}
	}
	out, err := systool.RunCommand(s.ctx, command)
	s.err = err
	return out
}

// A row holds each column's text.
type row map[string]string

func (s *session) query(statement string) (rows []row) {
	// In CSV an empty line is skipped, but here it is a row with one empty column.
	text := strings.TrimSuffix(s.run(statement), "\n")
	reader := csv.NewReader(strings.NewReader(text))
	records, err := reader.ReadAll()
	if s.err = cmp.Or(s.err, err); len(records) == 1 && strings.HasSuffix(text, "\n") {
		records = append(records, []string{""})
	}
	for _, record := range records[min(1, len(records)):] {
		r := row{}
		for i, column := range records[0] {
			r[column] = record[i]
		}
		rows = append(rows, r)
	}
	return rows
}

// byName runs a query with a column Name, and returns the other columns under it.
func (s *session) byName(statement string) map[string]row {
	rows := map[string]row{}
	for _, r := range s.query(statement) {
		rows[r["Name"]] = r
		delete(r, "Name")
	}
	return rows
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal reads the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

// clause returns a keyword with its quoted value, or nothing if there is no value.
func clause(keyword string, quote func(string) string, setting string) string {
	if setting == "" {
		return ""
	}
	return " " + keyword + " " + quote(setting)
}

// change runs statements for a state. A test run gets the forecast.
func (s *session) change(call *state.Call, forecast string, done state.Result, statements ...string) (state.Result, error) {
	if call.Test {
		return state.Pending("%s", forecast), s.err
	} else if s.run(statements...); s.err != nil {
		return state.Result{}, s.err
	}
	return done, nil
}

// drop is the whole of a state that removes something.
func (s *session) drop(call *state.Call, title, name string, exists bool, statement string) (state.Result, error) {
	if !exists && title == "Language" { // Salt's wording
		return state.Done("Language %s is not present so it cannot be removed", name), s.err
	} else if !exists {
		return state.Done("%s %s is not present, so it cannot be removed", title, name), s.err
	}
	return s.change(call, title+" "+name+" is set to be removed", state.Done("%s %s has been removed", title, name).With(name, "Absent"), statement)
}
