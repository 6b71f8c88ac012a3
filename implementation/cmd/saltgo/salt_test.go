package main_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("salt", Ordered, ContinueOnFailure, func() {
	var site *salttest.Master

	BeforeAll(func() {
		site = salttest.NewMaster(salttest.Go(), `
timeout: 60
gather_job_timeout: 1
nodegroups: {front: 'G@role:web and not web2'}
sharedsecret: letmein
external_auth: {sharedsecret: {ada: [test.ping]}}`)
		site.Write("pillar/top.sls", "base: {'db*': [db]}")
		site.Write("pillar/db.sls", "tier: data")
		site.Start()
		site.AddMinion(salttest.Go(), "web1", "grains: {role: web}").Start()
		site.AddMinion(salttest.Go(), "web2", "grains: {role: web}").Start()
		site.AddMinion(salttest.Go(), "db1", "grains: {role: db}").Start()
	})

	salt := func(line string) salttest.Result { return site.Run("salt", words(line)...) }

	DescribeTable("targets", func(target string, minions ...string) {
		result := salt(target + " test.ping --static --out=txt")
		Expect(result.Stderr).To(BeEmpty())
		Expect(strings.Fields(strings.ReplaceAll(result.Stdout, ": True", ""))).To(ConsistOf(minions))
	},
		Entry("by glob", "web*", "web1", "web2"),
		Entry("by list", "-L web2,db1", "web2", "db1"),
		Entry("by regular expression", "-E ...?1", "web1", "db1"),
		Entry("by grain, with another delimiter", "--delimiter | -G role|db", "db1"),
		Entry("by pillar", "-I tier:da*", "db1"),
		Entry("by nodegroup", "-N front", "web1"),
		Entry("by compound expression", "-C N@front__or__db*", "web1", "db1"),
	)

	DescribeTable("prints and exits", func(line, stdout, stderr string, status int) {
		result := salt(line)
		Expect(jobID.ReplaceAllString(result.Stdout, "JID")).To(Equal(stdout))
		Expect(result.Stderr).To(ContainSubstring(stderr))
		Expect(result.Status).To(Equal(status))
	},
		Entry("for a success", "web1 test.ping", "web1:\n    True\n", "", 0),
		Entry("for a failure", "web1 test.retcode 3", "web1:\n    True\n", "ERROR: Minions returned with non-zero exit code", 1),
		Entry("when nothing matches", "nobody test.ping",
			"No minions matched the target. No command was sent, no jid was assigned.\n", "ERROR: No return received", 2),
		Entry("with --async", "--async web1 test.ping", "Executed command with job ID: JID\n", "", 0),
		Entry("with --show-jid", "--show-jid web1 test.ping --out=txt", "jid: JID\nweb1: True\n", "", 0),
		Entry("with a shortened flag", "web1 test.ping --stati --output=json --out-ind=-1", `{"web1": true}`+"\n", "", 0),
		Entry("for a compound command", "web1 test.echo,test.ping a,b , --out=raw",
			"{'web1': {'test.echo': 'a,b', 'test.ping': True}}\n", "", 0),
		Entry("for keywords that stay text", "web1 test.echo text=1.50 --no-parse=text --out=raw", "{'web1': '1.50'}\n", "", 0),
		Entry("with --preview-target", "web* --preview-target", "- web1\n- web2\n", "", 0),
		Entry("without a function", "web1", "", "Incomplete options passed", 42),
		Entry("for too few groups of arguments", "web1 test.echo,test.echo a", "", "without defining all arguments", 42),
		Entry("for two kinds of target", "-G -E a test.ping", "", "cannot be combined", 2),
		Entry("for an unknown nodegroup", "-N back test.ping", "", "back", 1),
		Entry("for an unknown outputter", "web1 test.ping --out=pony", "", `"pony" is not available`, 2),
		Entry("for a batch of no size", "web1 test.ping -b 0", "", "Invalid batch data sent: 0", 1),
	)

	It("reports a minion that does not return, except under --static, where Salt leaves it out", func() {
		key := site.Write("pki/minions/gone1", salttest.Key().Public().PEM())
		DeferCleanup(os.Remove, key)
		result := salt("gone1 test.ping -t 0.01 --summary -v")
		Expect(result.Stdout).To(ContainSubstring("gone1:\n    Minion did not return. [No response]\n"))
		Expect(result.Stdout).To(ContainSubstring("did not return: 1\n# of minions with errors: 0\nMinions not responding: gone1\n"))
		Expect(result.Status).To(Equal(1))
		Expect(salt("gone1 test.ping -t 0.01 --static --out=json")).To(Equal(salttest.Result{
			Stdout: "{}\n", Stderr: "Minions not responding: gone1\nERROR: No return received\n", Status: 2,
		}))
	})

	It("never runs more minions at a time than a batch allows", func() {
		lock := filepath.Join(site.Dir, "lock")
		result := site.Run("salt", "*", "cmd.run", "mkdir "+lock+" && sleep 0.1 && rmdir "+lock+" && echo alone", "-b", "34%", "--out=txt")
		Expect(result).To(Equal(printed("\nExecuting run on ['db1']\n\ndb1: alone\n" +
			"\nExecuting run on ['web1']\n\nweb1: alone\n\nExecuting run on ['web2']\n\nweb2: alone\n")))
	})

	It("stops a batch at the first failure under --failhard, and exits with its retcode", func() {
		result := salt("* test.retcode 7 -b 1 --batch-wait 0.01 --failhard --out=txt")
		Expect(result.Stdout).To(Equal("\nExecuting run on ['db1']\n\ndb1: True\n"))
		Expect(result.Status).To(Equal(7))
	})

	It("switches to batches at --batch-safe-limit", func() {
		Expect(salt("* test.ping --batch-safe-limit 3 --batch-safe-size 2").Stdout).To(
			HavePrefix("\nNOTICE: Too many minions targeted, switching to batch execution.\n\nExecuting run on ['db1', 'web1']\n"))
	})

	It("runs on a subset", func() {
		Expect(salt("* test.ping --subset 2 --out=txt").Stdout).To(MatchRegexp(`^(\w+: True\n){2}$`))
	})

	It("shows progress in place of the returns", func() {
		result := salt("* test.ping --progress")
		Expect(result.Stderr).To(HaveSuffix("Returns: [3/3]\n"))
		Expect(result.Stdout).To(And(ContainSubstring("# of minions returned: 3"), Not(ContainSubstring("True"))))
	})

	It("shows each function's documentation once", func() {
		Expect(strings.Count(salt("* -d test.echo").Stdout, "test.echo:\n")).To(Equal(1))
	})

	It("writes to a file, and takes arguments from standard input and a Saltfile", func() {
		out, saltfile := site.Write("out.txt", "old"), site.Write("Saltfile", "salt: {output: txt, config_dir: "+site.Dir+"}")
		Expect(salttest.Go().Run("two words\n", "salt", "--saltfile", saltfile, "--args-stdin", "--out-file", out, "web1", "test.echo")).To(Equal(printed("")))
		Expect(os.ReadFile(out)).To(BeEquivalentTo("web1: two words\n"))
	})

	It("says how to find the results when it is interrupted", func(ctx SpecContext) {
		var stderr strings.Builder
		command := salttest.Go().Command(ctx, "salt", "-c", site.Dir, "--show-jid", "web1", "test.sleep", "600")
		command.Stderr = &stderr
		stdout, err := command.StdoutPipe()
		Expect(err).NotTo(HaveOccurred())
		Expect(command.Start()).To(Succeed())
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		Expect(command.Process.Signal(syscall.SIGINT)).To(Succeed())
		Expect(command.Wait()).To(MatchError("exit status 1"))
		Expect(stderr.String()).To(HaveSuffix("salt-run jobs.lookup_jid " + jobID.FindString(line) + "\n"))
	})

	It("holds external users to their password and their ACL, and keeps a token for them", func() {
		Expect(salt("-a sharedsecret --username ada --password wrong web1 test.ping").Status).To(Equal(1))
		Expect(salttest.Go().Run("ada\nletmein\n", "salt", words("-c "+site.Dir+" -T -a sharedsecret web1 test.ping --out=txt")...).Stdout).
			To(Equal("username: web1: True\n"))
		Expect(salt("-a sharedsecret web1 test.ping --out=txt")).To(Equal(printed("web1: True\n")))
		refused := salt("-a sharedsecret web1 test.echo hello")
		Expect(refused.Stdout).To(ContainSubstring("Authorization error"))
		Expect(refused.Status).To(Equal(1))
	})

	Describe("salt-cp", func() {
		It("copies a text file in one job", func() {
			source, destination := site.Write("note.txt", "a=b ☃\n"), filepath.Join(site.Dir, "note.copy")
			Expect(site.Run("salt-cp", "web1", source, destination, "--out=raw")).To(Equal(printed("{'web1': {'" + destination + "': True}}\n")))
			Expect(os.ReadFile(destination)).To(BeEquivalentTo("a=b ☃\n"))
		})

		It("copies a tree in pieces, with modes, empty files and empty directories", func() {
			binary := strings.Repeat("\xff\x00piece", 20000)
			Expect(os.Chmod(site.Write("tree/bin/tool", binary), 0o750)).To(Succeed())
			site.Write("tree/blank", "")
			Expect(os.Mkdir(filepath.Join(site.Dir, "tree/hollow"), 0o755)).To(Succeed())
			result := site.Run("salt-cp", "-C", "web1", filepath.Join(site.Dir, "tree"), filepath.Join(site.Dir, "a=b"))
			Expect(result.Status).To(BeZero(), "%v", result)
			copied := filepath.Join(site.Dir, "a=b/tree")
			Expect(os.ReadFile(copied + "/bin/tool")).To(BeEquivalentTo(binary))
			Expect(os.Stat(copied + "/bin/tool")).To(HaveField("Mode()", os.FileMode(0o750)))
			Expect(copied + "/blank").To(BeARegularFile())
			Expect(copied + "/hollow").To(BeADirectory())
		})

		It("fails when a file is missing, is not text, or cannot be written", func() {
			source := site.Write("note.txt", "text")
			Expect(site.Run("salt-cp", "web1", source+".none", "/unused").Status).To(Equal(42))
			Expect(site.Run("salt-cp", "web1", site.Write("binary", "\xff"), "/unused").Stderr).To(ContainSubstring("--chunked"))
			Expect(site.Run("salt-cp", "web1", source, source+"/below").Status).To(Equal(1))
		})
	})

	It("fails, unlike Salt, when the master is down", func() {
		Expect(site.Stop(syscall.SIGTERM)).To(BeZero())
		result := salt("web1 test.ping")
		Expect(result.Stdout).To(HavePrefix("The salt master could not be contacted. Is master running?"))
		Expect(result.Status).To(Equal(1))
	})
})
