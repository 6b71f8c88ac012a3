package eventbus_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("A listener's framing", func() {
	const reader = `
import socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[-1])
print(s.recv(1).hex())
`
	// release is as much of a Salt as tells its framing.
	release := func(folder, frame, event string) string {
		return fixture.Tree(fixture.TempDir(), folder+"/salt/transport/frame.py", frame, folder+"/salt/utils/event.py", event)
	}
	newer := func(folder string) string { return release(folder, `struct.pack(">I", n)`, "IPCMessageSubscriber") }
	firstByte := func(framing eventbus.Framing, python string, env []string, args ...string) string {
		GinkgoHelper()
		if _, err := exec.LookPath("python3"); err != nil {
			Skip("there is no python3 on PATH")
		}
		address := eventbus.MasterAddress(fixture.TempDir())
		bus := fixture.Must(eventbus.Listen(eventbus.Config{Address: address, Framing: framing}))
		defer bus.Close()
		var out strings.Builder
		listener := exec.Command("python3", append(args, address.Pub)...)
		listener.Env, listener.Stdout, listener.Stderr = env, &out, GinkgoWriter
		if python != "" {
			listener.Path, listener.Args[0] = python, python
		}
		Expect(listener.Start()).To(Succeed())
		Eventually(bus.Stats, time.Minute).Should(HaveField("Listeners", int64(1)))
		Expect(bus.Fire("tag", nil)).To(Succeed())
		Expect(listener.Wait()).To(Succeed())
		return strings.TrimSpace(out.String())
	}
	const length, bareMap = "00", "82"

	It("is that of the Salt on its PYTHONPATH, unless the option says otherwise", func() {
		with := func(dir string) []string { return []string{"PYTHONPATH=/absent:" + dir} }
		Expect(firstByte("", "", with(newer(".")), "-c", reader)).To(Equal(length))
		Expect(firstByte("", "", with(release(".", "", "IPCMessageSubscriber")), "-c", reader)).To(Equal(bareMap), "3006.25")
		Expect(firstByte("", "", with(release(".", `struct.pack(">I", n)`, "")), "-c", reader)).To(Equal(bareMap), "3008")
		Expect(firstByte(eventbus.Plain, "", with(newer(".")), "-c", reader)).To(Equal(bareMap))
		Expect(firstByte(eventbus.Prefixed, "", nil, "-c", reader)).To(Equal(length))
	})

	It("is that of the checkout which its launcher names", func() {
		dir := fixture.Tree(fixture.TempDir(), "salt", fmt.Sprintf("import sys\nsys.path.insert(0, %q)\n%s", newer("."), reader))
		Expect(firstByte("", "", nil, dir+"/salt")).To(Equal(length))
	})

	It("is that of the Salt which is installed with its interpreter", func() {
		prefix := fixture.Tree(newer("lib/python3.10/site-packages"), "bin/salt-run", reader)
		python, err := exec.LookPath("/usr/bin/python3") // the one on PATH may be a script that starts another
		if err != nil {
			Skip("the system has no python3")
		}
		Expect(os.Symlink(python, prefix+"/bin/python3")).To(Succeed())
		Expect(firstByte("", prefix+"/bin/python3", nil, prefix+"/bin/salt-run")).To(Equal(length))
	})
})
