package user_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const ownUsers = `
users = {}

def info(name):
    return dict(users.get(name, {}))

def add(name, uid=None, gid=None, **kwargs):
    note("user.add", name, uid, repr(gid))
    users[name] = {"name": name, "uid": uid, "gid": gid, "groups": [], "home": "/", "shell": "/bin/sh"}
    return True

def chshell(name, shell):
    note("user.chshell", name, shell)
    users[name]["shell"] = shell
    return True

def chfullname(name, fullname):
    return False

def delete(name, remove=False, force=False):
    note("user.delete", name, remove)
    return bool(users.pop(name))
`

const ownGroups = `
groups = {}

def info(name):
    return dict(groups.get(name, {}))

def add(name, gid=None, **kwargs):
    note("group.add", name, gid)
    groups[name] = {"name": name, "gid": gid, "members": []}
    return True

def adduser(name, username):
    note("group.adduser", name, username)
    return True

def delete(name):
    note("group.delete", name)
    return True
`

const ownShadow = `
def info(name):
    return {"passwd": "!"}

def set_password(name, password):
    note("shadow.set_password", name, password)
    return True
`

const ownKeys = `
def set_auth_key(user, key, enc="ssh-rsa", comment="", options=None, **kwargs):
    note("ssh.set_auth_key", user, key, comment)
    return "new"

def rm_auth_key(user, key, **kwargs):
    note("ssh.rm_auth_key", user, key)
    return "Key removed"
`

var _ = Describe("a site's own user, group, shadow and ssh modules", func() {
	It("do the work of the account states", func() {
		m := salttest.NewSandbox(salttest.Go())
		for name, source := range map[string]string{"user": ownUsers, "group": ownGroups, "shadow": ownShadow, "ssh": ownKeys} {
			m.AddModule(name, source)
		}
		got := m.Apply(`
crew: {group.present: [gid: 47001]}
ada: {user.present: [uid: 47010, gid: 47001, password: hash]}
shell: {user.present: [name: ada, gid: crew, shell: /bin/bash]}
refused: {user.present: [name: ada, fullname: Ada]}
join: {group.present: [name: crew, addusers: [ada]]}
key: {ssh_auth.present: [name: QQ==, user: ada, comment: mine]}
no-key: {ssh_auth.absent: [name: QQ==, user: ada]}
no-user: {user.absent: [name: ada, purge: True]}
no-group: {group.absent: [name: crew]}
`)
		Expect(got["shell"]).To(salttest.EndAs(true, "Updated user ada", `{"shell": "/bin/bash"}`))
		Expect(got["refused"]).To(salttest.FailWith("fullname could not be changed: user.chfullname returned False"))
		delete(got, "refused")
		Expect(got).To(HaveEach(HaveField("Result", true)))
		Expect(m.Read("notes")).To(Equal(`group.add crew 47001
user.add ada 47010 47001
shadow.set_password ada hash
user.chshell ada /bin/bash
group.adduser crew ada
ssh.set_auth_key ada QQ== mine
ssh.rm_auth_key ada QQ==
user.delete ada True
group.delete crew
`))
		m.Shell("! getent passwd ada && ! getent group crew")
	})
})
