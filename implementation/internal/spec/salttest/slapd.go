package salttest

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

// Like Active Directory, this server takes a name with an empty password for an anonymous bind.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
objectclass ( 1.3.6.1.4.1.32473.1 NAME 'computer' SUP top STRUCTURAL MUST cn )
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile %[2]s
TLSCertificateKeyFile %[2]s
database mdb
dbnosync
suffix dc=example,dc=org
directory %[1]s
access to attrs=userPassword by * auth
access to * by * read
`

// Slapd is Debian's OpenLDAP server. Below dc=example,dc=org it has the master's account cn=salt, the users ann, bob
// and "o(dd)*, one" in ou=People, groups in ou=Groups and two computers in ou=Web. A password is the name and "-secret".
// Ann is in the posixGroup admins, and Bob in the groupOfNames ops.
type Slapd struct {
	*server
	// TLSPort serves ldaps with Certificate.
	TLSPort     int
	Certificate string
}

// StartSlapd starts the server.
func StartSlapd() *Slapd {
	GinkgoHelper()
	program := installed("/usr/sbin/slapd")
	s := &Slapd{server: newServer(syscall.SIGKILL), TLSPort: FreePorts(1)[0], Certificate: Certificate("127.0.0.1")}
	entries := "dn: dc=example,dc=org\nobjectClass: domain\ndc: example\n\n"
	add := func(name string, lines ...string) {
		entries += "dn: " + name + ",dc=example,dc=org\n" + strings.Join(lines, "\n") + "\n\n"
	}
	for _, unit := range []string{"People", "Groups", "Web"} {
		add("ou="+unit, "objectClass: organizationalUnit", "ou: "+unit)
	}
	add("cn=salt", "objectClass: person", "cn: salt", "sn: salt", "userPassword: salt-secret")
	for _, user := range []string{"ann", "bob", "o(dd)*, one"} {
		add("uid="+strings.ReplaceAll(user, ",", `\,`)+",ou=People",
			"objectClass: inetOrgPerson", "uid: "+user, "cn: "+user, "sn: person", "userPassword: "+user+"-secret")
	}
	add("cn=admins,ou=Groups", "objectClass: posixGroup", "cn: admins", "gidNumber: 5000", "memberUid: ann")
	add("cn=ops,ou=Groups", "objectClass: groupOfNames", "cn: ops", "member: uid=bob,ou=People,dc=example,dc=org")
	for _, computer := range []string{"WEB1.example.org", "web2", "web3 or *"} {
		add("cn="+computer+",ou=Web", "objectClass: computer", "cn: "+computer)
	}
	fixture.Tree(s.Dir, "slapd.conf", fmt.Sprintf(slapdConfig, s.Dir, s.Certificate), "entries.ldif", entries)
	output, err := exec.Command(installed("/usr/sbin/slapadd"), "-q", "-f", s.Dir+"/slapd.conf", "-l", s.Dir+"/entries.ldif").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	addresses := fmt.Sprintf("ldap://127.0.0.1:%d ldaps://127.0.0.1:%d", s.Port, s.TLSPort)
	s.start(exec.Command(program, "-d", "none", "-f", s.Dir+"/slapd.conf", "-h", addresses), func() error {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.TLSPort))
		if err == nil {
			conn.Close()
		}
		return err
	})
	return s
}

// Stop kills the server.
func (s *Slapd) Stop() { s.stop(syscall.SIGKILL) }

// Options are the master's options for searching the directory with its own account.
func (s *Slapd) Options() string {
	return fmt.Sprintf(`auth.ldap.server: 127.0.0.1
auth.ldap.port: %d
auth.ldap.basedn: dc=example,dc=org
auth.ldap.binddn: cn=salt,dc=example,dc=org
auth.ldap.bindpw: salt-secret
auth.ldap.filter: uid={{ username }}
`, s.Port)
}
