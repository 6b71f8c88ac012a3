package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/reports/x/result"
)

// stranger is a user that the machine does not know.
const stranger = 54321

func needRoot() {
	if os.Geteuid() != 0 {
		Skip("it takes root")
	}
}

// inNamespaces runs saltsim as the root of user and mount namespaces that the spec has made, after a line of shell.
func (w *workspace) inNamespaces(line string, args ...string) *gexec.Session {
	return w.startCommand("unshare", append([]string{"-Urm", "sh", "-ec", line + `; exec "$0" "$@"`, program()}, args...)...).Wait()
}

// asStranger hands the workspace to an ordinary user, and runs saltsim as that user.
func (w *workspace) asStranger(args ...string) *gexec.Session {
	user := strconv.Itoa(stranger)
	Expect(exec.Command("cp", program(), filepath.Join(w.dir, "saltsim")).Run()).To(Succeed())
	Expect(exec.Command("chown", "-R", user+":"+user, w.dir, w.temp).Run()).To(Succeed())
	command := []string{"--reuid", user, "--regid", user, "--clear-groups", "env", "PATH=/usr/bin:/bin", "./saltsim"}
	return w.startCommand("setpriv", append(command, args...)...).Wait()
}

// script is a scenario in which a minion's host runs a script, which must end well.
func script(text string) string {
	return fmt.Sprintf(`
format: 1
name: script
nodes: {master: {}, minion: {}}
steps: [{name: script, node: minion, shell: %q}]
checks: [{result: {step: script, status: 0}}]
`, "set -ex; "+text)
}

// victims makes things of this machine's in a folder, and gives a scenario that passes only if it reaches none.
func (w *workspace) victims(folder string, asUser int) string {
	listen := func(network, address string) net.Addr {
		listener, err := net.Listen(network, address)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)
		return listener.Addr()
	}
	abstract, secret := "saltsim-spec-"+rand.Text(), rand.Text()
	listen("unix", "@"+abstract)
	listen("unix", filepath.Join(folder, "socket"))
	Expect(syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o666)).To(Succeed())
	reader, err := os.OpenFile(filepath.Join(folder, "pipe"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(reader.Close)
	process := exec.Command("sleep", "86400")
	if asUser != os.Geteuid() {
		process.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(asUser), Gid: uint32(asUser)}}
	}
	sleeper, err := gexec.Start(process, nil, nil)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { sleeper.Kill().Wait() })
	w.env = append(w.env, "SECRET="+secret)
	reach, err := os.ReadFile("testdata/confinement/reach.py")
	Expect(err).NotTo(HaveOccurred())
	w.write("reach.py", string(reach))
	return w.write("reach.yaml", fmt.Sprintf(`
format: 1
name: reach
nodes: {master: {}, minion: {files: {reach.py: {fixture: reach.py}}}}
steps: [{name: reach, node: minion, shell: 'test -e %[1]s/socket && python3 reach.py %[1]s %d %d %s %s'}]
checks: [{result: {step: reach, equals: {tried: 16, open: []}}}]
`, folder, process.Process.Pid, listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port, abstract, secret))
}

