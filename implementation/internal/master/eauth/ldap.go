package eauth

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// directory is one connection to the LDAP server.
type directory struct {
	config.LDAP
	conn *ldap.Conn
}

// withDirectory connects, and ends the connection with ctx or after use.
func withDirectory(ctx context.Context, options *value.Map, use func(directory) error) error {
	settings, err := config.NewLDAP(options)
	if err != nil {
		return err
	}
	conn, err := dialLDAP(ctx, settings)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(directory{settings, conn})
}

func checkLDAP(ctx context.Context, options *value.Map, user, password string) (groups []string, err error) {
	err = withDirectory(ctx, options, func(d directory) error {
		entry, err := d.findUser(ctx, user)
		if err != nil {
			return err
		}
		if err := d.conn.Bind(entry, password); ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInvalidDNSyntax) {
			return denial("the directory refused the password")
		} else if err != nil {
			return fmt.Errorf("cannot bind as the user: %w", err)
		}
		if err := d.bindAsMaster(ctx, user); err != nil {
			return err
		}
		// Groups only add grants, so a user whose groups cannot be read keeps those under their own name.
		if groups, err = d.groups(ctx, user); err != nil && !ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
			slog.Error("Cannot read a user's groups from LDAP", "error", err)
		}
		return nil
	})
	return groups, err
}

func (d directory) bindAsMaster(ctx context.Context, user string) error {
	if !d.HasAccount() {
		return nil
	}
	name, err := fillIn(ctx, d.BindDN, user, ldap.EscapeDN)
	if err == nil {
		err = d.conn.Bind(name, d.BindPassword)
	}
	if err != nil {
		return fmt.Errorf("cannot bind as auth.ldap.binddn: %w", err)
	}
	return nil
}

// findUser returns the name under which a user binds.
func (d directory) findUser(ctx context.Context, user string) (string, error) {
	if !d.Searches() {
		return fillIn(ctx, d.BindDN, user, ldap.EscapeDN)
	}
	filter, err := fillIn(ctx, d.Filter, user, ldap.EscapeFilter)
	if err == nil {
		err = d.bindAsMaster(ctx, user)
	}
	if err != nil {
		return "", err
	}
	entries, err := d.search(d.BaseDN, d.Scope, filter, "1.1") // 1.1 asks for no attribute
	if err != nil {
		return "", fmt.Errorf("cannot search by auth.ldap.filter: %w", err)
	} else if len(entries) != 1 {
		return "", denial(fmt.Sprintf("auth.ldap.filter matches %d entries", len(entries)))
	}
	return entries[0].DN, nil
}

// fillIn renders a template of username. The name is a variable's value, and never a part of the template.
func fillIn(ctx context.Context, template, user string, escape func(string) string) (string, error) {
	source := render.Source{Path: "auth.ldap", Content: []byte(template), Vars: value.NewMap("username", escape(user))}
	text, err := new(render.Renderer).Text(ctx, "jinja", source)
	return strings.TrimSuffix(text, "\n"), err
}

func (d directory) search(base string, scope int, filter string, attributes ...string) ([]*ldap.Entry, error) {
	// libldap, which Salt uses, takes a filter without its outer parentheses.
	if filter = strings.TrimSpace(filter); !strings.HasPrefix(filter, "(") {
		filter = "(" + filter + ")"
	}
	// Active Directory gives at most 1,000 entries at a time.
	const pageSize = 500
	result, err := d.conn.SearchWithPaging(ldap.NewSearchRequest(base, scope, ldap.NeverDerefAliases, 0, 0, false, filter, attributes, nil), pageSize)
	if err != nil {
		return nil, err
	}
	return result.Entries, nil
}

// having is the filter for entries of a class with one value of an attribute.
func having(attribute, text, class string) string {
	return "(&(" + attribute + "=" + ldap.EscapeFilter(text) + ")(objectClass=" + class + "))"
}

