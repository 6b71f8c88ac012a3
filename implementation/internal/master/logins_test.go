package master_test

import (
	"fmt"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("An LDAP login", Ordered, ContinueOnFailure, func() {
	const grants = `external_auth:
  ldap:
    admins%: [test.admin]
    ops%: [test.ops, {'ldap(ou=Web,dc=example,dc=org)': [test.web]}]
    'o(dd)*, one': [test.odd]
`
	var slapd *salttest.Slapd
	BeforeAll(func() { slapd = salttest.StartSlapd() })
	// startWith replaces some of the usual options.
	startWith := func(options string) *rig {
		all := pyval.Merge(fixture.YAMLMap(grants+slapd.Options()), fixture.YAMLMap(options), "overwrite", false)
		return start(yamldoc.Dump(all, yamldoc.DumpOptions{}))
	}
	logIn := func(r *rig, user, password string) any {
		return r.send(wire.ClearRequest(value.NewMap("cmd", "mk_token", "eauth", "ldap", "username", user, "password", password)))
	}
	mayRun := func(r *rig, token any, target, function string) bool {
		return at(r.clear(fmt.Sprintf("{cmd: publish, tgt: '%s', fun: %s, kwargs: {token: '%s'}}", target, function, at(token, "token"))), "load", "jid") != nil
	}

	DescribeTable("takes the right password only, and a name as text", func(options string) {
		r := startWith(options)
		Expect(r.cfg.Unimplemented()).To(BeEmpty())
		Expect(at(logIn(r, "ann", "ann-secret"), "groups")).To(ConsistOf("admins"))
		Expect(at(logIn(r, "o(dd)*, one", "o(dd)*, one-secret"), "name")).To(Equal("o(dd)*, one"))
		var attempts sync.WaitGroup
		for _, wrong := range [][2]string{
			{"ann", "bob-secret"}, {"ann", ""}, {"nobody", "ann-secret"}, {"an*", "ann-secret"}, {"ann)(uid=ann", "ann-secret"},
			{`\61nn`, "ann-secret"}, {"{{ 'ann' }}", "ann-secret"}, {"ann\x00", "ann-secret"}, {"ann,ou=People", "ann-secret"},
		} {
			attempts.Go(func() {
				defer GinkgoRecover()
				Expect(logIn(r, wrong[0], wrong[1])).To(BeEmpty(), "%q", wrong)
			})
		}
		attempts.Wait()
	},
		Entry("when the master searches with its own account", "auth.ldap.filter: '(&(objectClass=person)(uid={{ username }}))'"),
		Entry("when it searches anonymously", "{auth.ldap.binddn: null, auth.ldap.anonymous: True, auth.ldap.auth_by_group_membership_only: True}"),
		Entry("when it binds as the user", "{auth.ldap.binddn: 'uid={{ username }},ou=People,dc=example,dc=org', auth.ldap.bindpw: null}"),
	)

	It("is refused if the filter matches several people", func() {
		Expect(logIn(startWith("auth.ldap.filter: '(|(uid={{ username }})(uid=bob))'"), "ann", "ann-secret")).To(BeEmpty())
	})

	DescribeTable("has the grants of its groups, and no others", func(options string) {
		r := startWith(options + "\nauth.ldap.minion_stripdomains: [.example.org]")
		for _, id := range []string{"web1", "web2", "db"} {
			r.minion(id)
		}
		bob := logIn(r, "bob", "bob-secret")
		Expect(mayRun(r, bob, "*", "test.ops")).To(BeTrue())
		Expect(mayRun(r, bob, "*", "test.admin")).To(BeFalse())
		Expect(mayRun(r, bob, "web*", "test.web")).To(BeTrue())
		Expect(mayRun(r, bob, "db", "test.web")).To(BeFalse())
		Expect(mayRun(r, logIn(r, "ann", "ann-secret"), "*", "test.ops")).To(BeFalse())
	},
		Entry("as Active Directory lists them", "auth.ldap.activedirectory: True\nauth.ldap.accountattributename: uid\nauth.ldap.groupclass: groupOfNames"),
		Entry("as FreeIPA does", "auth.ldap.freeipa: True\nauth.ldap.group_basedn: ou=Groups,dc=example,dc=org\nauth.ldap.accountattributename: member\n"+
			"auth.ldap.group_filter: (member=uid={{ username }},ou=People,dc=example,dc=org)"),
	)

	It("goes over TLS only to a server that libldap's settings trust", func() {
		for _, options := range []string{
			"auth.ldap.starttls: True", fmt.Sprintf("auth.ldap.tls: True\nauth.ldap.port: %d", slapd.TLSPort),
			fmt.Sprintf("auth.ldap.uri: ldap://127.0.0.1:%d ldaps://127.0.0.1:%d", salttest.FreePorts(1)[0], slapd.TLSPort),
		} {
			r := startWith(options)
			GinkgoT().Setenv("LDAPTLS_CACERT", salttest.Certificate("127.0.0.1"))
			Expect(logIn(r, "ann", "ann-secret")).To(BeEmpty(), options)
			Expect(at(logIn(startWith(options+"\nauth.ldap.no_verify: True"), "ann", "ann-secret"), "name")).To(Equal("ann"), options)
			GinkgoT().Setenv("LDAPTLS_CACERT", slapd.Certificate)
			Expect(at(logIn(r, "ann", "ann-secret"), "name")).To(Equal("ann"), options)
		}
	})

	It("fails while the directory is down, though its token lives on", func() {
		r := startWith("")
		r.minion("web1")
		ann := logIn(r, "ann", "ann-secret")
		slapd.Stop()
		Expect(logIn(r, "ann", "ann-secret")).To(BeEmpty())
		Expect(mayRun(r, ann, "*", "test.admin")).To(BeTrue())
	})
})

var _ = It("A PAM login goes by the system's own accounts, groups and service", func() {
	machine := salttest.NewSandbox(salttest.Go(), "useradd", "chpasswd", "/usr/bin/python3")
	machine.Shell(`groupadd saltops
		for user in saltann saltbob saltexpired saltlocked saltblank; do useradd -M $user; echo "$user:pä ss" | chpasswd; done
		usermod -aG saltops saltann; usermod -e 1 saltexpired; usermod -L saltlocked; passwd -d saltblank
		printf 'auth required pam_unix.so nullok nodelay\naccount required pam_unix.so\n' > /etc/pam.d/salt`)
	// The master stays outside. Only what it starts for a login enters the sandbox.
	machine.Write("python", "#!/bin/sh\nexec "+strings.Join(machine.Command("/usr/bin/python3").Args, " ")+` "$@"`)
	r := start("auth.pam.service: salt\nauth.pam.python: " + machine.Path("python") + "\nexternal_auth: {pam: {saltops%: [test.ping], saltbob: [test.echo]}}")
	r.minion("web")
	mayPing := func(user, password string) any {
		load := value.NewMap("cmd", "publish", "tgt", "*", "fun", "test.ping", "kwargs", value.NewMap("eauth", "pam", "username", user, "password", password))
		return at(r.send(wire.ClearRequest(load)), "error", "name")
	}
	Expect(mayPing("saltann", "pä ss")).To(BeNil())
	Expect(mayPing("saltbob", "pä ss")).To(Equal("AuthorizationError"))
	for _, wrong := range [][2]string{
		{"saltann", "wrong"}, {"saltann", ""}, {"saltann", "pä ss\x00more"}, {"saltann\x00x", "pä ss"}, {"saltexpired", "pä ss"},
		{"saltlocked", "pä ss"}, {"saltblank", "any"}, {"saltnobody", "pä ss"},
	} {
		Expect(mayPing(wrong[0], wrong[1])).To(Equal("AuthenticationError"), "%q", wrong)
	}
})
