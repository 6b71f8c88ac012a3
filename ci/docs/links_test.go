// Package docs checks the manual.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestDocs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Docs")
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a page without its code blocks.
func prose(files fs.FS, page string) string {
	GinkgoHelper()
	text, err := fs.ReadFile(files, page)
	Expect(err).NotTo(HaveOccurred())
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors returns the names that GitHub gives to the headings of a text. It numbers those that repeat.
func anchors(text string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name] == 0 {
			names = append(names, name)
		} else {
			names = append(names, fmt.Sprintf("%s-%d", name, seen[name]))
		}
		seen[name]++
	}
	return names
}

// brokenLinks returns the relative links of a page that lead to no file or no heading.
func brokenLinks(files fs.FS, page string) []string {
	var broken []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(files, page), ""), -1) {
		if strings.Contains(match[1], ":") {
			continue
		}
		file, anchor, _ := strings.Cut(match[1], "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		_, err := fs.Stat(files, target)
		if err != nil || anchor != "" && !slices.Contains(anchors(prose(files, target)), anchor) {
			broken = append(broken, page+": "+match[1])
		}
	}
	return broken
}

var _ = Describe("Relative links", func() {
	It("resolve in the README, the changelog and docs/", func() {
		project := os.DirFS("../..")
		broken := slices.Concat(brokenLinks(project, "README.md"), brokenLinks(project, "CHANGELOG.md"))
		Expect(fs.WalkDir(project, "docs", func(page string, _ fs.DirEntry, err error) error {
			if path.Ext(page) == ".md" {
				broken = append(broken, brokenLinks(project, page)...)
			}
			return err
		})).To(Succeed())
		Expect(broken).To(BeEmpty())
	})

	It("are broken if the file or the heading is missing", func() {
		files := fstest.MapFS{
			"a.md": {Data: []byte("# Top\n[1](#top) [2](sub/b.md#whats-new-1) [3](https://example.test) `[4](code)`\n" +
				"[5](gone.md) [6](sub/b.md#comment)")},
			"sub/b.md": {Data: []byte("# What's `new`\n```sh\n# comment\n```\n## What's new\n")},
		}
		Expect(brokenLinks(files, "a.md")).To(ConsistOf("a.md: gone.md", "a.md: sub/b.md#comment"))
	})
})
