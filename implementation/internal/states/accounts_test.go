package states_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const twoGroupsAndAUser = `
crew: {group.present: [gid: 47001]}
extra: {group.present: [gid: 47002]}
ada: {user.present: [uid: 47010, gid: crew, groups: [extra], optional_groups: [nosuchgroup], shell: /bin/sh, fullname: Ada L, password: '$6$a$b', maxdays: 30]}
`

var _ = onBoth("users and groups", func(install func() salttest.Install) {
	It("creates, changes and deletes them", func() {
		m := newSandbox(install(), "useradd")
		got := m.apply(twoGroupsAndAUser + `
same: {user.present: [name: ada, uid: 47010, gid: 47001, groups: [extra, crew], password: '$6$a$b']}
renumber: {user.present: [name: ada, uid: 47011]}
lost: {user.present: [name: ada, groups: [nosuchgroup]]}
change: {user.present: [name: ada, shell: /bin/bash, groups: [], roomnumber: 7, password: '$6$c$d', warndays: 3]}
join: {group.present: [name: extra, addusers: [ada]]}
joined: {group.present: [name: extra, members: [ada]]}
taken: {group.present: [gid: 47001]}
`)
		Expect(got["crew"]).To(endAs(true, "New group crew created", `{"name": "crew", "passwd": "x", "gid": 47001, "members": []}`))
		Expect(got["ada"]).To(endAs(true, "New user ada created", `{"gid": 47001, "groups": ["crew", "extra"], "home": "/home/ada", "name": "ada",
			"passwd": "x", "shell": "/bin/sh", "uid": 47010, "fullname": "Ada L", "roomnumber": "", "workphone": "", "homephone": "", "other": "",
			"password": "XXX-REDACTED-XXX", "maxdays": 30}`))
		Expect(got["same"]).To(endAs(true, "User ada is present and up to date", `{}`))
		Expect(got["renumber"]).To(failWith("Changing uid (47010 -> 47011) not permitted, set allow_uid_change to True"))
		Expect(got["lost"]).To(failWith("The following group(s) are not present: nosuchgroup"))
		Expect(got["change"]).To(endAs(true, "Updated user ada",
			`{"groups": ["crew"], "shell": "/bin/bash", "roomnumber": "7", "passwd": "XXX-REDACTED-XXX", "warn": 3}`))
		Expect(got["join"]).To(endAs(true, "The following group attributes are set to be changed:\naddusers: ['ada']\n",
			`{"Final": "All changes applied successfully"}`))
		Expect(got["joined"]).To(endAs(true, "Group extra is present and up to date", `{}`))
		Expect(got["taken"]).To(failWith("Group taken is not present but gid 47001 is already taken by group crew"))
		Expect(m.shell("getent passwd ada; getent shadow ada | cut -d: -f2,5,6")).
			To(MatchRegexp(`^ada:x:47010:47001:Ada L,7,*:/home/ada:/bin/bash\n\$6\$c\$d:30:3\n$`))

		got = m.apply("ada: {user.present: [shell: /bin/sh, password: other]}\nnew: user.present\nextra: group.absent", "test=True")
		Expect(got["ada"]).To(endAs(nil, "The following user attributes are set to be changed:\nshell: /bin/sh\npasswd: XXX-REDACTED-XXX\n", `{}`))
		Expect(got["new"]).To(endAs(nil, "User new set to be added", `{}`))
		Expect(got["extra"]).To(endAs(nil, "Group extra is set for removal", `{}`))

		got = m.apply("ada: {user.absent: [purge: True]}\nextra: group.absent\nnever: group.absent")
		Expect(got["ada"]).To(endAs(true, "Removed user ada", `{"ada": "removed"}`))
		Expect(got["extra"]).To(endAs(true, "Removed group extra", `{"extra": ""}`))
		Expect(got["never"]).To(endAs(true, "Group not present", `{}`))
		m.shell("! getent passwd ada && test ! -e /home/ada")
	})

	It("gives files and SSH keys to a user made in the same run", func() {
		m := newSandbox(install(), "useradd")
		m.write("salt/keys", "ssh-ed25519 Q0NDQw== third\n")
		got := m.apply(twoGroupsAndAUser + `
new: {file.managed: [name: /home/ada/f, contents: one, user: ada, group: extra, mode: 4750]}
edit: {file.managed: [name: /home/ada/f, contents: two]}
tree: {file.directory: [name: /home/ada/d/e, user: ada, makedirs: True]}
link: {file.symlink: [name: /home/ada/l, target: f, user: ada]}
whoami: {cmd.run: [name: id -un > /home/ada/who, runas: ada]}
first: {ssh_auth.present: [name: QUFBQQ==, user: ada, enc: ed25519, comment: first, options: ['from="a b"']]}
second: {ssh_auth.present: [name: ssh-rsa QkJCQg== second key, user: ada]}
same: {ssh_auth.present: [name: QkJCQg==, user: ada, comment: second key]}
renamed: {ssh_auth.present: [name: QkJCQg==, user: ada, comment: renamed]}
third: {ssh_auth.present: [source: 'salt://keys', user: ada]}
drop: {ssh_auth.absent: [name: QUFBQQ==, user: ada]}
invalid: {ssh_auth.present: [name: '!!', user: ada]}
`)
		Expect(got["new"]).To(endAs(true, "File /home/ada/f updated", `{"diff": "New file", "user": "ada", "group": "extra", "mode": "4750"}`))
		Expect(got["first"]).To(endAs(true, "The authorized host key QUFBQQ== for user ada was added", `{"QUFBQQ==": "New"}`))
		Expect(got["same"]).To(endAs(true, "The authorized host key QkJCQg== is already present for user ada", `{}`))
		Expect(got["renamed"]).To(endAs(true, "The authorized host key QkJCQg== for user ada was updated", `{"QkJCQg==": "Updated"}`))
		Expect(got["third"]).To(endAs(true, "The authorized host key third for user ada was added", `{"third": "New"}`))
		Expect(got["drop"]).To(endAs(true, "Key removed", `{"QUFBQQ==": "Removed"}`))
		Expect(got["invalid"]).To(failWith("Invalid public ssh key"))
		Expect(m.shell("cd /home/ada; stat -c '%n %U %G %a' f d l .ssh .ssh/authorized_keys; cat f who .ssh/authorized_keys")).To(Equal(
			"f ada extra 4750\nd ada root 755\nl ada crew 777\n.ssh ada crew 700\n.ssh/authorized_keys ada crew 600\n" +
				"two\nada\nssh-rsa QkJCQg== renamed\nssh-ed25519 Q0NDQw== third\n"))
	})
})

