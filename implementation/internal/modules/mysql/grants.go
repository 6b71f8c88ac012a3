package mysql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type grantArgs struct {
	Privileges string `arg:"grant,required"`
	Object     string `arg:"database,required"`
	account
	GrantOption bool `arg:"grant_option"`
	Escape      bool `arg:"escape" default:"true"`
	Require     any  `arg:"ssl_option"`
	login
}

// A grant is privileges on an object, in the server's own spelling.
type grant struct {
	grantArgs
	privileges      []string // with a column each, as in SELECT (`id`)
	object, require string
	// held is what the account has on the object, and delegates whether that includes GRANT OPTION.
	held      []string
	delegates bool
}

const all = "ALL PRIVILEGES"

var privilegeForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([A-Za-z][A-Za-z_ ]*?)\s*(?:\(([^()]*)\))?\s*(?:,|$)`)
})

// parsePrivileges accepts only words and lists of columns, since they cannot be quoted.
func parsePrivileges(text string) (privileges []string, err error) {
	for rest := text; rest != "" || privileges == nil; {
		match := privilegeForm().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("Invalid grant: %q", text)
		}
		name := strings.Join(strings.Fields(strings.ToUpper(match[1])), " ")
		if slices.ContainsFunc(strings.Fields(name), func(word string) bool { return word == "ON" || word == "TO" || word == "FROM" }) {
			return nil, fmt.Errorf("Invalid grant: %q", text)
		}
		name = cmp.Or(map[string]string{"ALL": all, "BINLOG MONITOR": "REPLICATION CLIENT", "REPLICATION REPLICA": "REPLICATION SLAVE"}[name], name)
		for column := range strings.SplitSeq(match[2], ",") {
			if column = strings.Trim(column, "` "); column != "" {
				column = " (" + identifier(column) + ")"
			}
			privileges = append(privileges, name+column)
		}
		rest = rest[len(match[0]):]
	}
	return privileges, nil
}

func (s *session) grantsOf(a account) []string {
	if len(s.rows("SELECT 1 FROM mysql.user WHERE User = "+literal(a.User)+" AND Host = "+literal(a.Host))) == 0 {
		return nil
	}
	lines := slices.Concat(s.rows("SHOW GRANTS FOR " + a.sql())...)
	for i, line := range lines {
		lines[i], _, _ = strings.Cut(line, " IDENTIFIED BY PASSWORD")
		if len(lines[i]) < len(line) && strings.Contains(line, " WITH GRANT OPTION") {
			lines[i] += " WITH GRANT OPTION"
		}
	}
	return lines
}

func (a grantArgs) read(s *session) *grant {
	g := &grant{grantArgs: a}
	privileges, err := parsePrivileges(a.Privileges)
	g.privileges = slices.DeleteFunc(privileges, func(name string) bool {
		g.GrantOption = g.GrantOption || name == "GRANT OPTION"
		return name == "GRANT OPTION"
	})
	at := strings.LastIndexByte(a.Object, '.')
	if at < 0 {
		err = fmt.Errorf("database must have the form name.table or name.*, not %q", a.Object)
	}
	parts := []string{a.Object[:max(at, 0)], a.Object[at+1:]}
	for i, part := range parts {
		if !a.Escape { // the state has quoted it, which is still no reason to trust it
			part = strings.Trim(part, "`")
		}
		if part != "*" {
			parts[i] = identifier(part)
		}
	}
	g.object, s.err = strings.Join(parts, "."), cmp.Or(s.err, err, g.readRequirements())
	lines := s.grantsOf(a.account)
	g.readHeld(lines)
	// In a grant on a whole database _ is a wildcard. One that was made so by hand is still the one that is meant.
	if g.held == nil && a.Escape && parts[1] == "*" {
		g.object = strings.ReplaceAll(g.object, "_", `\_`)
		g.readHeld(lines)
	}
	return g
}

func (g *grant) readHeld(lines []string) {
	for _, line := range lines {
		if listed, rest, ok := strings.Cut(strings.TrimPrefix(line, "GRANT "), " ON "+g.object+" TO "); ok {
			held, _ := parsePrivileges(listed)
			g.held, g.delegates = append(g.held, held...), g.delegates || strings.Contains(rest, " WITH GRANT OPTION")
		}
	}
}

