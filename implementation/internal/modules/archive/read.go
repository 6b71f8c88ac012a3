package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// maxLinkLength bounds the target of a link, which a zip archive stores as content.
const maxLinkLength = 4096

// Archive is a tar or zip file on this machine.
type Archive struct {
	Path   string
	Format string // "tar" or "zip"
	// Strip is how many leading directories to take off each member's name.
	Strip int
	// Exclude holds tar's --exclude patterns.
	Exclude []string
}

// excludes matches as tar does: any run of the name's parts, with wildcards that cross slashes.
func (a Archive) excludes(stored string) bool {
	if len(a.Exclude) == 0 {
		return false
	}
	parts := strings.Split(strings.TrimSuffix(stored, "/"), "/")
	for from := range parts {
		for to := from + 1; to <= len(parts); to++ {
			run := strings.Join(parts[from:to], "/")
			if slices.ContainsFunc(a.Exclude, func(pattern string) bool { return pyval.Fnmatch(run, pattern) }) {
				return true
			}
		}
	}
	return false
}

// Member is one entry of an archive.
type Member struct {
	// Stored is the name as the archive has it. Name is cleaned and stripped, and empty if nothing is left.
	Stored, Name string
	Mode         fs.FileMode
	Modified     time.Time
	// Link is the target of a symbolic link, and HardLink the Name of the member that this one is too.
	Link, HardLink string
	// Owner is who a tar archive says owns the member, or nil.
	Owner *tar.Header
}

// GuessFormat tells an archive's format from its name, or returns "".
func GuessFormat(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "?")
	switch extension := path.Ext(name); {
	case extension == ".zip" || extension == ".rar":
		return extension[1:]
	case slices.Contains([]string{".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"}, extension),
		path.Ext(strings.TrimSuffix(name, extension)) == ".tar":
		return "tar"
	}
	return ""
}

// Members lists the archive. It fails if any member would land outside the destination.
func (a Archive) Members(ctx context.Context) (members []Member, err error) {
	err = a.each(ctx, func(member Member, _ io.Reader) error {
		members = append(members, member)
		return nil
	})
	return members, err
}

func (a Archive) each(ctx context.Context, visit func(Member, io.Reader) error) error {
	named := func(member Member, content io.Reader) (err error) {
		if a.excludes(member.Stored) {
			return nil
		}
		if member.Name, err = a.localName(member.Stored); err == nil && member.HardLink != "" {
			member.HardLink, err = a.localName(member.HardLink)
		}
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		return visit(member, content)
	}
	switch a.Format {
	case "tar":
		return a.eachInTar(ctx, named)
	case "zip":
		return a.eachInZip(named)
	}
	return fmt.Errorf("The archive format '%s' is not available; there are tar and zip", a.Format)
}

func (a Archive) localName(stored string) (string, error) {
	parts := strings.FieldsFunc(stored, func(r rune) bool { return r == '/' })
	name := path.Join(parts[min(a.Strip, len(parts)):]...)
	if name != "" && !filepath.IsLocal(name) {
		return "", fmt.Errorf("the member %s leads outside the destination", stored)
	}
	if name == "." {
		return "", nil
	}
	return name, nil
}

func (a Archive) eachInTar(ctx context.Context, visit func(Member, io.Reader) error) error {
	file, err := os.Open(a.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, finish, err := decompress(ctx, bufio.NewReader(file))
	if err != nil {
		return err
	}
	for reader := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		if header, err = reader.Next(); err != nil || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		member := Member{Stored: header.Name, Mode: header.FileInfo().Mode(), Modified: header.ModTime, Link: header.Linkname, Owner: header}
		if header.Typeflag == tar.TypeLink {
			member.Link, member.HardLink = "", header.Linkname
		}
		err = visit(member, reader)
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF would be a member that ends early
		_, err = io.Copy(io.Discard, stream) // to reach the checksum
	}
	return errors.Join(err, finish())
}

// decompress recognises gzip and bzip2, and xz and zstd, for which it runs those programs.
func decompress(ctx context.Context, input *bufio.Reader) (stream io.Reader, finish func() error, err error) {
	magic, _ := input.Peek(6) // a shorter file is left for tar to refuse
	nothing, program := func() error { return nil }, ""
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		stream, err = gzip.NewReader(input)
		return stream, nothing, err
	case bytes.HasPrefix(magic, []byte("BZh")):
		return bzip2.NewReader(input), nothing, nil
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		program = "xz"
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		program = "zstd"
	default:
		return input, nothing, nil
	}
	if subprocess.Which(program) == "" {
		return nil, nil, fmt.Errorf("The program %s, which this archive needs, is not available", program)
	}
	command := exec.CommandContext(ctx, subprocess.Which(program), "--decompress", "--stdout")
	command.Stdin = input
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	return output, func() error {
		output.Close()
		return command.Wait()
	}, err
}

func (a Archive) eachInZip(visit func(Member, io.Reader) error) error {
	reader, err := zip.OpenReader(a.Path)
	if err != nil {
		return err
	}
	defer reader.Close()
	for _, file := range reader.File {
		if err := visitZipped(file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(file *zip.File, visit func(Member, io.Reader) error) error {
	const encrypted, madeOnUnix = 1, 3
	if file.Flags&encrypted != 0 {
		return errors.New("password-protected archives are not available")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	member := Member{Stored: file.Name, Mode: file.Mode() &^ (fs.ModeSetuid | fs.ModeSetgid), Modified: file.Modified}
	if file.CreatorVersion>>8 != madeOnUnix || member.Mode.Perm() == 0 {
		member.Mode = plainMode(member.Mode)
	}
	if member.Mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
		member.Link = string(target)
		if err != nil {
			return err
		}
	}
	return visit(member, content)
}

// plainMode is the mode of a member whose own is unknown or unwanted.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		return fs.ModeDir | 0o755
	}
	return mode.Type() | 0o644
}
