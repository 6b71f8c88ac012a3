package file_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("file states", func() {
	var m *salttest.Machine
	BeforeEach(func() { m = salttest.NewMachine(salttest.Go(), "") })

	DescribeTable("replace a file whole, keeping its mode",
		func(declaration string) {
			m.Write("d/f", "old\n")
			Expect(os.Chmod(m.Path("d/f"), 0o640)).To(Succeed())
			reader, err := os.Open(m.Path("d/f"))
			Expect(err).NotTo(HaveOccurred())
			defer reader.Close()

			Expect(m.Apply("@/d/f: {" + declaration + "}")[m.Path("d/f")].Result).To(BeTrue())
			Expect(m.Read("d/f")).To(ContainSubstring("new"))
			Expect(io.ReadAll(reader)).To(BeEquivalentTo("old\n"), "a reader of the old file saw it change")
			Expect(m.Shell("ls -A @/d; stat -c %a @/d/f")).To(Equal("f\n640\n"))
		},
		Entry("managed", "file.managed: [contents: new]"),
		Entry("replace", "file.replace: [pattern: old, repl: new, backup: False]"),
		Entry("append", "file.append: [text: new]"),
		Entry("blockreplace", "file.blockreplace: [content: new, append_if_not_found: True, backup: False]"),
		Entry("serialize", "file.serialize: [dataset: [new]]"),
	)

	It("leave a file as it was when its template, its check or the disk fails", func() {
		m := salttest.NewSandbox(salttest.Go())
		m.Shell("mkdir /run/small; mount -t tmpfs -o size=64k tmpfs /run/small; echo old >/run/small/f")
		m.Write("salt/big", strings.Repeat("x", 1<<20))
		got := m.Apply(`
template: {file.managed: [name: /run/small/f, contents: "{{ '{{ nope }}' }}", template: jinja]}
check: {file.managed: [name: /run/small/f, contents: new, check_cmd: 'false']}
full: {file.managed: [name: /run/small/f, source: 'salt://big']}
`)
		Expect(got["template"]).To(salttest.FailWith("nope"))
		Expect(got["check"]).To(salttest.FailWith("check_cmd execution failed"))
		Expect(got["full"]).To(salttest.FailWith("no space left on device"))
		Expect(m.Shell("ls -A /run/small; cat /run/small/f")).To(Equal("f\nold\n"))
	})

	It("write through a bind mount, which cannot be renamed over", func() {
		m := salttest.NewSandbox(salttest.Go())
		m.Shell("echo old >/run/real; touch /run/bound; mount --bind /run/real /run/bound")
		Expect(m.Apply("/run/bound: {file.managed: [contents: new]}")["/run/bound"].Result).To(BeTrue())
		Expect(m.Shell("cat /run/real")).To(Equal("new\n"))
	})

	It("do not destroy the source of a forced copy or move, or what clean excludes", func() {
		m.Write("d/sub/f", "data")
		got := m.Apply(`
copy: {file.copy: [name: @/d, source: @/d/sub, force: True]}
move: {file.rename: [name: @/d, source: @/d/sub/f, force: True]}
clean: {file.directory: [name: @/d, clean: True, exclude_pat: sub/f]}
`)
		Expect(got["copy"]).To(salttest.FailWith("would destroy the source"))
		Expect(got["move"]).To(salttest.FailWith("would destroy the source"))
		Expect(m.Read("d/sub/f")).To(Equal("data"))
	})

	It("download a source only when its hash is new, and refuse a wrong one", func() {
		var downloads atomic.Int32
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte("payload")))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/SUMS" {
				fmt.Fprintf(w, "%s  other\n%s *tool\n", strings.Repeat("0", 64), sum)
				return
			}
			downloads.Add(1)
			fmt.Fprint(w, "payload")
		}))
		defer server.Close()
		got := m.Apply(strings.NewReplacer("URL", strings.Replace(server.URL, "//", "//me:secret@", 1), "SUM]", sum+"]").Replace(`
first: {file.managed: [name: @/f, source: 'URL/tool', source_hash: 'URL/SUMS', keep_source: False]}
again: {file.managed: [name: @/f, source: 'URL/tool', source_hash: sha256=SUM]}
wrong: {file.managed: [name: @/g, source: 'URL/tool', source_hash: md5=00000000000000000000000000000000]}
`))
		Expect(m.Read("f")).To(Equal("payload"))
		Expect(got["again"]).To(salttest.EndAs(true, ContainSubstring("correct state"), "{}"))
		Expect(got["wrong"]).To(salttest.FailWith("does not match actual checksum"))
		Expect(got["wrong"].Comment).NotTo(ContainSubstring("secret"))
		Expect(m.Path("g")).NotTo(BeAnExistingFile())
		Expect(downloads.Load()).To(BeEquivalentTo(2))
	})
})
