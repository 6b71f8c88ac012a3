package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// tarOf packs members, of which regular files hold their own name.
func tarOf(members ...tar.Header) string {
	GinkgoHelper()
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, member := range members {
		content := ""
		member.Mode = 0o644
		if member.Linkname == "" {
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
	var m *salttest.Machine
	BeforeEach(func() { m = salttest.NewMachine(salttest.Go(), "") })

	It("writes nothing outside its directory", func() {
		m.Write("dots.tar", tarOf(tar.Header{Name: "app/../../escaped"}))
		m.Write("link.tar", tarOf(tar.Header{Name: "app/up", Typeflag: tar.TypeSymlink, Linkname: "../.."}, tar.Header{Name: "app/up/escaped"}))
		got := m.Apply("dots: {archive.extracted: [name: @/a, source: @/dots.tar]}\nlink: {archive.extracted: [name: @/b, source: @/link.tar]}")
		Expect(got).To(HaveEach(HaveField("Result", false)))
		Expect(m.Path("escaped")).NotTo(BeAnExistingFile())
	})

	It("unpacks again when source_hash changes", func() {
		states := ""
		for _, version := range []string{"one", "two", "same"} {
			packed := tarOf(tar.Header{Name: "app/f", Uname: map[bool]string{true: "first"}[version == "one"]})
			m.Write(version+".tar", packed)
			states += fmt.Sprintf("copy-%s: {file.copy: [name: @/a.tar, source: @/%[1]s.tar, force: True]}\n"+
				"%[1]s: {archive.extracted: [name: @/a, source: @/a.tar, source_hash_update: True, source_hash: sha256=%x]}\n",
				version, sha256.Sum256([]byte(packed)))
		}
		got := m.Apply(states)
		Expect(got["two"]).To(salttest.EndAs(true, HaveSuffix("due to source_hash update"), `{"extracted_files": ["app/f"]}`))
		Expect(got["same"]).To(salttest.EndAs(true, "All files in archive are already present", "{}"))
	})

	It("hands a zip archive to a site's own archive.unzip", func() {
		var packed bytes.Buffer
		writer := zip.NewWriter(&packed)
		Expect(writer.Create("app/f")).Error().NotTo(HaveOccurred())
		Expect(writer.Close()).To(Succeed())
		m.Write("a.zip", packed.String())
		m.AddModule("archive", "def unzip(zip_file, dest, **kwargs):\n    note(zip_file, dest)\n")
		Expect(m.Apply("a: {archive.extracted: [name: @/a, source: @/a.zip]}")["a"].Result).To(BeTrue())
		Expect(m.Read("notes")).To(Equal(m.Expand("@/a.zip @/a/\n")))
		Expect(m.Path("a/app")).NotTo(BeAnExistingFile())
	})

	It("reads xz, and notices an archive that is cut short", func() {
		if _, err := exec.LookPath("xz"); err != nil {
			Skip("xz is not installed")
		}
		m.Write("a.tar", tarOf(tar.Header{Name: "app/f"}))
		m.Shell("xz @/a.tar; head -c -9 @/a.tar.xz >@/cut.txz")
		got := m.Apply("whole: {archive.extracted: [name: @/a, source: @/a.tar.xz]}\ncut: {archive.extracted: [name: @/b, source: @/cut.txz]}")
		Expect(m.Read("a/app/f")).To(Equal("app/f"))
		Expect(got["cut"]).To(salttest.FailWith("Failed to list contents"))
	})
})

var _ = salttest.OnBoth("the archive functions", func(install func() salttest.Install) {
	It("pack and unpack", func() {
		m := salttest.NewSandbox(install(), "tar", "zip", "gzip")
		m.Write("d/f", "text")
		Expect(m.Answers(`
salt.archive.tar('czf', '@/d.tgz', 'd', cwd='@/'), salt.archive.list('@/d.tgz'), salt.archive.cmd_zip('@/d.zip', 'd', cwd='@/') | length,
salt.archive.unzip('@/d.zip', '@/out'), salt.archive.gzip('@/d/f'), salt.file.file_exists('@/d/f'), salt.archive.gunzip('@/d/f.gz'),
`)).To(MatchJSON(`[[], ["d/", "d/f"], 2, ["d/", "d/f"], [], false, []]`))
		Expect(m.Read("out/d/f") + m.Read("d/f")).To(Equal("texttext"))
	})

})