var _ = Describe("accounts", func() {
	It("hashes a password once, and keeps it locked without setting it again", func() {
		m := newSandbox(salttest.Go(), "useradd", "openssl")
		const locked = "{user.present: [name: ada, password: secret, hash_password: True, password_lock: True]}\n"
		Expect(m.apply("first: " + locked + "second: " + locked)["second"]).To(endAs(true, "User ada is present and up to date", `{}`))
		Expect(m.shell("getent shadow ada")).To(HavePrefix("ada:!$6$"))
	})

	It("keeps exactly the managed keys, and lines that are not keys", func() {
		m := newSandbox(salttest.Go(), "useradd")
		m.shell(`useradd -m ada; mkdir ~ada/.ssh; printf '# mine\nssh-rsa QUFBQQ== old' >~ada/.ssh/authorized_keys`)
		got := m.apply("keys: {ssh_auth.manage: [user: ada, ssh_keys: [ssh-rsa QkJCQg== new]]}")
		Expect(got["keys"]).To(endAs(true, "", `{"QkJCQg==": "New", "QUFBQQ==": "Key removed"}`))
		Expect(m.shell("cat ~ada/.ssh/authorized_keys")).To(Equal("# mine\nssh-rsa QkJCQg== new\n"))
	})

	It("refuses a key file that is linked out of the user's home", func() {
		m := newSandbox(salttest.Go(), "useradd")
		m.write("elsewhere/authorized_keys", "untouched\n")
		m.shell("useradd -m ada; ln -s @/elsewhere ~ada/.ssh")
		Expect(m.apply("QUFBQQ==: {ssh_auth.present: [user: ada]}")["QUFBQQ=="]).To(failWith("outside the home of ada"))
		Expect(m.read("elsewhere/authorized_keys")).To(Equal("untouched\n"))
	})
})
