package cmd_test

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("The cmd functions", func() {
	var m salttest.Local
	BeforeEach(func() { m = salttest.NewLocal("") })

	It("kill and reap a timed-out command's whole group", func() {
		file := filepath.Join(m.Dir, "pid")
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan error)
		go func() {
			_, err := m.Call(ctx, "cmd.shell", function.Positional("(trap '' TERM; exec sleep 600) & echo $! >"+file+"; wait"))
			done <- err
		}()
		Eventually(hostinfo.Text, salttest.Patience).WithArguments(file).ShouldNot(BeEmpty())
		cancel()
		Eventually(done, salttest.Patience).Should(Receive(MatchError(context.Canceled)))
		Expect(hostinfo.Text("/proc/" + hostinfo.Text(file) + "/stat")).To(Or(BeEmpty(), ContainSubstring(") Z ")))

		result := m.Must("cmd.run_all", "sleep 600 & sleep 600", "python_shell=True", "timeout=0.1")
		Expect(salttest.At(result, "stdout")).To(HaveSuffix("Timed out after 0.1 seconds"))
		Expect(fmt.Sprintf("/proc/%d", salttest.At(result, "pid").(int64))).NotTo(BeAnExistingFile())
	})

	It("use a shell for an operator's command, but not for another function's", func() {
		result, _ := m.Execute(context.Background(), minion.Command{Function: "cmd.run", Words: []string{"echo a | tr a b"}})
		Expect(result.Value).To(Equal("b"))
		Expect(m.Must("cmd.run", "echo a | tr a b")).To(Equal("a | tr a b"))
	})

	It("run a command as another user", func() {
		account, err := user.Lookup("nobody")
		if err != nil || os.Geteuid() != 0 {
			Skip("this needs root and the user nobody")
		}
		GinkgoT().Setenv("SPEC_SECRET", "not for nobody")
		Expect(m.Must("cmd.shell", "echo $(id -u) $(id -G) $USER$SPEC_SECRET", "runas=nobody", "shell=/bin/sh")).
			To(Equal(account.Uid + " " + account.Gid + " nobody"))
	})

	It("run a script that has no #! line, with its arguments split", func() {
		m.Write("salt/s", `echo "$#:$2"`)
		Expect(salttest.At(m.Must("cmd.script", "salt://s", `args=a "b c"`), "stdout")).To(Equal("2:b c"))
	})
})
