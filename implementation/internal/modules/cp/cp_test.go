package cp_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("The cp functions", func() {
	var m salttest.Local
	BeforeEach(func() { m = salttest.NewLocal("") })

	It("follow a served file that changes, or becomes a folder", func() {
		served := m.Write("salt/x", "one")
		Expect(m.Must("cp.get_file_str", "salt://x")).To(Equal("one"))
		m.Write("salt/x", strings.Repeat("two", 1<<19))
		Expect(m.Must("cp.get_file_str", "salt://x")).To(HaveLen(3 << 19))
		Expect(os.Remove(served)).To(Succeed())
		m.Write("salt/x/y", "three")
		Expect(m.Must("cp.get_file_str", "salt://x/y")).To(Equal("three"))
	})

	It("keep the mode of a file that they replace", func() {
		m.Write("salt/x", "new")
		dest := m.Write("dest", "old")
		Expect(os.Chmod(dest, 0o640)).To(Succeed())
		m.Must("cp.get_file", "salt://x", dest)
		Expect(hostinfo.Text(dest)).To(Equal("new"))
		Expect(os.Stat(dest)).To(HaveField("Mode()", BeEquivalentTo(0o640)))
	})

	It("fetch over HTTP, and keep the password out of errors", func() {
		server := httptest.NewServer(http.FileServer(http.Dir(m.Dir)))
		DeferCleanup(server.Close)
		m.Write("page", "text")
		Expect(m.Must("cp.get_file_str", server.URL+"/page")).To(Equal("text"))
		_, err := m.Try("cp.cache_file", strings.Replace(server.URL, "//", "//ann:secret@", 1)+"/none")
		Expect(err).To(MatchError(And(ContainSubstring("404"), Not(ContainSubstring("secret")))))
	})
})
