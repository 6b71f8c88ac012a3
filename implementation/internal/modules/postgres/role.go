package postgres

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// attributes are a role's settings. One that is nil is left as it is.
type attributes struct {
	CreateDB    *bool              `arg:"createdb"`
	CreateRoles *bool              `arg:"createroles"`
	Superuser   *bool              `arg:"superuser"`
	Replication *bool              `arg:"replication"`
	Inherit     *bool              `arg:"inherit"`
	Login       *bool              `arg:"login"`
	Encrypted   any                `arg:"encrypted"`
	ValidUntil  string             `arg:"valid_until"`
	Groups      function.CommaList `arg:"groups"`
}

type flag struct {
	argument, keyword, column, title string
	wanted                           *bool
}

func (a attributes) flags() []flag {
	return []flag{
		{"createdb", "CREATEDB", "rolcreatedb", "can create databases", a.CreateDB}, {"inherit", "INHERIT", "rolinherit", "inherits privileges", a.Inherit},
		{"login", "LOGIN", "rolcanlogin", "can login", a.Login}, {"createroles", "CREATEROLE", "rolcreaterole", "can create roles", a.CreateRoles},
		{"replication", "REPLICATION", "rolreplication", "replication", a.Replication}, {"superuser", "SUPERUSER", "rolsuper", "superuser", a.Superuser},
	}
}

// roles describes each role as postgres.user_list does. Only a superuser may ask for the passwords.
func (s *session) roles(withPasswords bool) map[string]*value.Map {
	roles := map[string]*value.Map{}
	for name, r := range s.byName(`SELECT r.*, rolname AS "Name", rolvaliduntil::timestamp(0) AS expiry, (SELECT coalesce(json_agg(g.rolname), '[]')
		FROM pg_auth_members JOIN pg_roles g ON roleid = g.oid WHERE member = r.oid) AS groups FROM ` + map[bool]string{true: "pg_authid r", false: "pg_roles r"}[withPasswords]) {
		groups, _ := value.ParseJSON([]byte(r["groups"]))
		roles[name] = value.NewMap("groups", groups, "expiry time", pyval.TextOrNone(r["expiry"]))
		for _, f := range (attributes{}).flags() {
			roles[name].Set(f.title, r[f.column] == "t")
		}
		if withPasswords {
			roles[name].Set("password", r["rolpassword"])
		}
	}
	return roles
}

const scramPrefix = "SCRAM-SHA-256$"

func scram(password string, salt []byte, rounds int) string {
	salted, _ := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size) // it fails only for lengths that these are not
	sign := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, rounds, encode(salt), encode(stored[:]), encode(sign("Server Key")))
}

// verifier hashes a password here, so that the server's log never sees it. If the stored one is that of the same
// password by the same method, it is returned.
func (a attributes) verifier(role, password, stored string) (string, error) {
	method := map[any]string{nil: "md5", true: "md5", "md5": "md5", false: "scram", "scram-sha-256": "scram"}[cmp.Or[any](a.Encrypted)]
	switch {
	case method == "":
		return "", errors.New("encrypted must be md5 or scram-sha-256")
	case password == "" || strings.HasPrefix(password, scramPrefix) || strings.HasPrefix(password, "md5") && len(password) == len("md5")+2*md5.Size:
		return password, nil
	case method == "md5":
		return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role))), nil
	}
	if parts := strings.FieldsFunc(stored, func(r rune) bool { return r == '$' || r == ':' }); len(parts) == 5 {
		rounds, _ := strconv.Atoi(parts[1])
		if salt, _ := base64.StdEncoding.DecodeString(parts[2]); scram(password, salt, rounds) == stored {
			return stored, nil
		}
	}
	return scram(password, []byte(rand.Text())[:16], 4096), nil
}

// statements create or alter a role, in one transaction.
func (a attributes) statements(verb, name, verifier string) []string {
	statement := verb + " ROLE " + identifier(name)
	for _, f := range a.flags() {
		if f.wanted != nil {
			statement += map[bool]string{true: " ", false: " NO"}[*f.wanted] + f.keyword
		}
	}
	statements := []string{"BEGIN", statement + clause("PASSWORD", literal, verifier) + clause("VALID UNTIL", literal, a.ValidUntil)}
	for _, group := range a.Groups {
		statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(name))
	}
	return append(statements, "COMMIT")
}

type roleArgs struct {
	Name string `arg:"username,required"`
	login
	attributes
	RolePassword string `arg:"rolepassword"`
}

func (a roleArgs) write(s *session, verb string) bool {
	if verb == "CREATE" {
		a.Login = cmp.Or(a.Login, new(true))
	}
	verifier, err := a.verifier(a.Name, a.RolePassword, "")
	s.err = err
	return s.run(a.statements(verb, a.Name, verifier)...) == ""
}

type roleStateArgs struct {
	state.Named
	attributes
	RolePassword    string `arg:"password"`
	DefaultPassword string `arg:"default_password"`
	Refresh         bool   `arg:"refresh_password"`
	stateLogin
}

func (a roleStateArgs) ensure(ctx context.Context, call *state.Call, title string) (state.Result, error) {
	s, lower := a.open(ctx, call), strings.ToLower(title)
	current := s.roles(a.RolePassword != "" && !a.Refresh)[a.Name]
	if current == nil {
		a.RolePassword, a.Login = cmp.Or(a.RolePassword, a.DefaultPassword), cmp.Or(a.Login, new(title == "User"))
	}
	stored, _ := current.At("password").(string)
	verifier, err := a.verifier(a.Name, a.RolePassword, stored)
	if s.err = cmp.Or(s.err, err); current == nil {
		return s.change(call, title+" "+a.Name+" is set to be created", state.Done("The %s %s has been created", lower, a.Name).With(a.Name, "Present"),
			a.statements("CREATE", a.Name, verifier)...)
	}
	update := value.NewMap()
	// Only what differs is named, since naming SUPERUSER at all takes a superuser.
	for _, f := range a.flags() {
		if f.wanted != nil && current.At(f.title) != *f.wanted {
			update.Set(f.argument, *f.wanted)
		}
	}
	if verifier != "" && verifier != stored {
		update.Set("password", true)
	}
	if a.ValidUntil != "" {
		for _, r := range s.query("SELECT " + literal(a.ValidUntil) + "::timestamptz::timestamp(0) AS expiry") {
			if r["expiry"] != cmp.Or[any](current.At("expiry time"), "infinity") {
				update.Set("valid_until", a.ValidUntil)
			}
		}
	}
	a.Groups = slices.DeleteFunc(a.Groups, func(group string) bool { return pyval.Contains(pyval.AsList(current.At("groups")), group) })
	if len(a.Groups) > 0 {
		update.Set("groups", value.From([]string(a.Groups)))
	}
	if update.Len() == 0 || s.err != nil {
		return state.Done("%s %s is already present", title, a.Name), s.err
	} else if call.Test {
		return state.Pending("%s %s is set to be updated", title, a.Name).With(a.Name, update), nil
	}
	for name, field := range map[string]**bool{"superuser": &a.Superuser, "replication": &a.Replication, "createdb": &a.CreateDB} {
		if !update.Has(name) {
			*field = nil
		}
	}
	return s.change(call, "", state.Done("The %s %s has been updated", lower, a.Name).With(a.Name, update), a.statements("ALTER", a.Name, verifier)...)
}

func roleAbsent(title string) func(context.Context, *state.Call, objectArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a objectArgs) (state.Result, error) {
		s := a.open(ctx, call)
		return s.drop(call, title, a.Name, s.roles(false)[a.Name] != nil, "DROP ROLE "+identifier(a.Name))
	}
}