func (d directory) groups(ctx context.Context, user string) ([]string, error) {
	switch {
	case d.ActiveDirectory:
		return d.groupsByMember(user)
	case d.FreeIPA:
		return d.groupsByFilter(ctx, user)
	}
	base := d.BaseDN
	if d.GroupOU != "" {
		base = "ou=" + d.GroupOU + "," + base
	}
	entries, err := d.search(base, ldap.ScopeWholeSubtree, having(d.AccountAttribute, user, d.GroupClass), d.AccountAttribute, d.GroupAttribute, "cn")
	var groups []string
	for _, entry := range entries {
		// The entry is a group that lists the user, or the user's own, which lists groups.
		if slices.Contains(entry.GetEqualFoldAttributeValues(d.AccountAttribute), user) {
			groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
		}
		if firstValue(entry.DN) == user {
			for _, group := range entry.GetEqualFoldAttributeValues(d.GroupAttribute) {
				groups = append(groups, firstValue(group))
			}
		}
	}
	return groups, err
}

func (d directory) groupsByMember(user string) (groups []string, err error) {
	people, err := d.search(d.BaseDN, ldap.ScopeWholeSubtree, having(d.AccountAttribute, user, d.PersonType), "1.1")
	if len(people) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("auth.ldap.accountattributename matches %d people", len(people)))
	}
	entries, err := d.search(d.BaseDN, ldap.ScopeWholeSubtree, having("member", people[0].DN, d.GroupClass), "cn")
	for _, entry := range entries {
		groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
	}
	return groups, err
}

func (d directory) groupsByFilter(ctx context.Context, user string) (groups []string, err error) {
	filter, err := fillIn(ctx, d.GroupFilter, user, ldap.EscapeFilter)
	if err != nil {
		return nil, err
	}
	entries, err := d.search(d.GroupBaseDN, ldap.ScopeWholeSubtree, filter, d.AccountAttribute, d.GroupAttribute)
	for _, entry := range entries {
		members := slices.Concat(entry.GetEqualFoldAttributeValues(d.AccountAttribute), entry.GetEqualFoldAttributeValues(d.GroupAttribute))
		if slices.ContainsFunc(members, func(member string) bool { return firstValue(member) == user }) {
			groups = append(groups, firstValue(entry.DN))
		}
	}
	return groups, err
}

// firstValue gives admins for cn=admins,ou=Groups, and a plain name as it is.
func firstValue(name string) string {
	if parsed, err := ldap.ParseDN(name); err == nil && len(parsed.RDNs) > 0 && len(parsed.RDNs[0].Attributes) > 0 {
		return parsed.RDNs[0].Attributes[0].Value
	}
	return name
}

// expandComputers replaces each target ldap(DN) with the list of the computers below that entry.
// A grant whose computers cannot be read covers none.
func expandComputers(ctx context.Context, options *value.Map, user string, acl ACL) (expanded ACL) {
	for _, grant := range acl {
		scope, functions, _ := onlyEntry(grant)
		base, isDirectory := strings.CutPrefix(scope, "ldap(")
		if !isDirectory {
			expanded = append(expanded, grant)
			continue
		}
		err := withDirectory(ctx, options, func(d directory) error {
			ids, err := d.computers(ctx, user, strings.TrimSuffix(base, ")"))
			if len(ids) > 0 {
				expanded = append(expanded, value.NewMap("L@"+strings.Join(ids, ","), functions))
			}
			return err
		})
		if err != nil {
			slog.Error("Cannot read the computers of a grant in external_auth", "target", scope, "error", err)
		}
	}
	return expanded
}

func (d directory) computers(ctx context.Context, user, base string) (ids []string, err error) {
	if err := d.bindAsMaster(ctx, user); err != nil {
		return nil, err
	}
	entries, err := d.search(base, ldap.ScopeWholeSubtree, "(objectClass=computer)", "cn")
	for _, entry := range entries {
		id := strings.ToLower(entry.GetEqualFoldAttributeValue("cn"))
		if at := slices.IndexFunc(d.StripDomains, func(domain string) bool { return strings.HasSuffix(id, domain) }); at >= 0 {
			id = strings.TrimSuffix(id, d.StripDomains[at])
		}
		// A name must stay one member of the list, whoever named the computer.
		if id != "" && !strings.ContainsAny(id, ",()") && !strings.ContainsFunc(id, pyval.IsSpace) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
