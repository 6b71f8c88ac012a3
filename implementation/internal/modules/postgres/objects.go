package postgres

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type objectArgs struct {
	state.Named
	stateLogin
}

func (s *session) databases() map[string]row {
	return s.byName(`SELECT datname AS "Name", pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding", datcollate AS "Collate",
		datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace" FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace`)
}

type database struct {
	Tablespace string `arg:"tablespace"`
	Encoding   string `arg:"encoding"`
	Collate    string `arg:"lc_collate"`
	Ctype      string `arg:"lc_ctype"`
	Owner      string `arg:"owner"`
	Template   string `arg:"template"`
}

func (d database) creation(name string) string {
	return "CREATE DATABASE " + identifier(name) + clause("OWNER", identifier, d.Owner) + clause("TEMPLATE", identifier, d.Template) +
		clause("ENCODING", literal, d.Encoding) + clause("LC_COLLATE", literal, d.Collate) + clause("LC_CTYPE", literal, d.Ctype) +
		clause("TABLESPACE", identifier, d.Tablespace)
}

func differs(wanted, current string) bool { return wanted != "" && wanted != current }

// handOver gives a database's own schemas, tables, views, sequences and functions to a role.
func (s *session) handOver(owner string) error {
	const own = `nspname NOT LIKE 'pg\_%' AND nspname <> 'information_schema'`
	var statements []string
	for _, r := range s.query(`SELECT 'SCHEMA ' || quote_ident(nspname) AS object FROM pg_namespace WHERE ` + own + `
		UNION ALL (SELECT 'TABLE ' || c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND ` + own + ` ORDER BY relkind = 'S')
		UNION ALL SELECT 'ROUTINE ' || p.oid::regprocedure FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE ` + own) {
		statements = append(statements, "ALTER "+r["object"]+" OWNER TO "+identifier(owner))
	}
	s.run(statements...)
	return s.err
}

func databasePresent(ctx context.Context, call *state.Call, a struct {
	objectArgs
	database
	Recurse bool `arg:"owner_recurse"`
}) (state.Result, error) {
	s := a.open(ctx, call)
	current := s.databases()[a.Name]
	plain := func(encoding string) string {
		return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(encoding))
	}
	if current == nil {
		return s.change(call, "Database "+a.Name+" is set to be created",
			state.Done("The database %s has been created", a.Name).With(a.Name, "Present"), a.creation(a.Name))
	} else if differs(plain(a.Encoding), plain(current["Encoding"])) || differs(a.Collate, current["Collate"]) || differs(a.Ctype, current["Ctype"]) {
		return state.Failed("Database %s has wrong parameters which couldn't be changed on fly.", a.Name), nil
	}
	var statements []string
	if differs(a.Owner, current["Owner"]) {
		statements = append(statements, "ALTER DATABASE "+identifier(a.Name)+" OWNER TO "+identifier(a.Owner))
	}
	if differs(a.Tablespace, current["Tablespace"]) {
		statements = append(statements, "ALTER DATABASE "+identifier(a.Name)+" SET TABLESPACE "+identifier(a.Tablespace))
	}
	if statements == nil {
		return state.Done("Database %s is already present", a.Name), nil
	}
	result, err := s.change(call, "Database "+a.Name+" exists, but parameters need to be changed",
		state.Done("Parameters for database %s have been changed", a.Name).With(a.Name, "Parameters changed"), statements...)
	if err == nil && !call.Test && a.Recurse && a.Owner != "" {
		err = s.in(a.Name).handOver(a.Owner)
	}
	return result, err
}

// within opens a state's database. In a test run an earlier state may be about to create it, and then it is empty.
func within(ctx context.Context, call *state.Call, l stateLogin, statement string) (*session, map[string]row) {
	s := l.open(ctx, call)
	rows := s.byName(statement)
	if call.Test && s.err != nil && strings.Contains(s.err.Error(), "database "+identifier(s.Database)+" does not exist") {
		s.err = nil
	}
	return s, rows
}

type schemaArgs struct {
	In string `arg:"dbname,required"`
	objectArgs
}

func (a schemaArgs) find(ctx context.Context, call *state.Call) (*session, bool) {
	a.Database = a.In
	s, schemas := within(ctx, call, a.stateLogin, `SELECT nspname AS "Name" FROM pg_namespace`)
	return s, schemas[a.Name] != nil
}

func schemaPresent(ctx context.Context, call *state.Call, a struct {
	schemaArgs
	Owner string `arg:"owner"`
}) (state.Result, error) {
	s, exists := a.find(ctx, call)
	if exists {
		return state.Done("Schema %s already exists in database %s", a.Name, a.In), nil
	}
	return s.change(call, fmt.Sprintf("Schema %s is set to be created in database %s.", a.Name, a.In),
		state.Done("Schema %s has been created in database %s", a.Name, a.In).With(a.Name, "Present"),
		"CREATE SCHEMA "+identifier(a.Name)+clause("AUTHORIZATION", identifier, a.Owner))
}

func schemaAbsent(ctx context.Context, call *state.Call, a schemaArgs) (state.Result, error) {
	s, exists := a.find(ctx, call)
	if !exists {
		return state.Done("Schema %s is not present in database %s, so it cannot be removed", a.Name, a.In), s.err
	}
	return s.change(call, fmt.Sprintf("Schema %s is set to be removed from database %s", a.Name, a.In),
		state.Done("Schema %s has been removed from database %s", a.Name, a.In).With(a.Name, "Absent"), "DROP SCHEMA "+identifier(a.Name))
}