var _ = Describe("A confined site", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	// precious writes a file into a new folder below each of these, and gives their paths.
	precious := func(folders ...string) (paths []string) {
		for _, folder := range folders {
			own, err := os.MkdirTemp(folder, "saltsim-spec-")
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(os.RemoveAll, own)
			paths = append(paths, filepath.Join(own, "file"))
			Expect(os.WriteFile(paths[len(paths)-1], []byte("precious"), 0o644)).To(Succeed())
		}
		return paths
	}
	// spoil reads each file, changes it, and removes its folder.
	spoil := func(paths []string) string {
		return `for f in ` + strings.Join(paths, " ") + `; do
			test "$(cat $f)" = precious; echo spoilt > $f; chmod 0 $f; rm -rf ${f%/*}; mkdir ${f%/*}; test ! -e $f; touch $f.new
		done`
	}
	expectIntact := func(paths []string) {
		GinkgoHelper()
		for _, path := range paths {
			Expect(os.ReadFile(path)).To(BeEquivalentTo("precious"))
			Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
		}
	}

	It("reaches no process, socket, address, setting or variable of the machine", func() {
		w.run(0, "run", "--runtime", "process", w.victims(w.dir, os.Geteuid()))
	})

	It("reaches none in Docker, even in a folder that it borrows", Label("docker"), func() {
		needDocker()
		target := w.salt("salt", "")
		w.run(0, "run", "--runtime", "docker", "--target", target, w.victims(filepath.Join(w.dir, target), os.Geteuid()))
	})

	It("reads the machine's files, and changes only its own copy of them", func() {
		paths := precious(w.dir, w.temp, "/tmp", "/var/tmp", "/dev/shm")
		w.run(0, "run", "--runtime", "process", w.write("s.yaml", script(spoil(paths))))
		expectIntact(paths)
	})

	It("does the same for an ordinary user, who is known by name in it", func() {
		needRoot()
		paths := precious(w.dir, "/var/tmp")
		Expect(exec.Command("chown", "-R", fmt.Sprint(stranger, ":", stranger), filepath.Dir(paths[1])).Run()).To(Succeed())
		w.write("s.yaml", script(spoil(paths)+fmt.Sprintf("; id -un; test $(id -u) = %d; test ! -r /etc/shadow", stranger)))
		Expect(w.asStranger("run", "--runtime", "process", "-j", "2", "s.yaml", w.victims(w.dir, stranger))).To(gexec.Exit(0))
		expectIntact(paths)
		Expect(os.ReadDir(w.temp)).To(BeEmpty())
	})

	It("has other mounts in its copy, and the files beside them", func() {
		w.write("odd, name:/beside", "precious")
		w.write("odd, name:/mount/.keep", "")
		w.write("s.yaml", script(`cd '`+w.dir+`/odd, name:'; grep precious beside mount/file; rm beside mount/file`))
		Expect(w.inNamespaces(`mount -t tmpfs none odd*/mount; (cd odd*/mount; echo precious > file)
			"$0" run --runtime process s.yaml; grep precious odd*/beside odd*/mount/file`, "--version")).To(gexec.Exit(0))
	})

	It("keeps its copy in memory if the temporary folder cannot hold an overlay's changes", func() {
		paths := precious(w.dir)
		w.write("s.yaml", script(spoil(paths)))
		Expect(w.inNamespaces(`mount -t ramfs none "$TMPDIR"`, "run", "--runtime", "process", "s.yaml")).To(gexec.Exit(0))
		expectIntact(paths)
	})

	DescribeTable("lets root apply states for real", func(runtime string) {
		if needRoot(); runtime == "docker" {
			needDocker()
		}
		name := "saltsim-spec-" + strings.ToLower(rand.Text()[:8])
		w.write("salt/app.sls", strings.ReplaceAll(`
account: {cmd.run: [{name: useradd NAME}]}
/etc/NAME/app.conf: {file.managed: [{contents: hello}, {user: NAME}, {makedirs: true}]}
/var/lib/NAME: {file.directory: [{user: NAME}]}
/usr/local/bin/NAME: {file.managed: [{contents: hello}]}
`, "NAME", name))
		w.write("s.yaml", script(`salt-call state.apply app; test $(stat -c %U /etc/`+name+`/app.conf) = `+name))
		w.run(0, "run", "--runtime", runtime, "--states", "salt", "s.yaml")
		Expect(filepath.Join("/etc", name)).NotTo(BeAnExistingFile())
		Expect(os.ReadFile("/etc/passwd")).NotTo(ContainSubstring(name))
	},
		Entry("as processes", "process"), Entry("in Docker", Label("docker"), "docker"),
	)

	DescribeTable("lets its user in while it is kept", func(runtime string) {
		if runtime == "docker" {
			needDocker()
		}
		session := w.start("repro", w.write("s.yaml", script("echo made > /etc/saltsim-spec")), "--keep", "--runtime", runtime)
		Eventually(session).Should(gbytes.Say(`salt-call .*test.ping\n`))
		_, rest, _ := strings.Cut(string(session.Out.Contents()), "From another terminal:\n")
		commands := strings.Split(rest, "\n")
		Expect(w.startCommand("sh", "-c", commands[0]).Wait()).To(And(gexec.Exit(0), gbytes.Say(`minion:\s+True`)))
		enter := commands[2][:strings.LastIndex(commands[2][:strings.Index(commands[2], "/bin/salt-call")], " ")]
		Expect(w.startCommand("sh", "-c", enter+` sh -c 'cat /etc/saltsim-spec; exit 7'`).Wait()).To(And(gexec.Exit(7), gbytes.Say("made")))
		Eventually(session.Interrupt()).Should(gexec.Exit(1))
	},
		Entry("as processes", "process"), Entry("in Docker", Label("docker"), "docker"),
	)
})

