package cmd_test

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = DescribeTable("A command's line stays out of the log", func(sls string) {
	m := salttest.NewMachine(salttest.Go(), "")
	m.Write("salt/s.sls", sls)
	m.Write("etc/minion.d/log.conf", "log_level: debug")
	var log bytes.Buffer
	command := m.SaltCall("state.apply", "s")
	command.Stderr = &log
	Expect(command.Run()).NotTo(Succeed())
	Expect(log.String()).To(And(ContainSubstring("[ERROR"), Not(ContainSubstring("hunter2"))))
},
	Entry("as a name", "login: {cmd.run: [name: false --password=hunter2]}"),
	Entry("as an ID, which another state requires", "false hunter2: cmd.run\nnext: {test.nop: [require: [cmd: false hunter2]]}"),
	Entry("as the ID of a listener", "a: test.succeed_with_changes\nfalse hunter2: {cmd.wait: [listen: [test: a]]}"),
	Entry("in a variable", "a: {cmd.run: [name: PASSWORD=hunter2 false]}"),
	Entry("after a timeout", "a: {cmd.run: [name: 'sleep 9; echo hunter2', timeout: 0.1]}"),
	Entry("from a slot", "a: {cmd.run: [name: '__slot__:salt:test.echo(\"false hunter2\")']}"),
	Entry("through module.run", "a: {module.run: [cmd.run: [cmd: /no/such hunter2]]}"),
	Entry("in a guard that cannot run", "a: {test.nop: [unless: [{fun: cmd.run, args: [/no/such hunter2]}]]}"),
)
