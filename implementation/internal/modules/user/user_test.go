package user_test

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

var _ = salttest.OnBoth("users and groups", func(install func() salttest.Install) {
	It("creates, changes and deletes them", func() {
		m := salttest.NewSandbox(install(), "useradd")
		got := m.Apply(twoGroupsAndAUser + `
same: {user.present: [name: ada, uid: 47010, gid: 47001, groups: [extra, crew], password: '$6$a$b']}
renumber: {user.present: [name: ada, uid: 47011]}
lost: {user.present: [name: ada, groups: [nosuchgroup]]}
change: {user.present: [name: ada, shell: /bin/bash, groups: [], roomnumber: 7, password: '$6$c$d', warndays: 3]}
join: {group.present: [name: extra, addusers: [ada]]}
joined: {group.present: [name: extra, members: [ada]]}
taken: {group.present: [gid: 47001]}
`)
		Expect(got["crew"]).To(salttest.EndAs(true, "New group crew created", `{"name": "crew", "passwd": "x", "gid": 47001, "members": []}`))
		Expect(got["ada"]).To(salttest.EndAs(true, "New user ada created", `{"gid": 47001, "groups": ["crew", "extra"], "home": "/home/ada", "name": "ada",
			"passwd": "x", "shell": "/bin/sh", "uid": 47010, "fullname": "Ada L", "roomnumber": "", "workphone": "", "homephone": "", "other": "",
			"password": "XXX-REDACTED-XXX", "maxdays": 30}`))
		Expect(got["same"]).To(salttest.EndAs(true, "User ada is present and up to date", `{}`))
		Expect(got["renumber"]).To(salttest.FailWith("Changing uid (47010 -> 47011) not permitted, set allow_uid_change to True"))
		Expect(got["lost"]).To(salttest.FailWith("The following group(s) are not present: nosuchgroup"))
		Expect(got["change"]).To(salttest.EndAs(true, "Updated user ada",
			`{"groups": ["crew"], "shell": "/bin/bash", "roomnumber": "7", "passwd": "XXX-REDACTED-XXX", "warn": 3}`))
		Expect(got["join"]).To(salttest.EndAs(true, "The following group attributes are set to be changed:\naddusers: ['ada']\n",
			`{"Final": "All changes applied successfully"}`))
		Expect(got["joined"]).To(salttest.EndAs(true, "Group extra is present and up to date", `{}`))
		Expect(got["taken"]).To(salttest.FailWith("Group taken is not present but gid 47001 is already taken by group crew"))
		Expect(m.Shell("getent passwd ada; getent shadow ada | cut -d: -f2,5,6")).
			To(MatchRegexp(`^ada:x:47010:47001:Ada L,7,*:/home/ada:/bin/bash\n\$6\$c\$d:30:3\n$`))

		got = m.Apply("ada: {user.present: [shell: /bin/sh, password: other]}\nnew: user.present\nextra: group.absent", "test=True")
		Expect(got["ada"]).To(salttest.EndAs(nil, "The following user attributes are set to be changed:\nshell: /bin/sh\npasswd: XXX-REDACTED-XXX\n", `{}`))
		Expect(got["new"]).To(salttest.EndAs(nil, "User new set to be added", `{}`))
		Expect(got["extra"]).To(salttest.EndAs(nil, "Group extra is set for removal", `{}`))

		got = m.Apply("ada: {user.absent: [purge: True]}\nextra: group.absent\nnever: group.absent")
		Expect(got["ada"]).To(salttest.EndAs(true, "Removed user ada", `{"ada": "removed"}`))
		Expect(got["extra"]).To(salttest.EndAs(true, "Removed group extra", `{"extra": ""}`))
		Expect(got["never"]).To(salttest.EndAs(true, "Group not present", `{}`))
		m.Shell("! getent passwd ada && test ! -e /home/ada")
	})

	It("gives files and SSH keys to a user made in the same run", func() {
		m := salttest.NewSandbox(install(), "useradd")
		m.Write("salt/keys", "ssh-ed25519 Q0NDQw== third\n")
		got := m.Apply(twoGroupsAndAUser + `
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
		Expect(got["new"]).To(salttest.EndAs(true, "File /home/ada/f updated", `{"diff": "New file", "user": "ada", "group": "extra", "mode": "4750"}`))
		Expect(got["first"]).To(salttest.EndAs(true, "The authorized host key QUFBQQ== for user ada was added", `{"QUFBQQ==": "New"}`))
		Expect(got["same"]).To(salttest.EndAs(true, "The authorized host key QkJCQg== is already present for user ada", `{}`))
		Expect(got["renamed"]).To(salttest.EndAs(true, "The authorized host key QkJCQg== for user ada was updated", `{"QkJCQg==": "Updated"}`))
		Expect(got["third"]).To(salttest.EndAs(true, "The authorized host key third for user ada was added", `{"third": "New"}`))
		Expect(got["drop"]).To(salttest.EndAs(true, "Key removed", `{"QUFBQQ==": "Removed"}`))
		Expect(got["invalid"]).To(salttest.FailWith("Invalid public ssh key"))
		Expect(m.Shell("cd /home/ada; stat -c '%n %U %G %a' f d l .ssh .ssh/authorized_keys; cat f who .ssh/authorized_keys")).To(Equal(
			"f ada extra 4750\nd ada root 755\nl ada crew 777\n.ssh ada crew 700\n.ssh/authorized_keys ada crew 600\n" +
				"two\nada\nssh-rsa QkJCQg== renamed\nssh-ed25519 Q0NDQw== third\n"))
	})
})

var _ = Describe("accounts", func() {
	It("hashes a password once, and keeps it locked without setting it again", func() {
		m := salttest.NewSandbox(salttest.Go(), "useradd", "openssl")
		const locked = "{user.present: [name: ada, password: secret, hash_password: True, password_lock: True]}\n"
		Expect(m.Apply("first: " + locked + "second: " + locked)["second"]).To(salttest.EndAs(true, "User ada is present and up to date", `{}`))
		Expect(m.Shell("getent shadow ada")).To(HavePrefix("ada:!$6$"))
	})

	It("keeps exactly the managed keys, and lines that are not keys", func() {
		m := salttest.NewSandbox(salttest.Go(), "useradd")
		m.Shell(`useradd -m ada; mkdir ~ada/.ssh; printf '# mine\nssh-rsa QUFBQQ== old' >~ada/.ssh/authorized_keys`)
		got := m.Apply("keys: {ssh_auth.manage: [user: ada, ssh_keys: [ssh-rsa QkJCQg== new]]}")
		Expect(got["keys"]).To(salttest.EndAs(true, "", `{"QkJCQg==": "New", "QUFBQQ==": "Key removed"}`))
		Expect(m.Shell("cat ~ada/.ssh/authorized_keys")).To(Equal("# mine\nssh-rsa QkJCQg== new\n"))
	})

	It("refuses a key file that is linked out of the user's home", func() {
		m := salttest.NewSandbox(salttest.Go(), "useradd")
		m.Write("elsewhere/authorized_keys", "untouched\n")
		m.Shell("useradd -m ada; ln -s @/elsewhere ~ada/.ssh")
		Expect(m.Apply("QUFBQQ==: {ssh_auth.present: [user: ada]}")["QUFBQQ=="]).To(salttest.FailWith("outside the home of ada"))
		Expect(m.Read("elsewhere/authorized_keys")).To(Equal("untouched\n"))
	})
})

var _ = salttest.OnBoth("the functions under the account states", func(install func() salttest.Install) {
	It("change accounts and keys", func() {
		m := salttest.NewSandbox(install(), "useradd")
		Expect(m.Answers(`
salt.group.add('crew', 47001), salt.group.add('extra'), salt.group.chgid('extra', 47002),
salt.user.add('ada', uid=47010, gid=47001), salt.user.chshell('ada', shell='/bin/bash'), salt.user.chuid('ada', 47011),
salt.user.chfullname('ada', 'Ada'), salt.user.chhome('ada', '/home/moved', True), salt.group.adduser('extra', 'ada'),
salt.shadow.set_password('ada', '$6$a$b'), salt.shadow.set_maxdays('ada', 9), salt.shadow.lock_password('ada'),
`)).To(MatchJSON(`[true, true, true, true, true, true, true, true, true, true, true, true]`))
		Expect(m.Shell("getent passwd ada; getent group extra; getent shadow ada | cut -d: -f2,5; ls -d /home/moved")).
			To(MatchRegexp(`^ada:x:47011:47001:Ada,*:/home/moved:/bin/bash\nextra:x:47002:ada\n!\$6\$a\$b:9\n/home/moved\n$`))
		Expect(m.Answers(`
salt.user.list_groups('ada'), salt.user.primary_group('ada'), salt.user.info('nobody-at-all'), salt.shadow.info('ada').max,
salt.ssh.set_auth_key('ada', 'QQ==', comment='c'), salt.ssh.check_key('ada', 'QQ==', 'rsa', 'd', []),
salt.ssh.auth_keys('ada', fingerprint_hash_type='md5'), salt.ssh.rm_auth_key('ada', 'QQ=='), salt.user.delete('ada'), salt.group.delete('crew'),
`)).To(MatchJSON(`[["crew", "extra"], "crew", {}, 9, "new", "update",
			{"QQ==": {"enc": "ssh-rsa", "comment": "c", "options": [], "fingerprint": "7f:c5:62:70:e7:a7:0f:a8:1a:59:35:b7:2e:ac:be:29"}},
			"Key removed", true, true]`))
	})

})
