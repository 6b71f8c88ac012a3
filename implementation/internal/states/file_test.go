package states_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("file states", func() {
	var m *machine
	BeforeEach(func() { m = newMachine(salttest.Go(), "") })

	DescribeTable("replace a file whole, keeping its mode",
		func(declaration string) {
			m.write("d/f", "old\n")
			Expect(os.Chmod(m.path("d/f"), 0o640)).To(Succeed())
			reader, err := os.Open(m.path("d/f"))
			Expect(err).NotTo(HaveOccurred())
			defer reader.Close()

			Expect(m.apply("@/d/f: {" + declaration + "}")[m.path("d/f")].Result).To(BeTrue())
			Expect(m.read("d/f")).To(ContainSubstring("new"))
			Expect(io.ReadAll(reader)).To(BeEquivalentTo("old\n"), "a reader of the old file saw it change")
			Expect(m.shell("ls -A @/d; stat -c %a @/d/f")).To(Equal("f\n640\n"))
		},
		Entry("managed", "file.managed: [contents: new]"),
		Entry("replace", "file.replace: [pattern: old, repl: new, backup: False]"),
		Entry("append", "file.append: [text: new]"),
		Entry("blockreplace", "file.blockreplace: [content: new, append_if_not_found: True, backup: False]"),
		Entry("serialize", "file.serialize: [dataset: [new]]"),
	)

	It("leave a file as it was when its template, its check or the disk fails", func() {
		m := newSandbox(salttest.Go())
		m.shell("mkdir /run/small; mount -t tmpfs -o size=64k tmpfs /run/small; echo old >/run/small/f")
		m.write("salt/big", strings.Repeat("x", 1<<20))
		got := m.apply(`
template: {file.managed: [name: /run/small/f, contents: "{{ '{{ nope }}' }}", template: jinja]}
check: {file.managed: [name: /run/small/f, contents: new, check_cmd: 'false']}
full: {file.managed: [name: /run/small/f, source: 'salt://big']}
`)
		Expect(got["template"]).To(failWith("nope"))
		Expect(got["check"]).To(failWith("check_cmd execution failed"))
		Expect(got["full"]).To(failWith("no space left on device"))
		Expect(m.shell("ls -A /run/small; cat /run/small/f")).To(Equal("f\nold\n"))
	})

	It("write through a bind mount, which cannot be renamed over", func() {
		m := newSandbox(salttest.Go())
		m.shell("echo old >/run/real; touch /run/bound; mount --bind /run/real /run/bound")
		Expect(m.apply("/run/bound: {file.managed: [contents: new]}")["/run/bound"].Result).To(BeTrue())
		Expect(m.shell("cat /run/real")).To(Equal("new\n"))
	})

	It("do not destroy the source of a forced copy or move, or what clean excludes", func() {
		m.write("d/sub/f", "data")
		got := m.apply(`
copy: {file.copy: [name: @/d, source: @/d/sub, force: True]}
move: {file.rename: [name: @/d, source: @/d/sub/f, force: True]}
clean: {file.directory: [name: @/d, clean: True, exclude_pat: sub/f]}
`)
		Expect(got["copy"]).To(failWith("would destroy the source"))
		Expect(got["move"]).To(failWith("would destroy the source"))
		Expect(m.read("d/sub/f")).To(Equal("data"))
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
		got := m.apply(strings.NewReplacer("URL", strings.Replace(server.URL, "//", "//me:secret@", 1), "SUM]", sum+"]").Replace(`
first: {file.managed: [name: @/f, source: 'URL/tool', source_hash: 'URL/SUMS', keep_source: False]}
again: {file.managed: [name: @/f, source: 'URL/tool', source_hash: sha256=SUM]}
wrong: {file.managed: [name: @/g, source: 'URL/tool', source_hash: md5=00000000000000000000000000000000]}
`))
		Expect(m.read("f")).To(Equal("payload"))
		Expect(got["again"]).To(endAs(true, ContainSubstring("correct state"), "{}"))
		Expect(got["wrong"]).To(failWith("does not match actual checksum"))
		Expect(got["wrong"].Comment).NotTo(ContainSubstring("secret"))
		Expect(m.path("g")).NotTo(BeAnExistingFile())
		Expect(downloads.Load()).To(BeEquivalentTo(2))
	})
})

// tarOf packs members, of which regular files hold their own name.
func tarOf(members ...tar.Header) string {
	GinkgoHelper()
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, member := range members {
		content := ""
		if member.Mode = 0o644; member.Linkname == "" {
			content = member.Name
		}
		member.Size = int64(len(content))
		Expect(writer.WriteHeader(&member)).To(Succeed())
		Expect(io.WriteString(writer, content)).To(Equal(len(content)))
	}
	Expect(writer.Close()).To(Succeed())
	return packed.String()
}

var _ = Describe("archive.extracted", func() {
	var m *machine
	BeforeEach(func() { m = newMachine(salttest.Go(), "") })

	It("writes nothing outside its directory", func() {
		m.write("dots.tar", tarOf(tar.Header{Name: "app/../../escaped"}))
		m.write("link.tar", tarOf(tar.Header{Name: "app/up", Typeflag: tar.TypeSymlink, Linkname: "../.."}, tar.Header{Name: "app/up/escaped"}))
		got := m.apply("dots: {archive.extracted: [name: @/a, source: @/dots.tar]}\nlink: {archive.extracted: [name: @/b, source: @/link.tar]}")
		Expect(got).To(HaveEach(HaveField("Result", false)))
		Expect(m.path("escaped")).NotTo(BeAnExistingFile())
	})

	It("unpacks again when source_hash changes", func() {
		states := ""
		for _, version := range []string{"one", "two", "same"} {
			packed := tarOf(tar.Header{Name: "app/f", Uname: map[bool]string{true: "first"}[version == "one"]})
			m.write(version+".tar", packed)
			states += fmt.Sprintf("copy-%s: {file.copy: [name: @/a.tar, source: @/%[1]s.tar, force: True]}\n"+
				"%[1]s: {archive.extracted: [name: @/a, source: @/a.tar, source_hash_update: True, source_hash: sha256=%x]}\n",
				version, sha256.Sum256([]byte(packed)))
		}
		got := m.apply(states)
		Expect(got["two"]).To(endAs(true, HaveSuffix("due to source_hash update"), `{"extracted_files": ["app/f"]}`))
		Expect(got["same"]).To(endAs(true, "All files in archive are already present", "{}"))
	})

	It("reads xz, and notices an archive that is cut short", func() {
		if _, err := exec.LookPath("xz"); err != nil {
			Skip("xz is not installed")
		}
		m.write("a.tar", tarOf(tar.Header{Name: "app/f"}))
		m.shell("xz @/a.tar; head -c -9 @/a.tar.xz >@/cut.txz")
		got := m.apply("whole: {archive.extracted: [name: @/a, source: @/a.tar.xz]}\ncut: {archive.extracted: [name: @/b, source: @/cut.txz]}")
		Expect(m.read("a/app/f")).To(Equal("app/f"))
		Expect(got["cut"]).To(failWith("Failed to list contents"))
	})
})
