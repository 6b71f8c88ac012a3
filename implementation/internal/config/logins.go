package config

import (
	"errors"

	"github.com/saltsim/saltsim/implementation/value"
)

// PAM holds the options of external_auth's back end pam.
type PAM struct {
	PAMService string `salt:"auth.pam.service"`
	PAMPython  string `salt:"auth.pam.python"`
}

// LDAP holds the options of external_auth's back end ldap. BindDN, Filter and GroupFilter are Jinja templates of username.
type LDAP struct {
	URI      string `salt:"auth.ldap.uri"`
	Server   string `salt:"auth.ldap.server"`
	Port     int    `salt:"auth.ldap.port"`
	TLS      bool   `salt:"auth.ldap.tls"`
	StartTLS bool   `salt:"auth.ldap.starttls"`
	NoVerify bool   `salt:"auth.ldap.no_verify"`

	BindDN       string `salt:"auth.ldap.binddn,orFalse"`
	BindPassword string `salt:"auth.ldap.bindpw,orFalse"`
	Anonymous    bool   `salt:"auth.ldap.anonymous"`
	// ByGroupOnly is accepted, but the password is checked all the same.
	ByGroupOnly bool   `salt:"auth.ldap.auth_by_group_membership_only"`
	BaseDN      string `salt:"auth.ldap.basedn"`
	Scope       int    `salt:"auth.ldap.scope"`
	Filter      string `salt:"auth.ldap.filter,orFalse"`

	GroupOU          string `salt:"auth.ldap.groupou,orFalse"`
	GroupClass       string `salt:"auth.ldap.groupclass"`
	GroupAttribute   string `salt:"auth.ldap.groupattribute"`
	AccountAttribute string `salt:"auth.ldap.accountattributename"`
	ActiveDirectory  bool   `salt:"auth.ldap.activedirectory"`
	PersonType       string `salt:"auth.ldap.persontype"`
	FreeIPA          bool   `salt:"auth.ldap.freeipa"`
	GroupBaseDN      string `salt:"auth.ldap.group_basedn"`
	GroupFilter      string `salt:"auth.ldap.group_filter"`

	StripDomains []string `salt:"auth.ldap.minion_stripdomains"`
}

// NewLDAP lays the given options over Salt's defaults, which are not among a master's options.
func NewLDAP(options *value.Map) (LDAP, error) {
	settings := LDAP{
		Server: "localhost", Port: 389, Scope: 2, GroupOU: "Groups", GroupClass: "posixGroup", GroupAttribute: "memberOf",
		AccountAttribute: "memberUid", PersonType: "person",
	}
	err := Override(options, &settings)
	switch {
	case err != nil:
	case settings.TLS && settings.StartTLS:
		err = errors.New("set only one of auth.ldap.tls and auth.ldap.starttls")
	case settings.Searches() && settings.Filter == "":
		err = errors.New("set auth.ldap.filter to search for users, or only an auth.ldap.binddn with {{ username }} to bind as them")
	case settings.FreeIPA && (settings.GroupBaseDN == "" || settings.GroupFilter == ""):
		err = errors.New("auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter")
	default:
		err = within("auth.ldap.scope", settings.Scope, 0, 2)
	}
	return settings, err
}

// HasAccount reports whether the master has an account of its own in the directory.
func (l LDAP) HasAccount() bool { return l.BindDN != "" && l.BindPassword != "" }

// Searches reports whether a user's entry is found by Filter, and not named by BindDN.
func (l LDAP) Searches() bool { return l.HasAccount() || l.BindDN == "" }
