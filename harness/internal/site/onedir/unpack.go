package onedir

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"
)

// topFolder is the archive's only one. Salt's commands lie directly in it.
const topFolder = "salt"

// What an archive may unpack to, which is many times what a release does.
const (
	maxUnpackedBytes = 8 << 30
	maxEntries       = 500_000
)

// unpack writes a .tar.xz into an empty folder. Nothing is written outside it, and no link leads out of it.
func unpack(ctx context.Context, archive io.Reader, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, err := xz.NewReader(bufio.NewReaderSize(archive, 1<<20))
	if err != nil {
		return fmt.Errorf("it is not a .tar.xz: %w", err)
	}
	entries := tar.NewReader(plain)
	var links []string
	var size int64
	for count := 0; ctx.Err() == nil; count++ {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// The stream's own checksum comes after the last entry.
			_, err := io.Copy(io.Discard, io.LimitReader(plain, maxUnpackedBytes))
			return cmp.Or(damaged(err), checkLinks(root, links))
		} else if err != nil {
			return damaged(err)
		}
		if size += entry.Size; size > maxUnpackedBytes || count > maxEntries {
			return fmt.Errorf("it holds more than %d GiB or %d files", maxUnpackedBytes>>30, maxEntries)
		}
		if err := place(root, entry, entries); err != nil {
			return fmt.Errorf("%q: %w", entry.Name, err)
		} else if entry.Typeflag == tar.TypeSymlink || entry.Typeflag == tar.TypeLink {
			links = append(links, path.Clean(entry.Name))
		}
	}
	return context.Cause(ctx)
}

func damaged(err error) error {
	if err == nil || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return fmt.Errorf("it is damaged or cut short: %w", err)
}

func place(root *os.Root, entry *tar.Header, content io.Reader) error {
	name := path.Clean(entry.Name)
	switch {
	case entry.Typeflag == tar.TypeXGlobalHeader || name == ".":
		return nil
	case !filepath.IsLocal(name), entry.Typeflag == tar.TypeLink && !filepath.IsLocal(entry.Linkname):
		return errors.New("the path escapes the archive")
	case entry.Typeflag == tar.TypeSymlink && (path.IsAbs(entry.Linkname) || !filepath.IsLocal(path.Join(path.Dir(name), entry.Linkname))):
		return fmt.Errorf("the link to %q escapes the archive", entry.Linkname)
	case !strings.HasPrefix(name+"/", topFolder+"/"):
		return fmt.Errorf("it lies outside %s/, which holds all of a onedir archive", topFolder)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(entry.Linkname, name)
	case tar.TypeLink:
		return root.Link(entry.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fs.FileMode(entry.Mode)&0o755|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		// Python's byte code is good only while its source keeps its time.
		return cmp.Or(damaged(err), file.Close(), root.Chtimes(name, entry.ModTime, entry.ModTime))
	}
	return errors.New("it is neither a file, a folder nor a link")
}

// checkLinks finds those that lead out only by way of others.
func checkLinks(root *os.Root, links []string) error {
	for _, link := range links {
		if _, err := root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%q: the link escapes the archive: %w", link, errors.Unwrap(err))
		}
	}
	return nil
}
