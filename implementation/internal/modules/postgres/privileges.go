package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type privilegeArgs struct {
	objectArgs
	Object      string             `arg:"object_name,required"`
	Kind        string             `arg:"object_type,required"`
	Privileges  function.CommaList `arg:"privileges"`
	GrantOption bool               `arg:"grant_option"`
	Schema      string             `arg:"prepend" default:"public"`
}

// A catalogue says where the privileges on a kind of object are kept. The query gives name, schema and acl.
type catalogue struct{ all, query string }

func catalogueOf(kind string) (catalogue, bool) {
	const relations = "SELECT relname, relnamespace, coalesce(relacl, acldefault('%s', relowner)) FROM pg_class WHERE relkind IN (%s)"
	plain := func(name, acl, table string) string { return "SELECT " + name + ", 0::oid, " + acl + " FROM " + table }
	found, ok := map[string]catalogue{
		"table":      {"SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER", fmt.Sprintf(relations, "r", "'r', 'p', 'v', 'm', 'f'")},
		"sequence":   {"USAGE SELECT UPDATE", fmt.Sprintf(relations, "s", "'S'")},
		"function":   {"EXECUTE", "SELECT proname, pronamespace, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc"},
		"database":   {"CREATE CONNECT TEMPORARY", plain("datname", "coalesce(datacl, acldefault('d', datdba))", "pg_database")},
		"schema":     {"CREATE USAGE", plain("nspname", "coalesce(nspacl, acldefault('n', nspowner))", "pg_namespace")},
		"tablespace": {"CREATE", plain("spcname", "spcacl", "pg_tablespace")},
		"language":   {"USAGE", plain("lanname", "lanacl", "pg_language")},
	}[kind]
	return found, ok
}

// plan returns the middle of a GRANT, and a query for how many of the privileges the role holds and lacks.
func (a privilegeArgs) plan(grantable bool) (what, census string, err error) {
	role := "(SELECT oid FROM pg_roles WHERE rolname = " + literal(a.Name) + ")"
	if strings.EqualFold(a.Name, "public") {
		role = "0"
	}
	const counting = "SELECT count(*) FILTER (WHERE has) AS held, count(*) FILTER (WHERE NOT has) AS lacking FROM (%s) c"
	if a.Kind == "group" {
		return identifier(a.Object), fmt.Sprintf(counting, fmt.Sprintf("SELECT EXISTS (SELECT FROM pg_auth_members WHERE member = %s AND pg_get_userbyid(roleid) = %s AND (admin_option OR %t)) AS has",
			role, literal(a.Object), !grantable)), nil
	}
	kind, known := catalogueOf(a.Kind)
	names := strings.Fields(strings.Replace(strings.ToUpper(strings.Join(a.Privileges, " "))+" ", "TEMP ", "TEMPORARY ", 1))
	if names == nil || slices.Contains(names, "ALL") || len(names) == 0 {
		names = strings.Fields(kind.all)
	}
	valid := strings.Fields(kind.all)
	if a.Kind == "table" {
		valid = append(valid, "MAINTAIN") // only by name, since a server before 17 refuses it
	}
	if !known || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(valid, name) }) {
		return "", "", fmt.Errorf("Invalid privilege(s): %s provided for object %s", strings.Join(a.Privileges, ","), a.Kind)
	}
	bare, signature, _ := strings.Cut(a.Object, "(")
	if a.Kind != "function" {
		bare, signature = a.Object, ""
	} else if strings.Trim(strings.ToLower(strings.TrimSuffix(signature, ")")), "abcdefghijklmnopqrstuvwxyz0123456789_,[] ") != "" {
		return "", "", fmt.Errorf("%q is not a function with its argument types", a.Object)
	} else if signature != "" {
		signature = "(" + signature
	}
	keyword := strings.ToUpper(a.Kind)
	object, filter := keyword+" "+identifier(bare), "name = "+literal(bare)
	if a.Kind == "table" || a.Kind == "sequence" || a.Kind == "function" {
		inSchema := "schema = (SELECT oid FROM pg_namespace WHERE nspname = " + literal(a.Schema) + ")"
		object, filter = keyword+" "+identifier(a.Schema)+"."+identifier(bare)+signature, filter+" AND "+inSchema
		if a.Object == "ALL" {
			object, filter = "ALL "+keyword+"S IN SCHEMA "+identifier(a.Schema), inSchema
		}
	}
	return strings.Join(names, ", ") + " ON " + object, fmt.Sprintf(counting, fmt.Sprintf(`SELECT EXISTS (SELECT FROM aclexplode(acl) WHERE grantee = %s AND privilege_type = wanted
		AND (is_grantable OR %t)) AS has FROM (%s) o (name, schema, acl), unnest('{%s}'::text[]) wanted WHERE %s`, role, !grantable, kind.query, strings.Join(names, ","), filter)), nil
}

func privileges(granted bool) func(context.Context, *state.Call, privilegeArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a privilegeArgs) (state.Result, error) {
		what, census, err := a.plan(granted && a.GrantOption)
		if err != nil {
			return state.Result{}, err
		}
		s, counts := within(ctx, call, a.stateLogin, `SELECT '' AS "Name", * FROM (`+census+") counts")
		held, lacking := counts[""]["held"], counts[""]["lacking"]
		role, shown := identifier(a.Name), map[bool]string{true: a.Object, false: strings.Join(a.Privileges, ",")}[a.Kind == "group"]
		if strings.EqualFold(a.Name, "public") {
			role = "PUBLIC"
		}
		switch {
		case granted && lacking == "0" && (held != "0" || a.Object == "ALL"):
			return state.Done("The requested privilege(s) are already set"), nil
		case granted:
			option := map[bool]string{true: " WITH ADMIN OPTION", false: " WITH GRANT OPTION"}[a.Kind == "group"]
			return s.change(call, fmt.Sprintf("The privilege(s): %s are set to be granted to %s", shown, a.Name),
				state.Done("The privilege(s): %s have been granted to %s", shown, a.Name).With(a.Name, "Present"),
				"GRANT "+what+" TO "+role+map[bool]string{true: option}[a.GrantOption])
		case held == "0":
			return state.Done("The requested privilege(s) are not set so cannot be revoked"), nil
		}
		return s.change(call, fmt.Sprintf("The privilege(s): %s are set to be revoked from %s", shown, a.Name),
			state.Done("The privilege(s): %s have been revoked from %s", shown, a.Name).With(a.Name, "Absent"), "REVOKE "+what+" FROM "+role)
	}
}
