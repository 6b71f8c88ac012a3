// Package mysql manages MySQL and MariaDB through their client. Its states are mysql_user, mysql_database and the like.
package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

func onServer[A interface{ connection() login }](name, doc string, fn func(*session, A) any) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (any, error) {
		s := a.connection().open(ctx, env)
		answer := fn(s, a)
		return answer, s.err
	})
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return statecall.Needing("mariadb mysql",
		onServer("mysql.version", "Return the server's version.", func(s *session, _ login) any { return s.version() }),
		onServer("mysql.query", "Run statements in a database, and return the columns and rows as text.", func(s *session, a queryArgs) any { return a.run(s, a.Query) }),
		onServer("mysql.db_list", "List the databases.", func(s *session, _ login) any { return slices.Concat(s.rows("SHOW DATABASES")...) }),
		onServer("mysql.db_exists", "Return whether a database exists.", func(s *session, a databaseArgs) any { return a.find(s) != nil }),
		onServer("mysql.db_create", "Create a database.", func(s *session, a databaseArgs) any { return a.find(s) == nil && s.query(a.statement("CREATE")) == nil }),
		onServer("mysql.db_remove", "Drop a database.", func(s *session, a databaseArgs) any { return a.find(s) != nil && s.query(a.removal(s)) == nil }),
		onServer("mysql.user_list", "List the accounts.", func(s *session, _ login) any {
			accounts := []any{}
			for _, row := range s.rows("SELECT User, Host FROM mysql.user") {
				accounts = append(accounts, value.NewMap("User", row[0], "Host", row[1]))
			}
			return accounts
		}),
		onServer("mysql.user_exists", "Return whether an account exists, with the password if one is given.", func(s *session, a userArgs) any {
			exists, matches := a.check(s, a.account)
			return exists && (matches || a.Password+a.Hash == "")
		}),
		onServer("mysql.user_create", "Create an account.", func(s *session, a userArgs) any { return s.query(a.statement(s, "CREATE", a.account)) == nil }),
		onServer("mysql.user_chpass", "Set an account's password.", func(s *session, a userArgs) any { return s.query(a.statement(s, "ALTER", a.account)) == nil }),
		onServer("mysql.user_remove", "Drop an account.", func(s *session, a userArgs) any { return s.query("DROP USER "+a.sql()) == nil }),
		onServer("mysql.user_grants", "List an account's grants.", func(s *session, a userArgs) any { return s.grantsOf(a.account) }),
		onServer("mysql.grant_exists", "Return whether an account has privileges.", func(s *session, a grantArgs) any { return a.read(s).isHeld() }),
		onServer("mysql.grant_add", "Grant privileges.", func(s *session, a grantArgs) any { return s.query(a.read(s).granting()...) == nil }),
		onServer("mysql.grant_revoke", "Revoke privileges.", func(s *session, a grantArgs) any { return s.query(a.read(s).revoking()...) == nil }),
	)
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("mysql_database.present", "Keep a database, with its character set and collation.", databasePresent),
		state.New("mysql_database.absent", "Drop a database.", databaseAbsent),
		state.New("mysql_user.present", "Keep an account and its password.", userPresent),
		state.New("mysql_user.absent", "Drop an account.", userAbsent),
		state.New("mysql_grants.present", "Keep privileges granted to an account.", grantsPresent),
		state.New("mysql_grants.absent", "Revoke privileges from an account.", grantsAbsent),
		state.New("mysql_query.run", "Run statements in a database.", runQuery),
		state.New("mysql_query.run_file", "Run the statements of a file in a database.", runQuery),
	}
}

func (s *session) version() string {
	return strings.Join(slices.Concat(s.rows("SELECT VERSION()")...), "")
}

type databaseArgs struct {
	state.Named
	CharacterSet string `arg:"character_set"`
	Collation    string `arg:"collate"`
	login
}

// find returns the database's character set and collation, or nil.
func (a databaseArgs) find(s *session) []string {
	for _, row := range s.rows("SELECT DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " + literal(a.Name)) {
		return row
	}
	return nil
}

func (a databaseArgs) statement(verb string) string {
	statement := verb + " DATABASE " + identifier(a.Name)
	if a.CharacterSet != "" {
		statement += " CHARACTER SET " + literal(a.CharacterSet)
	}
	if a.Collation != "" {
		statement += " COLLATE " + literal(a.Collation)
	}
	return statement
}

func (a databaseArgs) removal(s *session) string {
	if a.Name == "mysql" || a.Name == "information_schema" {
		s.err = fmt.Errorf("The database %s may not be removed", a.Name)
	}
	return "DROP DATABASE " + identifier(a.Name)
}

func databasePresent(ctx context.Context, call *state.Call, a databaseArgs) (state.Result, error) {
	s := a.open(ctx, call.Env)
	before := a.find(s)
	if before == nil {
		return s.change(call, "Database "+a.Name+" is not present and needs to be created",
			state.Done("The database %s has been created", a.Name).With(a.Name, "Present"), a.statement("CREATE"))
	}
	same := func(wanted, current string) bool { // the server lists utf8 as utf8mb3
		return wanted == "" || strings.EqualFold(strings.Replace(wanted, "mb3", "", 1), strings.Replace(current, "mb3", "", 1))
	}
	if same(a.CharacterSet, before[0]) && same(a.Collation, before[1]) {
		return state.Done("Database %s is already present", a.Name), nil
	}
	result, err := s.change(call, "Database "+a.Name+" is going to be updated", state.Done("Database %s has been updated", a.Name), a.statement("ALTER"))
	for i, now := range a.find(s) {
		if now != before[i] {
			result = result.With([]string{"character_set", "collate"}[i], value.NewMap("before", before[i], "now", now))
		}
	}
	return result, err
}

func databaseAbsent(ctx context.Context, call *state.Call, a databaseArgs) (state.Result, error) {
	s := a.open(ctx, call.Env)
	if a.find(s) == nil {
		return state.Done("Database %s is not present, so it cannot be removed", a.Name), s.err
	}
	return s.change(call, "Database "+a.Name+" is present and needs to be removed", state.Done("Database %s has been removed", a.Name).With(a.Name, "Absent"), a.removal(s))
}

type queryArgs struct {
	Database string `arg:"database,required"`
	Query    string `arg:"query"`
	login
}

func (a queryArgs) run(s *session, script string) *value.Map {
	s.Schema = a.Database
	rows := s.query(script)
	if rows == nil {
		return value.NewMap()
	}
	return value.NewMap("columns", rows[0], "results", rows[1:], "rows returned", len(rows)-1)
}

func runQuery(ctx context.Context, call *state.Call, a struct {
	state.Named
	queryArgs
	File          string `arg:"query_file"`
	CheckDatabase bool   `arg:"check_db_exists" default:"true"` // the server says so itself
}) (state.Result, error) {
	if err := call.Refuse("output", "grain", "key", "client_flags"); err != nil || (a.File == "") == (a.Query == "") {
		return state.Failed("Either query or query_file must be given"), err
	} else if call.Test {
		return state.Pending("Query would execute, not storing result"), nil
	}
	s := a.open(ctx, call.Env)
	if a.File != "" {
		a.Query, s.err = statecall.SourceArgs{}.Text(ctx, call, a.File)
	}
	if answer := a.run(s, a.Query); s.err == nil {
		return state.Done("%s", pyval.Str(answer)).With("query", "Executed"), nil
	}
	return state.Result{}, s.err
}