var _ = Describe("A machine without user namespaces", func() {
	// The limit is that of the spec's own namespace.
	const forbid = "echo 0 > /proc/sys/user/max_user_namespaces"
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	It("takes Docker for a folder of executables", Label("docker"), func() {
		needDocker()
		session := w.inNamespaces(forbid, "run", w.write("s.yaml", script("true")), "--target", w.salt("salt", ""))
		Expect(session).To(gexec.Exit(0))
		Expect(session.Err).To(gbytes.Say("runtime: docker, since processes cannot be confined here"))
	})

	Context("or Docker", func() {
		BeforeEach(func() { w.env = append(w.env, "DOCKER_HOST=unix://"+filepath.Join(w.temp, "no-engine.sock")) })

		It("runs scenarios that bring no code of the user's", func() {
			w.write("s.yaml", `{format: 1, name: s, nodes: {master: {config: {worker_threads: 3}}, minion: {}}, steps: [{salt: {tgt: '*', fun: test.ping}}]}`)
			session := w.inNamespaces(forbid, "run", "s.yaml", "peer-publish", "--minions", "2", "-j", "2")
			Expect(session).To(gexec.Exit(0))
			Expect(session.Err).To(gbytes.Say("runtime: process, .*unconfined"))
		})

		DescribeTable("refuses others before anything starts, and names the way out", func(rest, what string, flags ...string) {
			w.write("salt/top.sls", "")
			session := w.inNamespaces(forbid, append([]string{"run", w.write("s.yaml", "format: 1\nname: s\n"+rest)}, flags...)...)
			Expect(session).To(gexec.Exit(2))
			Expect(session.Err).To(gbytes.Say(`s brings ` + what + `, .*cannot make user namespaces.*\n.*--unconfined`))
			Expect(filepath.Join(w.dir, "saltsim-out")).NotTo(BeAnExistingFile())
		},
			Entry(nil, "nodes: {master: {}}", "your site, states or pillar", "--states", "salt"),
			Entry(nil, "nodes: {master: {}}\nfiles: {salt/a.sls: {text: ''}}", "files of its own"),
			Entry(nil, "nodes: {master: {setup: 'true'}}", "files or a setup for master"),
			Entry(nil, "nodes: {master: {}, minion: {config: {startup_states: highstate}}}", "the option startup_states of minion"),
			Entry(nil, "nodes: {master: {}}\nsteps: [{parallel: [{name: x, shell: 'true'}]}]", "the step x"),
			Entry(nil, "nodes: {master: {}, minion: {}}\nsteps: [{name: x, salt: {tgt: '*', fun: cmd.run, arg: ['true']}}]", "the step x"),
		)

		It("runs them with --unconfined, still without the caller's environment", func() {
			w.env = append(w.env, "SECRET=1")
			w.write("s.yaml", script(`test -z "$SECRET"; touch `+w.dir+"/made"))
			Expect(w.inNamespaces(forbid, "run", "s.yaml", "--unconfined")).To(gexec.Exit(0))
			Expect(filepath.Join(w.dir, "made")).To(BeARegularFile())
			Expect(w.result().Scenarios[0].Command).To(ContainSubstring("--unconfined"))
		})

		It("hears from doctor what it can run", func() {
			Expect(w.inNamespaces(forbid, "doctor", "--minions", "10")).To(And(
				gexec.Exit(0), gbytes.Say(`SKIP confinement: cannot make user namespaces.*\n +To mend: .*--unconfined`),
			))
		})
	})
})

var _ = Describe("A site that runs out of space", func() {
	const small = `mount -t tmpfs -o size=48m none "$TMPDIR"`
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	DescribeTable("is inconclusive, and says so", func(line string) {
		Expect(w.inNamespaces(small, "run", "--runtime", "process", w.write("s.yaml", script(line)))).To(gexec.Exit(3))
		Expect(w.result().Scenarios[0].Checks).To(HaveEach(And(HaveField("Verdict", result.Inconclusive), HaveField("Message", ContainSubstring("ran out of space")))))
	},
		Entry("though a check failed for it", "cat /dev/zero > fill"),
		Entry("though the file was in its copy, and is gone again", "cat /dev/zero > /var/tmp/fill || rm /var/tmp/fill"),
	)

	It("is inconclusive if its hosts cannot even start", func() {
		session := w.inNamespaces(small+`; cat /dev/zero > "$TMPDIR/fill" || true`, "run", "--runtime", "process", w.write("s.yaml", script("true")))
		Expect(session).To(gexec.Exit(3))
		Expect(session.Err).To(gbytes.Say("ran out of space: the temporary folder " + w.temp + " is full"))
		Expect(w.result().Verdict).To(Equal(result.Inconclusive))
	})
})
