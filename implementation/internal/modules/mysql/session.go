package mysql

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// login names a connection. What it leaves out comes from the options mysql.host and so on.
type login struct {
	Server      string `arg:"connection_host,keyword"`
	Port        string `arg:"connection_port,keyword"`
	Account     string `arg:"connection_user,keyword"`
	Secret      string `arg:"connection_pass,keyword"`
	Schema      string `arg:"connection_db,keyword"`
	Socket      string `arg:"connection_unix_socket,keyword"`
	DefaultFile string `arg:"connection_default_file,keyword"`
	Charset     string `arg:"connection_charset,keyword"` // statements always travel as utf8mb4, which the server converts
	state.Extra        // formulas pass their own keys along
}

func (l login) connection() login { return l }

// A session runs statements through the server's client. After a failure it runs nothing more.
type session struct {
	ctx context.Context
	login
	secrets []string // kept out of err
	err     error
}

func (l login) open(ctx context.Context, env *execution.Env) *session {
	if l.DefaultFile == "" {
		for name, field := range map[string]*string{
			"host": &l.Server, "port": &l.Port, "user": &l.Account, "pass": &l.Secret, "db": &l.Schema, "unix_socket": &l.Socket, "default_file": &l.DefaultFile,
		} {
			*field = cmp.Or(*field, statecall.Option(ctx, env, "mysql."+name))
		}
	}
	return &session{ctx: ctx, login: l, err: textedit.OneLine("connection_default_file", l.DefaultFile)}
}

// optionFile writes the connection where only this user can read it.
func (s *session) optionFile() (string, error) {
	text := "[client]\n"
	if s.DefaultFile != "" { // the client reads an included file in place, so what follows wins
		text = "!include " + s.DefaultFile + "\n" + text
	}
	if s.Socket != "" {
		s.Server = "localhost"
	}
	for name, setting := range map[string]string{"host": s.Server, "port": s.Port, "user": s.Account, "password": s.Secret, "socket": s.Socket} {
		if setting != "" && (name != "port" || s.Server != "localhost") {
			text += name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(setting) + "\"\n"
		}
	}
	file, err := os.CreateTemp("", "saltgo-mysql-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

// query returns the lines of the answer, the columns' names first.
func (s *session) query(statements ...string) (rows [][]string) {
	if s.err != nil {
		return nil
	}
	file, err := s.optionFile()
	defer os.Remove(file)
	argv := []string{cmp.Or(subprocess.Which("mariadb"), "mysql"), "--defaults-file=" + file, "--batch", "--binary-mode", "--default-character-set=utf8mb4"}
	if s.Schema != "" {
		argv = append(argv, "--database="+s.Schema)
	}
	// literal counts on backslashes being escapes.
	script := "SET SESSION sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '');\n" + strings.Join(statements, ";\n") + "\n"
	out := ""
	if err == nil {
		out, err = systool.RunCommand(s.ctx, subprocess.Command{Argv: argv, Stdin: []byte(script)})
	}
	if err != nil {
		s.err = s.withoutSecrets(err.Error())
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\0`, "\x00").Replace
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range fields {
			fields[i] = unescape(fields[i])
		}
		rows = append(rows, fields)
	}
	return rows
}

// withoutSecrets keeps the server's message, and drops the statement that newer clients print before it.
func (s *session) withoutSecrets(message string) error {
	if at := strings.LastIndex(message, "\nERROR "); at >= 0 {
		message = message[at+1:]
	}
	if len(s.secrets) > 0 {
		message, _, _ = strings.Cut(message, " near '")
	}
	for _, secret := range s.secrets {
		message = strings.ReplaceAll(message, secret, "***")
	}
	return errors.New("MySQL " + message)
}

// rows is query without the names.
func (s *session) rows(statement string) [][]string {
	rows := s.query(statement)
	return rows[min(1, len(rows)):]
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}

// change runs statements for a state. A test run gets the forecast.
func (s *session) change(call *state.Call, forecast string, done state.Result, statements ...string) (state.Result, error) {
	if call.Test {
		return state.Pending("%s", forecast), s.err
	} else if s.query(statements...); s.err != nil {
		return state.Result{}, s.err
	}
	return done, nil
}
