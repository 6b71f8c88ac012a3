package main_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

var _ = Describe("saltgo", func() {
	saltgoRun := func(args ...string) salttest.Result { return salttest.Go().Run("", "saltgo", args...) }

	It("answers to Salt's names through links, and to subcommands", func() {
		dir := filepath.Join(GinkgoT().TempDir(), "bin")
		Expect(saltgoRun("link", dir)).To(Equal(printed("")))
		Expect(saltgoRun("link", dir)).To(Equal(printed("")))
		Expect(os.ReadDir(dir)).To(HaveLen(len(saltgo.Tools)))
		linked := exec.Command(filepath.Join(dir, "salt-key"), "--version")
		linked.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
		Expect(linked.Output()).To(HavePrefix("salt-key " + release.SaltVersion + " (saltgo "))
		Expect(saltgoRun("master", "-V").Stdout).To(HavePrefix("Salt Version:\n          Salt: " + release.SaltVersion + "\n"))
	})

	It("leaves an installed Salt alone", func() {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "salt-run"), []byte("#!/usr/bin/python3"), 0o755)).To(Succeed())
		Expect(saltgoRun("link", dir).Stderr).To(ContainSubstring("already holds salt-run"))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
	})

	DescribeTable("exits with 2 and names the cause", func(line, cause string) {
		result := saltgoRun(words(line)...)
		Expect(result.Stderr).To(ContainSubstring(cause))
		Expect(result.Status).To(Equal(2))
	},
		Entry("for an unknown command", "mister", `"mister" is not a command`),
		Entry("for an unknown flag", "run --colour", "--colour"),
		Entry("for a missing configuration directory", "key -c /no/such/dir", "/no/such/dir does not exist"),
	)
})

var _ = Describe("a daemon", func() {
	var site *salttest.Master
	var pidfile string

	BeforeEach(func() {
		site = salttest.NewMaster(salttest.Go(), "log_level_logfile: info\npidfile: /run/master.pid\nlog_file: /master.log")
		pidfile = filepath.Join(site.Dir, "run/master.pid")
	})

	It("takes over a stale pidfile, refuses a second copy, logs as Salt does and stops cleanly", func() {
		site.Write("run/master.pid", "1")
		site.Start()
		second := site.Run("salt-master")
		Expect(second.Stderr).To(ContainSubstring("an instance is already running"))
		Expect(second.Status).To(Equal(1))

		log := filepath.Join(site.Dir, "master.log")
		Expect(os.ReadFile(log)).To(MatchRegexp(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} \[salt\.\w+ *:\d+ *\]\[INFO    \]\[\d+\] Starting salt-master`))
		Expect(os.Rename(log, log+".1")).To(Succeed())
		Expect(site.Stop(syscall.SIGTERM)).To(BeZero())
		Expect(os.ReadFile(log)).To(ContainSubstring("salt-master has stopped"))
		Expect(site.Log()).NotTo(ContainSubstring("INFO"))
		Expect(pidfile).NotTo(BeAnExistingFile())
	})

	It("dates console lines as log_datefmt says", func() {
		site.Write("master.d/log.conf", "log_level: info\nlog_datefmt: 'year %Y'\nlog_fmt_console: '%(asctime)s %(message)s'")
		Expect(site.Start().Log()).To(MatchRegexp(`(?m)^year \d{4} Starting salt-master`))
	})

	It("tells systemd that it has started", func() {
		socket := filepath.Join(site.Dir, "notify")
		systemd, err := net.ListenPacket("unixgram", socket)
		Expect(err).NotTo(HaveOccurred())
		defer systemd.Close()
		GinkgoT().Setenv("NOTIFY_SOCKET", socket)
		site.Start()
		Expect(systemd.SetDeadline(time.Now().Add(salttest.Patience))).To(Succeed())
		message := make([]byte, 64)
		length, _, err := systemd.ReadFrom(message)
		Expect(string(message[:length]), err).To(Equal("READY=1"))
	})

	It("detaches under -d", func() {
		Expect(site.Run("salt-master", "-d").Status).To(BeZero())
		text, err := os.ReadFile(pidfile)
		Expect(err).NotTo(HaveOccurred())
		pid, err := strconv.Atoi(string(text))
		Expect(err).NotTo(HaveOccurred())
		daemon, err := os.FindProcess(pid)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _ = daemon.Kill() })

		Expect(site.Run("salt-master", "-d").Stderr).To(ContainSubstring("already running"))
		Expect(daemon.Signal(syscall.SIGTERM)).To(Succeed())
		Eventually(pidfile).ShouldNot(BeAnExistingFile())
	})

	It("reports under -d that it cannot start", func() {
		taken, err := net.Listen("tcp", site.Config.RequestAddress())
		Expect(err).NotTo(HaveOccurred())
		defer taken.Close()
		// On a busy machine the failure can come after -d has stopped waiting for it.
		Eventually(func() string { return site.Run("salt-master", "-d").Stderr }).Should(ContainSubstring("address already in use"))
	})

	It("switches to the configured user, and so do the tools that write its files", func() {
		nobody, err := user.Lookup("nobody")
		if err != nil || os.Geteuid() != 0 {
			Skip("needs root, and the user nobody")
		}
		site = salttest.NewMaster(salttest.Go(), "user: nobody\ncachedir: /var/cache/master")
		Expect(os.Chmod(site.Dir, 0o755)).To(Succeed())
		Expect(exec.Command("chown", "-R", "nobody", site.Dir+"/pki").Run()).To(Succeed())
		site.Start()
		Expect(site.Run("salt-run", "cache.store", "bank", "key", "1").Status).To(BeZero())
		for _, name := range []string{".nobody_key", "bank/key.p"} {
			info, err := os.Stat(filepath.Join(site.Config.CacheDir, name))
			Expect(err).NotTo(HaveOccurred())
			Expect(fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid)).To(Equal(nobody.Uid))
		}
	})

	It("does not start as a user that does not exist, or at an unknown log level", func() {
		Expect(site.Run("salt-master", "-u", "no-such-user").Status).NotTo(BeZero())
		Expect(site.Run("salt-master", "-l", "loud").Stderr).To(ContainSubstring(`"loud" is not a log level`))
	})
})
