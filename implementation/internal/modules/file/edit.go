package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

func editing() []*execution.Func {
	return []*execution.Func{
		local("file.write", "Replace a file's contents with the given lines.", write),
		local("file.append", "Add lines to the end of a file.", appendLines),
		local("file.prepend", "Add lines to the start of a file.", prependLines),
		local("file.replace", "Replace the matches of a regular expression in a file.", replace),
		local("file.blockreplace", "Replace the text between two marker lines of a file.", blockReplace),
		function.New("file.line", "Ensure, insert, replace or delete one line of a file.", line),
		local("file.comment", "Comment out the lines that match a regular expression.", func(a commentArgs) (any, error) {
			return a.apply(a.Comment)
		}),
		local("file.uncomment", "Uncomment the lines that match a regular expression.", func(a commentArgs) (any, error) {
			return a.apply(a.Uncomment)
		}),
		local("file.comment_line", "Comment out, or with cmnt=False uncomment, the lines that match a regular expression.", commentLine),
		local("file.search", "Report whether a regular expression matches in a file.", search),
		local("file.contains", "Report whether a file holds a text.", contains),
		local("file.contains_regex", "Report whether a line of a file matches a regular expression.", containsRegex),
		function.New("file.grep", "Run grep on the files that match a path.", grep),
	}
}

type linesArgs struct {
	pathArgs
	Lines []any `arg:"*lines"`
	// Named gives lines that would otherwise be read as keywords.
	Named []any `arg:"args"`
}

func (a linesArgs) text() (text string, count int) {
	if a.Named != nil {
		a.Lines = a.Named
	}
	var out strings.Builder
	for _, line := range a.Lines {
		out.WriteString(pyval.Str(line) + "\n")
	}
	return out.String(), len(a.Lines)
}

func write(a linesArgs) (string, error) {
	text, count := a.text()
	return fmt.Sprintf(`Wrote %d lines to "%s"`, count, a.Path), fsops.WriteText(a.path(), text)
}

// appendLines adds to the file in place, which loses nothing that others append meanwhile.
func appendLines(a linesArgs) (string, error) {
	text, count := a.text()
	file, err := os.OpenFile(a.path(), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1) // a file that cannot be read back needs no newline
	}
	if last[0] != '\n' {
		text = "\n" + text
	}
	_, err = file.WriteString(text)
	return fmt.Sprintf(`Wrote %d lines to "%s"`, count, a.Path), errors.Join(err, file.Close())
}

