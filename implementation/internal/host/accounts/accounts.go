// Package accounts reads the system's users and groups.
//
// Without cgo there is no name service switch, so a name that the files lack is put to getent,
// which is how accounts from LDAP or SSSD are found.
package accounts

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

const getentTimeout = 30 * time.Second

// User is an entry of the passwd database.
type User struct {
	Name, Password     string
	UID, GID           int
	Gecos, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name, Password string
	GID            int
	Members        []string
}

// Shadow is an entry of the shadow database. Days that are not set are -1.
type Shadow struct {
	Name, Password                                 string
	LastChange, Min, Max, Warn, Inactive, Expiring int
}

// Columns that entries are looked up by.
const (
	nameColumn = 0
	idColumn   = 2
)

// UserNamed looks a user up by name.
func UserNamed(name string) (User, bool) { return lookup("passwd", nameColumn, name, parseUser) }

// UserWithID looks a user up by number.
func UserWithID(uid int) (User, bool) {
	return lookup("passwd", idColumn, strconv.Itoa(uid), parseUser)
}

// GroupNamed looks a group up by name.
func GroupNamed(name string) (Group, bool) { return lookup("group", nameColumn, name, parseGroup) }

// GroupWithID looks a group up by number.
func GroupWithID(gid int) (Group, bool) {
	return lookup("group", idColumn, strconv.Itoa(gid), parseGroup)
}

// ShadowOf returns a user's password entry, which only root may read.
func ShadowOf(name string) (Shadow, bool) { return lookup("shadow", nameColumn, name, parseShadow) }

// Users lists the local users.
func Users() []User { return parseAll(readDatabase("passwd"), parseUser) }

// Groups lists the local groups.
func Groups() []Group { return parseAll(readDatabase("group"), parseGroup) }

// GroupNames lists, sorted, the user's primary group and the local groups that it is a member of.
func (u User) GroupNames() []string {
	names := []string{}
	if primary, ok := GroupWithID(u.GID); ok {
		names = append(names, primary.Name)
	}
	for _, group := range Groups() {
		if slices.Contains(group.Members, u.Name) {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readDatabase(database string) string {
	data, _ := os.ReadFile("/etc/" + database) // a missing file has no entries
	return string(data)
}

func lookup[T any](database string, column int, key string, parse func([]string) T) (entry T, found bool) {
	search := func(text string) {
		for line := range strings.Lines(text) {
			if !strings.Contains(line, key) {
				continue
			}
			if fields := split(line); fields[column] == key {
				entry, found = parse(fields), true
				return
			}
		}
	}
	if key == "" {
		return entry, false
	}
	search(readDatabase(database))
	if !found {
		command := subprocess.Command{Argv: []string{"getent", "--", database, key}, Timeout: getentTimeout}
		answer, _ := subprocess.Run(context.Background(), command) // without getent, the files are all there is
		search(string(answer.Stdout))
	}
	return entry, found
}

func parseAll[T any](text string, parse func([]string) T) []T {
	var entries []T
	for line := range strings.Lines(text) {
		if strings.Contains(line, ":") && !strings.ContainsAny(line[:1], "#+-") {
			entries = append(entries, parse(split(line)))
		}
	}
	return entries
}

// split returns an entry's fields, padded so that the longest kind of entry can be read from them.
func split(line string) []string {
	return append(strings.Split(strings.TrimSuffix(line, "\n"), ":"), make([]string, 8)...)
}

func parseUser(f []string) User {
	return User{Name: f[0], Password: f[1], UID: number(f[2]), GID: number(f[3]), Gecos: f[4], Home: f[5], Shell: f[6]}
}

func parseGroup(f []string) Group {
	members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
	return Group{Name: f[0], Password: f[1], GID: number(f[2]), Members: members}
}

func parseShadow(f []string) Shadow {
	return Shadow{
		Name: f[0], Password: f[1], LastChange: number(f[2]), Min: number(f[3]), Max: number(f[4]),
		Warn: number(f[5]), Inactive: number(f[6]), Expiring: number(f[7]),
	}
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}