func (g *grant) readRequirements() error {
	var parts []string
	options, _ := g.Require.([]any)
	for _, option := range options {
		pairs, _ := option.(*value.Map)
		for key, setting := range pairs.All() {
			switch name := strings.ToUpper(pyval.Str(key)); {
			case !pyval.Truthy(setting):
			case name == "SSL" || name == "X509":
				parts = append(parts, name)
			case name == "CIPHER" || name == "ISSUER" || name == "SUBJECT":
				parts = append(parts, name+" "+literal(pyval.Str(setting)))
			default:
				return fmt.Errorf("Invalid SSL option: %q", name)
			}
		}
	}
	g.require = strings.Join(parts, " AND ")
	return nil
}

func (g *grant) has(privilege string) bool {
	// MySQL 8 spells out ALL on *.*.
	everything := slices.Contains(g.held, all) || slices.Contains(g.held, "SUPER") && slices.Contains(g.held, "CREATE TABLESPACE") && len(g.held) >= 30
	return everything || slices.Contains(g.held, privilege) || privilege == "USAGE" && g.held != nil
}

func (g *grant) isHeld() bool {
	return !slices.ContainsFunc(g.privileges, func(privilege string) bool { return !g.has(privilege) }) && (g.delegates || !g.GrantOption)
}

func (g *grant) granting() []string {
	statements := []string{"GRANT " + cmp.Or(strings.Join(g.privileges, ", "), "USAGE") + " ON " + g.object + " TO " + g.sql() +
		map[bool]string{true: " WITH GRANT OPTION"}[g.GrantOption]}
	if g.require != "" {
		statements = append(statements, "ALTER USER "+g.sql()+" REQUIRE "+g.require)
	}
	return statements
}

// revoking revokes those of the privileges that the account holds.
func (g *grant) revoking() (statements []string) {
	for _, privilege := range g.privileges {
		if privilege != "USAGE" && (g.has(privilege) || privilege == all && slices.ContainsFunc(g.held, func(held string) bool { return held != "USAGE" })) {
			statements = append(statements, "REVOKE "+privilege+" ON "+g.object+" FROM "+g.sql())
		}
	}
	if g.GrantOption && g.delegates {
		statements = append(statements, "REVOKE GRANT OPTION ON "+g.object+" FROM "+g.sql())
	}
	return statements
}

type grantStateArgs struct {
	state.Named
	grantArgs
	RevokeFirst bool `arg:"revoke_first"`
}

func grantsPresent(ctx context.Context, call *state.Call, a grantStateArgs) (state.Result, error) {
	s := a.open(ctx, call.Env)
	g := a.read(s)
	var statements []string
	if a.RevokeFirst && !slices.Contains(g.privileges, all) {
		surplus := *g
		surplus.privileges = slices.DeleteFunc(slices.Clone(g.held), func(held string) bool { return slices.Contains(g.privileges, held) })
		surplus.GrantOption = !g.GrantOption
		statements = surplus.revoking()
	}
	if s.err != nil || g.isHeld() && statements == nil {
		return state.Done("Grant %s on %s to %s is already present", a.Privileges, a.Object, a.account), s.err
	}
	return s.change(call, "MySQL grant "+a.Name+" is set to be created",
		state.Done("Grant %s on %s to %s has been added", a.Privileges, a.Object, a.account).With(a.Name, "Present"), append(statements, g.granting()...)...)
}

func grantsAbsent(ctx context.Context, call *state.Call, a grantStateArgs) (state.Result, error) {
	s := a.open(ctx, call.Env)
	statements := a.read(s).revoking()
	if statements == nil {
		return state.Done("Grant %s on %s to %s is not present, so it cannot be revoked", a.Privileges, a.Object, a.account), s.err
	}
	return s.change(call, "MySQL grant "+a.Name+" is set to be revoked",
		state.Done("Grant %s on %s for %s has been revoked", a.Privileges, a.Object, a.account).With(a.Name, "Absent"), statements...)
}