const extensions = `SELECT extname AS "Name", extversion, extrelocatable, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace`

func extensionPresent(ctx context.Context, call *state.Call, a struct {
	objectArgs
	IfNotExists bool   `arg:"if_not_exists"` // the state has looked
	Schema      string `arg:"schema"`
	Version     string `arg:"ext_version"`
	From        string `arg:"from_version"`
}) (state.Result, error) {
	s, installed := within(ctx, call, a.stateLogin, extensions)
	current, name := installed[a.Name], identifier(a.Name)
	if current == nil {
		return s.change(call, "Extension "+a.Name+" is set to be installed", state.Done("The extension %s has been installed", a.Name).With(a.Name, "Installed"),
			"CREATE EXTENSION "+name+clause("SCHEMA", identifier, a.Schema)+clause("VERSION", literal, a.Version)+clause("FROM", literal, a.From))
	}
	var statements []string
	if differs(a.Schema, current["nspname"]) && current["extrelocatable"] == "t" {
		statements = append(statements, "ALTER EXTENSION "+name+" SET SCHEMA "+identifier(a.Schema))
	}
	if differs(a.Version, current["extversion"]) && len(s.query("SELECT path FROM pg_extension_update_paths("+literal(a.Name)+") WHERE path IS NOT NULL AND source = "+
		literal(current["extversion"])+" AND target = "+literal(a.Version))) > 0 {
		statements = append(statements, "ALTER EXTENSION "+name+" UPDATE TO "+literal(a.Version))
	}
	if statements == nil {
		return state.Done("Extension %s is already present", a.Name), s.err
	}
	return s.change(call, "Extension "+a.Name+" is set to be upgraded", state.Done("The extension %s has been upgraded", a.Name).With(a.Name, "Upgraded"), statements...)
}

func extensionAbsent(ctx context.Context, call *state.Call, a struct {
	objectArgs
	IfExists bool `arg:"if_exists"` // the state has looked
	Restrict bool `arg:"restrict"`  // the server's default
	Cascade  bool `arg:"cascade"`
}) (state.Result, error) {
	s, installed := within(ctx, call, a.stateLogin, extensions)
	return s.drop(call, "Extension", a.Name, installed[a.Name] != nil, "DROP EXTENSION "+identifier(a.Name)+map[bool]string{true: " CASCADE"}[a.Cascade])
}

func language(wanted bool) func(context.Context, *state.Call, objectArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a objectArgs) (state.Result, error) {
		s, installed := within(ctx, call, a.stateLogin, `SELECT lanname AS "Name" FROM pg_language`)
		if !wanted {
			return s.drop(call, "Language", a.Name, installed[a.Name] != nil, "DROP EXTENSION "+identifier(a.Name))
		} else if installed[a.Name] != nil {
			return state.Done("Language %s is already installed", a.Name), nil
		}
		return s.change(call, "Language "+a.Name+" is set to be installed",
			state.Done("Language %s has been installed", a.Name).With(a.Name, "Present"), "CREATE EXTENSION "+identifier(a.Name))
	}
}

func (s *session) tablespaces() map[string]row {
	return s.byName(`SELECT spcname AS "Name", pg_get_userbyid(spcowner) AS owner, pg_tablespace_location(oid) AS location,
		array_to_string(spcoptions, ' ') AS options FROM pg_tablespace`)
}

func tablespacePresent(ctx context.Context, call *state.Call, a struct {
	objectArgs
	Directory string     `arg:"directory,required"`
	Options   *value.Map `arg:"options"`
	Owner     string     `arg:"owner"`
}) (state.Result, error) {
	s, name := a.open(ctx, call), identifier(a.Name)
	current, changes, options := s.tablespaces()[a.Name], value.NewMap(), value.NewMap()
	var statements []string
	for key, setting := range a.Options.All() {
		if !slices.Contains(strings.Fields(current["options"]), pyval.Str(key)+"="+pyval.Str(setting)) {
			statements = append(statements, "ALTER TABLESPACE "+name+" SET ("+identifier(pyval.Str(key))+" = "+literal(pyval.Str(setting))+")")
			options.Set(key, setting)
			changes.Set("options", options)
		}
	}
	switch {
	case current == nil:
		return s.change(call, "Tablespace "+a.Name+" is set to be created", state.Done("The tablespace %s has been created", a.Name).With(a.Name, "Present"),
			append([]string{"CREATE TABLESPACE " + name + clause("OWNER", identifier, a.Owner) + " LOCATION " + literal(a.Directory)}, statements...)...)
	case current["location"] != filepath.Clean(a.Directory):
		return state.Failed("Tablespace %s is not at the right location. This is unfixable without dropping and recreating the tablespace.", a.Name), nil
	case differs(a.Owner, current["owner"]):
		statements = append(statements, "ALTER TABLESPACE "+name+" OWNER TO "+identifier(a.Owner))
		changes.Set("owner", a.Owner)
	case statements == nil:
		return state.Done("Tablespace %s is already present", a.Name), nil
	}
	return s.change(call, "Tablespace "+a.Name+" is set to be altered", state.Done("Tablespace %s has been altered", a.Name).With(a.Name, changes), statements...)
}
