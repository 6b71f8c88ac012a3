package saltcmd

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

const defaultChunkSize = 65536

// copier is one use of salt-cp.
type copier struct {
	client    *localclient.Client
	job       localclient.Job
	compress  bool
	chunkSize int64
	// results maps each minion to its outcome by remote path.
	results *value.Map
	failed  bool
}

// Copy is the salt-cp command.
func Copy(ctx context.Context, inv *command.Invocation) error {
	inv.Describe("[options] '<target>' SOURCE [SOURCE ...] DEST", "Copy files to minions. Every minion receives the job, so send no secrets.")
	target := declareTargeting(inv, "C")
	chunked := inv.Flags.BoolP("chunked", "C", false, "send in pieces, which allows large and binary files and directories")
	plain := inv.Flags.BoolP("no-compression", "n", false, "do not compress the pieces")
	inv.AddOutputFlags()
	if err := inv.Parse(); err != nil {
		return err
	}
	if len(inv.Args) < 3 {
		return command.Usagef("Insufficient arguments")
	}
	job, err := target.job(inv.Args[0])
	if err != nil {
		return err
	}
	sources, destination := inv.Args[1:len(inv.Args)-1], inv.Args[len(inv.Args)-1]
	for i, source := range sources {
		if _, err := os.Stat(source); err != nil {
			return command.Failf(statusIncomplete, "%s does not exist", source)
		}
		if sources[i], err = filepath.Abs(source); err != nil {
			return err
		}
	}
	cfg, printer, err := inv.BesideMaster()
	if err != nil {
		return err
	}
	c := &copier{client: localclient.New(cfg), job: job, compress: !*plain, chunkSize: defaultChunkSize, results: value.NewMap()}
	defer c.client.Close()
	if cfg.CopyChunkSize > 0 {
		c.chunkSize = int64(cfg.CopyChunkSize)
	}
	if *chunked {
		err = c.sendTrees(ctx, sources, destination)
	} else {
		err = c.sendWhole(ctx, sources, destination)
	}
	if errors.Is(err, localclient.ErrNoMinions) && !c.failed {
		return command.Failf(command.StatusUsage, "%v", err)
	}
	if c.results.Len() > 0 {
		err = errors.Join(err, printer.Print(c.results, "", 0))
	}
	if err == nil && c.failed {
		return command.Failf(command.StatusFailed, "ERROR: Some files were not copied")
	}
	return err
}

func (c *copier) sendWhole(ctx context.Context, sources []string, destination string) error {
	contents := value.NewMap()
	for _, source := range sources {
		text, err := os.ReadFile(source)
		switch {
		case errors.Is(err, syscall.EISDIR):
			return command.Failf(command.StatusFailed,
				`%s is a directory, only files are supported in non-chunked mode. Use "--chunked" command line argument.`, source)
		case err != nil:
			return err
		case !utf8.Valid(text):
			return fmt.Errorf("%s is not text; copy it with --chunked", source)
		}
		contents.Set(source, string(text))
	}
	job := c.job
	job.Function, job.Args = "cp.recv", []any{contents, destination}
	answers, err := c.client.Run(ctx, job)
	c.results = localclient.Values(answers)
	for _, answer := range answers {
		written, isMap := answer.Value.(*value.Map)
		c.failed = c.failed || !isMap || slices.ContainsFunc(written.Keys(), func(path any) bool { return written.At(path) != true })
	}
	return err
}

func (c *copier) sendTrees(ctx context.Context, sources []string, destination string) error {
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		remote := destination
		if info.IsDir() || len(sources) > 1 || strings.HasSuffix(destination, "/") || strings.HasSuffix(destination, `\`) {
			remote = filepath.Join(destination, filepath.Base(source))
		}
		if err := c.sendTree(ctx, source, remote, nil); err != nil {
			return err
		}
	}
	return nil
}

// sendTree follows symlinks, as Salt does; above lists the directories on the way, to notice a loop.
func (c *copier) sendTree(ctx context.Context, source, remote string, above []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return c.sendFile(ctx, source, remote, info)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a directory", source)
	case slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return fmt.Errorf("%s leads back to a directory above it", source)
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		_, err = c.sendChunk(ctx, c.job, remote, nil)
		return err
	}
	for _, entry := range entries {
		if err := c.sendTree(ctx, filepath.Join(source, entry.Name()), filepath.Join(remote, entry.Name()), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

// sendFile sends each later piece only to the minions that took all the earlier ones,
// so that none is left with a file that has a hole in it and looks whole.
func (c *copier) sendFile(ctx context.Context, source, remote string, info fs.FileInfo) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	mode := int64(info.Sys().(*syscall.Stat_t).Mode & 0o7777)
	job := c.job
	for appending := false; ; appending = true {
		piece, err := io.ReadAll(io.LimitReader(file, c.chunkSize))
		if err != nil || appending && len(piece) == 0 {
			return err
		}
		receivers, err := c.sendChunk(ctx, job, remote, c.encode(piece), appending, c.compress, mode)
		if err != nil || len(receivers) == 0 {
			return err
		}
		job = job.To(receivers)
	}
}

func (c *copier) encode(piece []byte) string {
	if c.compress {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(piece) // a buffer takes everything
		writer.Close()
		piece = packed.Bytes()
	}
	return base64.StdEncoding.EncodeToString(piece)
}

// sendChunk returns the minions that succeeded.
func (c *copier) sendChunk(ctx context.Context, job localclient.Job, remote string, args ...any) ([]string, error) {
	// Keywords keep a minion from reading a path or a piece that holds "=" as a keyword of its own.
	keywords := value.NewMap("__kwarg__", true, "dest", remote, "chunk", nil)
	for i, argument := range args {
		keywords.Set([]string{"chunk", "append", "compressed", "mode"}[i], argument)
	}
	job.Function, job.Args = "cp.recv_chunked", []any{keywords}
	answers, err := c.client.Run(ctx, job)
	var receivers []string
	for minion, outcome := range localclient.Values(answers).All() {
		if !c.results.Has(minion) {
			c.results.Set(minion, value.NewMap())
		}
		c.results.At(minion).(*value.Map).Set(remote, outcome)
		if outcome == true {
			receivers = append(receivers, minion.(string))
		} else {
			c.failed = true
		}
	}
	return receivers, err
}
