package mysql

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type account struct {
	User string `arg:"user,required"`
	Host string `arg:"host" default:"localhost"`
}

func (a account) sql() string { return literal(a.User) + "@" + literal(a.Host) }

func (a account) String() string { return a.User + "@" + a.Host }

const nativePlugin = "mysql_native_password"

type credentials struct {
	Password     string `arg:"password"`
	Hash         string `arg:"password_hash"`
	Passwordless bool   `arg:"allow_passwordless"`
	UnixSocket   bool   `arg:"unix_socket"`
	Column       string `arg:"password_column"` // only servers before 5.7 have another
	Plugin       string `arg:"auth_plugin" default:"mysql_native_password"`
}

type userArgs struct {
	account
	credentials
	login
}

// stored returns what the server keeps for the native plugin. Hashing here keeps the password out of its logs.
func (c credentials) stored() string {
	if c.Password == "" {
		return c.Hash
	}
	once := sha1.Sum([]byte(c.Password))
	return fmt.Sprintf("*%X", sha1.Sum(once[:]))
}

// check reports whether an account exists, and whether it has these credentials. A salted password can only be tried.
func (c credentials) check(s *session, a account) (exists, matches bool) {
	rows := s.rows("SELECT plugin, authentication_string FROM mysql.user WHERE User = " + literal(a.User) + " AND Host = " + literal(a.Host))
	if len(rows) == 0 {
		return false, false
	}
	row := rows[0]
	switch plugin := cmp.Or(row[0], nativePlugin); {
	case c.UnixSocket && c.Password+c.Hash == "":
		return true, strings.HasSuffix(plugin, "_socket") || strings.Contains(strings.Join(s.grantsOf(a), ""), "unix_socket")
	case c.Plugin == nativePlugin || c.Password == "":
		return true, plugin == c.Plugin && strings.EqualFold(row[1], c.stored())
	}
	trial := &session{ctx: s.ctx, login: login{Server: s.Server, Port: s.Port, Socket: s.Socket, Account: a.User, Secret: c.Password}}
	who := trial.rows("SELECT CURRENT_USER()")
	reachable := a.Host == "%" || a.Host == cmp.Or(s.Server, "localhost")
	return true, row[0] == c.Plugin && (!reachable || len(who) == 1)
}

func (c credentials) statement(s *session, verb string, a account) string {
	s.secrets = slices.DeleteFunc([]string{c.Password, c.stored()}, func(secret string) bool { return secret == "" })
	statement, isMaria := verb+" USER "+a.sql()+" IDENTIFIED WITH ", strings.Contains(s.version(), "MariaDB")
	switch {
	case len(s.secrets) == 0 && c.UnixSocket:
		return statement + map[bool]string{true: "unix_socket", false: "auth_socket"}[isMaria]
	case len(s.secrets) == 0 && !c.Passwordless:
		s.err = errors.New("Either password or password_hash must be specified, unless allow_passwordless is True")
	case c.Plugin == nativePlugin || c.Password == "":
		statement += identifier(c.Plugin) + " AS " + literal(c.stored())
	case isMaria:
		statement += identifier(c.Plugin) + " AS PASSWORD(" + literal(c.Password) + ")"
	default:
		statement += identifier(c.Plugin) + " BY " + literal(c.Password)
	}
	return statement + map[bool]string{true: " OR unix_socket"}[c.UnixSocket && isMaria]
}

type userStateArgs struct {
	state.Named
	Host string `arg:"host" default:"localhost"`
	credentials
	login
}

func userPresent(ctx context.Context, call *state.Call, a userStateArgs) (state.Result, error) {
	s, who := a.open(ctx, call.Env), account{a.Name, a.Host}
	exists, matches := a.check(s, who)
	manner := map[bool]string{true: " with passwordless login"}[a.Passwordless]
	switch bare := a.Password+a.Hash == ""; {
	case bare && !a.Passwordless && !a.UnixSocket:
		return state.Failed("Either password or password_hash must be specified, unless allow_passwordless is True"), nil
	case matches && bare:
		return state.Done("User %s is already present%s", who, manner), nil
	case matches:
		return state.Done("User %s is already present with the desired password%s", who, map[bool]string{true: " hash"}[a.Password == ""]), nil
	case exists:
		verb := map[bool]string{true: "cleared", false: "changed"}[bare]
		return s.change(call, fmt.Sprintf("Password for user %s is set to be %s", who, verb),
			state.Done("Password for user %s has been %s", who, verb).With(a.Name, "Updated"), a.statement(s, "ALTER", who))
	}
	manner += map[bool]string{true: " using unix_socket"}[a.UnixSocket]
	return s.change(call, fmt.Sprintf("User %s is set to be added%s", who, manner),
		state.Done("The user %s has been added%s", who, manner).With(a.Name, "Present"), a.statement(s, "CREATE", who))
}

func userAbsent(ctx context.Context, call *state.Call, a userStateArgs) (state.Result, error) {
	s, who := a.open(ctx, call.Env), account{a.Name, a.Host}
	if exists, _ := a.check(s, who); !exists {
		return state.Done("User %s is not present, so it cannot be removed", who), s.err
	}
	return s.change(call, fmt.Sprintf("User %s is set to be removed", who), state.Done("User %s has been removed", who).With(a.Name, "Absent"), "DROP USER "+who.sql())
}
