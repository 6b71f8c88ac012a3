// Package postgres manages PostgreSQL through psql. Its states are postgres_user, postgres_database and the like.
package postgres

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type namedArgs struct {
	state.Named
	login
}

func (l login) connection() login { return l }

func onServer[A interface{ connection() login }](name, doc string, fn func(*session, A) any) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (any, error) {
		s := a.connection().open(ctx, env)
		answer := fn(s, a)
		return answer, s.err
	})
}

// doing describes a function that runs statements and answers True.
func doing[A interface{ connection() login }](name, doc string, statements func(A) []string) *execution.Func {
	return onServer(name, doc, func(s *session, a A) any { return s.run(statements(a)...) == "" })
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return append(statecall.Needing("psql",
		onServer("postgres.version", "Return the server's version.", func(s *session, _ login) any {
			return strings.TrimSpace(strings.TrimPrefix(s.run("SHOW server_version"), "server_version"))
		}),
		onServer("postgres.psql_query", "Run a query and return its rows. It may change nothing without write.", func(s *session, a struct {
			Query string `arg:"query,required"`
			login
			Write bool `arg:"write"`
		}) any {
			return s.query(map[bool]string{false: "SET default_transaction_read_only = on;\n"}[a.Write] + strings.TrimRight(a.Query, "; \n"))
		}),
		onServer("postgres.db_list", "Describe the databases.", func(s *session, _ login) any { return s.databases() }),
		onServer("postgres.db_exists", "Return whether a database exists.", func(s *session, a namedArgs) any { return s.databases()[a.Name] != nil }),
		doing("postgres.db_create", "Create a database.", func(a struct {
			namedArgs
			database
		}) []string {
			return []string{a.creation(a.Name)}
		}),
		doing("postgres.db_remove", "Drop a database.", func(a namedArgs) []string { return []string{"DROP DATABASE " + identifier(a.Name)} }),
		onServer("postgres.user_list", "Describe the roles.", func(s *session, _ login) any { return s.roles(false) }),
		onServer("postgres.user_exists", "Return whether a role exists.", func(s *session, a namedArgs) any { return s.roles(false)[a.Name] != nil }),
		onServer("postgres.user_create", "Create a role that can log in.", func(s *session, a roleArgs) any { return a.write(s, "CREATE") }),
		onServer("postgres.user_update", "Change a role.", func(s *session, a roleArgs) any { return a.write(s, "ALTER") }),
		doing("postgres.user_remove", "Drop a role.", func(a struct {
			Name string `arg:"username,required"`
			login
		}) []string {
			return []string{"DROP ROLE " + identifier(a.Name)}
		}),
	), statecall.Needing("pg_lsclusters",
		function.New("postgres.cluster_exists", "Return whether Debian has a cluster.", func(ctx context.Context, env *execution.Env, a clusterArgs) (bool, error) {
			found, err := a.find(ctx)
			return found != nil, err
		}),
	)...)
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("postgres_user.present", "Keep a role that can log in.", func(ctx context.Context, call *state.Call, a roleStateArgs) (state.Result, error) {
			return a.ensure(ctx, call, "User")
		}),
		state.New("postgres_user.absent", "Drop a role.", roleAbsent("User")),
		state.New("postgres_group.present", "Keep a role that others are members of.", func(ctx context.Context, call *state.Call, a roleStateArgs) (state.Result, error) {
			return a.ensure(ctx, call, "Group")
		}),
		state.New("postgres_group.absent", "Drop a role.", roleAbsent("Group")),
		state.New("postgres_database.present", "Keep a database.", databasePresent),
		state.New("postgres_database.absent", "Drop a database.", func(ctx context.Context, call *state.Call, a objectArgs) (state.Result, error) {
			s := a.open(ctx, call)
			return s.drop(call, "Database", a.Name, s.databases()[a.Name] != nil, "DROP DATABASE "+identifier(a.Name))
		}),
		state.New("postgres_schema.present", "Keep a schema in a database.", schemaPresent),
		state.New("postgres_schema.absent", "Drop a schema.", schemaAbsent),
		state.New("postgres_extension.present", "Keep an extension in a database.", extensionPresent),
		state.New("postgres_extension.absent", "Drop an extension.", extensionAbsent),
		state.New("postgres_tablespace.present", "Keep a tablespace.", tablespacePresent),
		state.New("postgres_tablespace.absent", "Drop a tablespace.", func(ctx context.Context, call *state.Call, a objectArgs) (state.Result, error) {
			s := a.open(ctx, call)
			return s.drop(call, "Tablespace", a.Name, s.tablespaces()[a.Name] != nil, "DROP TABLESPACE "+identifier(a.Name))
		}),
		state.New("postgres_language.present", "Keep a procedural language in a database.", language(true)),
		state.New("postgres_language.absent", "Drop a procedural language.", language(false)),
		state.New("postgres_privileges.present", "Keep privileges granted to a role.", privileges(true)),
		state.New("postgres_privileges.absent", "Revoke privileges from a role.", privileges(false)),
		state.New("postgres_cluster.present", "Keep one of Debian's clusters.", clusterPresent),
		state.New("postgres_cluster.absent", "Stop and drop one of Debian's clusters.", clusterAbsent),
		state.New("postgres_initdb.present", "Keep a data directory initialised.", initialised),
	}
}