func prependLines(a linesArgs) (string, error) {
	text, count := a.text()
	existing, err := fsops.Read(a.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return fmt.Sprintf(`Prepended %d lines to "%s"`, count, a.Path), fsops.WriteText(a.path(), text+existing)
}

type editArgs struct {
	Backup      fsops.BackupSuffix `arg:"backup" default:".bak"`
	DryRun      bool               `arg:"dry_run"`
	ShowChanges bool               `arg:"show_changes" default:"true"`
}

// apply answers with the diff, or without show_changes with whether there is one.
func (a editArgs) apply(file fsops.Edit, change func(string) (string, error)) (any, error) {
	file.Backup, file.DryRun = a.Backup, a.DryRun
	diff, err := file.Apply(change)
	if !a.ShowChanges {
		return diff != "", err
	}
	return diff, err
}

func replace(a struct {
	pathArgs
	textedit.Replacement
	editArgs
	SearchOnly      bool `arg:"search_only,keyword"`
	IgnoreIfMissing bool `arg:"ignore_if_missing,keyword"`
}) (any, error) {
	file := fsops.Edit{Path: a.path(), Encoding: a.Encoding}
	if a.IgnoreIfMissing && !fsops.Exists(file.Path) {
		return false, nil
	} else if !a.SearchOnly {
		return a.apply(file, a.Apply)
	}
	text, err := file.Text()
	if err != nil {
		return false, err
	}
	return a.Finds(text)
}

func blockReplace(a struct {
	pathArgs
	textedit.Block
	editArgs
	AppendNewline *bool `arg:"append_newline" default:"false"`
}) (any, error) {
	return a.apply(fsops.Edit{Path: a.path()}, func(text string) (string, error) { return a.Apply(text, a.AppendNewline) })
}

func line(_ context.Context, env *execution.Env, a struct {
	pathArgs
	textedit.Line
	ShowChanges bool `arg:"show_changes" default:"true"`
	Backup      bool `arg:"backup"`
	Quiet       bool `arg:"quiet"`
}) (any, error) {
	if !fsops.IsFile(a.path()) && a.Quiet {
		return false, nil
	} else if !fsops.IsFile(a.path()) {
		return nil, fmt.Errorf(`File "%s" does not exists or is not a file.`, a.Path)
	}
	edit := editArgs{ShowChanges: a.ShowChanges, DryRun: env.Settings().Test}
	if a.Backup {
		edit.Backup = fsops.DatedSuffix(time.Now())
	}
	return orFalse(edit.apply(fsops.Edit{Path: a.path()}, a.Apply))
}

func orFalse(answer any, err error) (any, error) {
	if answer == "" {
		return false, err
	}
	return answer, err
}

type commentArgs struct {
	pathArgs
	textedit.Commenting
	Backup fsops.BackupSuffix `arg:"backup" default:".bak"`
}

// apply answers with a diff of the changed lines alone, or False.
func (a commentArgs) apply(change func(string) (string, error)) (any, error) {
	var was, now []string
	_, err := fsops.Edit{Path: a.path(), Backup: a.Backup}.Apply(func(before string) (string, error) {
		after, err := change(before)
		edited := append(textedit.Lines(after), "") // a last line may have been nothing but its mark
		for i, line := range textedit.Lines(before) {
			if err == nil && line != edited[i] {
				was, now = append(was, line), append(now, edited[i])
			}
		}
		return after, err
	})
	return orFalse(strings.Join(textedit.DiffLines(was, now, "", ""), ""), err)
}

func commentLine(a struct {
	pathArgs
	textedit.Commenting
	CommentOut bool               `arg:"cmnt" default:"true"`
	Backup     fsops.BackupSuffix `arg:"backup" default:".bak"`
}) (any, error) {
	edit := commentArgs{pathArgs: a.pathArgs, Commenting: a.Commenting, Backup: a.Backup}
	if a.CommentOut {
		return edit.apply(a.Comment)
	}
	return edit.apply(a.Uncomment)
}

type searchArgs struct {
	pathArgs
	Pattern         string         `arg:"pattern,required"`
	Flags           textedit.Flags `arg:"flags" default:"8"`
	BufferSize      any            `arg:"bufsize" default:"1"` // files are always read whole
	IgnoreIfMissing bool           `arg:"ignore_if_missing"`
	Multiline       bool           `arg:"multiline"`
}

func search(a searchArgs) (bool, error) {
	if a.IgnoreIfMissing && !fsops.Exists(a.path()) {
		return false, nil
	}
	text, err := fsops.ReadText(a.path())
	if err != nil {
		return false, err
	}
	if a.Multiline {
		a.Flags |= textedit.Flags(pyval.Multiline)
	}
	return textedit.Search(text, a.Pattern, pyval.Flags(a.Flags))
}

func contains(a struct {
	pathArgs
	Text string `arg:"text,required"`
}) (bool, error) {
	text, err := fsops.Read(a.path())
	return err == nil && strings.Contains(text, strings.TrimSpace(a.Text)), nil
}

func containsRegex(a struct {
	pathArgs
	Regex   string `arg:"regex,required"`
	Leading string `arg:"lchar" default:""`
}) (bool, error) {
	text, _ := fsops.Read(a.path()) // a file that cannot be read holds no match
	for line := range strings.Lines(text) {
		if matched, err := textedit.Search(strings.TrimLeft(line, a.Leading), a.Regex, 0); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}

func grep(ctx context.Context, env *execution.Env, a struct {
	pathArgs
	Pattern string   `arg:"pattern,required"`
	Options []string `arg:"*opts"`
}) (any, error) {
	paths, _ := filepath.Glob(a.path()) // grep reports a path that matches nothing
	if len(paths) == 0 {
		paths = []string{a.path()}
	}
	argv := slices.Concat([]string{"grep"}, a.Options, []string{"-e", a.Pattern, "--"}, paths)
	return env.Call(ctx, "cmd.run_all", function.Positional(argv).With("python_shell", false))
}
