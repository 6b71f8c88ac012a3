package states_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// answers calls functions one after another, written as in a template, and returns their answers as a JSON list.
func (m *machine) answers(calls string) string {
	GinkgoHelper()
	return m.apply("all: {test.show_notification: [text: {{ [" + calls + "] | json | json }}]}")["all"].Comment
}

var _ = onBoth("the functions under the system states", func(install func() salttest.Install) {
	It("change accounts and keys", func() {
		m := newSandbox(install(), "useradd")
		Expect(m.answers(`
salt.group.add('crew', 47001), salt.group.add('extra'), salt.group.chgid('extra', 47002),
salt.user.add('ada', uid=47010, gid=47001), salt.user.chshell('ada', shell='/bin/bash'), salt.user.chuid('ada', 47011),
salt.user.chfullname('ada', 'Ada'), salt.user.chhome('ada', '/home/moved', True), salt.group.adduser('extra', 'ada'),
salt.shadow.set_password('ada', '$6$a$b'), salt.shadow.set_maxdays('ada', 9), salt.shadow.lock_password('ada'),
`)).To(MatchJSON(`[true, true, true, true, true, true, true, true, true, true, true, true]`))
		Expect(m.shell("getent passwd ada; getent group extra; getent shadow ada | cut -d: -f2,5; ls -d /home/moved")).
			To(MatchRegexp(`^ada:x:47011:47001:Ada,*:/home/moved:/bin/bash\nextra:x:47002:ada\n!\$6\$a\$b:9\n/home/moved\n$`))
		Expect(m.answers(`
salt.user.list_groups('ada'), salt.user.primary_group('ada'), salt.user.info('nobody-at-all'), salt.shadow.info('ada').max,
salt.ssh.set_auth_key('ada', 'QQ==', comment='c'), salt.ssh.check_key('ada', 'QQ==', 'rsa', 'd', []),
salt.ssh.auth_keys('ada', fingerprint_hash_type='md5'), salt.ssh.rm_auth_key('ada', 'QQ=='), salt.user.delete('ada'), salt.group.delete('crew'),
`)).To(MatchJSON(`[["crew", "extra"], "crew", {}, 9, "new", "update",
			{"QQ==": {"enc": "ssh-rsa", "comment": "c", "options": [], "fingerprint": "7f:c5:62:70:e7:a7:0f:a8:1a:59:35:b7:2e:ac:be:29"}},
			"Key removed", true, true]`))
	})

	It("pack and unpack", func() {
		m := newSandbox(install(), "tar", "zip", "gzip")
		m.write("d/f", "text")
		Expect(m.answers(`
salt.archive.tar('czf', '@/d.tgz', 'd', cwd='@/'), salt.archive.list('@/d.tgz'), salt.archive.cmd_zip('@/d.zip', 'd', cwd='@/') | length,
salt.archive.unzip('@/d.zip', '@/out'), salt.archive.gzip('@/d/f'), salt.file.file_exists('@/d/f'), salt.archive.gunzip('@/d/f.gz'),
`)).To(MatchJSON(`[[], ["d/", "d/f"], 2, ["d/", "d/f"], [], false, []]`))
		Expect(m.read("out/d/f") + m.read("d/f")).To(Equal("texttext"))
	})
})
