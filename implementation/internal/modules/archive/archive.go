// Package archive reads and unpacks tar and zip archives, and holds the archive.* functions.
package archive

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

// Functions returns the archive.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("archive.list", "List the members of a tar or zip archive.", list),
		function.New("archive.unzip", "Unpack a zip archive.", unzip),
		function.New("archive.tar", "Run tar with the given options on an archive.", runTar),
		function.New("archive.cmd_zip", "Pack files into a zip archive with the zip program.", runZip),
		function.New("archive.gzip", "Compress a file with gzip.", compressor("gzip")),
		function.New("archive.gunzip", "Decompress a file with gunzip.", compressor("gunzip")),
	}
}

// Shown is the member's name with a slash after a directory's.
func (m Member) Shown() string {
	if m.Mode.IsDir() {
		return m.Name + "/"
	}
	return m.Name
}

func list(ctx context.Context, env *execution.Env, a struct {
	Name    string `arg:"name,required"`
	Format  string `arg:"archive_format"`
	Strip   int    `arg:"strip_components,keyword"`
	Saltenv string `arg:"saltenv,keyword" default:"base"`
}) ([]string, error) {
	local, err := env.Files().CacheFile(ctx, a.Name, a.Saltenv)
	if err != nil {
		return nil, err
	}
	members, err := Archive{Path: local, Format: cmp.Or(a.Format, GuessFormat(a.Name)), Strip: a.Strip}.Members(ctx)
	if err != nil {
		return nil, fmt.Errorf("Failed to list contents of %s: %w", a.Name, err)
	}
	names := []string{}
	for _, member := range members {
		if member.Name != "" {
			names = append(names, member.Shown())
		}
	}
	slices.Sort(names)
	return names, nil
}

func unzip(ctx context.Context, _ *execution.Env, a struct {
	Path         string `arg:"zip_file,required"`
	Destination  string `arg:"dest,required"`
	ExtractPerms bool   `arg:"extract_perms,keyword" default:"true"`
}) (names []string, err error) {
	zipped := Archive{Path: a.Path, Format: "zip"}
	members, err := zipped.Members(ctx)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		names = append(names, member.Stored)
	}
	return names, zipped.Extract(ctx, a.Destination, Extraction{IgnoreModes: !a.ExtractPerms})
}

type programArgs struct {
	Cwd   string `arg:"cwd,keyword"`
	Runas string `arg:"runas,keyword"`
}

// run runs a program on sources, which may be globs, and returns the lines of its output.
func (p programArgs) run(ctx context.Context, argv, sources []string) ([]string, error) {
	for _, source := range sources {
		matches, _ := filepath.Glob(source) // the program reports what matches nothing
		if len(matches) == 0 || !filepath.IsAbs(source) {
			matches = []string{source}
		}
		argv = append(argv, matches...)
	}
	out, err := systool.RunCommand(ctx, subprocess.Command{Argv: argv, Dir: p.Cwd, User: p.Runas})
	return append([]string{}, textedit.BareLines(out)...), err
}

func runTar(ctx context.Context, _ *execution.Env, a struct {
	Options     string             `arg:"options,required"`
	Path        string             `arg:"tarfile,required"`
	Sources     function.CommaList `arg:"sources"`
	Destination string             `arg:"dest"`
	programArgs
}) ([]string, error) {
	argv := slices.Concat([]string{"tar"}, strings.Fields(a.Options), []string{a.Path})
	if a.Destination != "" {
		argv = append(argv, "-C", a.Destination)
	}
	return a.run(ctx, argv, a.Sources)
}

func runZip(ctx context.Context, _ *execution.Env, a struct {
	Path    string             `arg:"zip_file,required"`
	Sources function.CommaList `arg:"sources,required"`
	programArgs
}) ([]string, error) {
	return a.run(ctx, []string{"zip", "-r", a.Path}, a.Sources)
}

type compressArgs struct {
	Path    string `arg:"sourcefile,required"`
	Options string `arg:"options,keyword"`
	programArgs
}

func compressor(program string) func(context.Context, *execution.Env, compressArgs) ([]string, error) {
	return func(ctx context.Context, _ *execution.Env, a compressArgs) ([]string, error) {
		return a.run(ctx, slices.Concat([]string{program}, strings.Fields(a.Options), []string{"--", a.Path}), nil)
	}
}
