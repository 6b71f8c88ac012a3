package archive

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// defaultTrim is how many names trim_output: True leaves.
const defaultTrim = 100

// unpacking is one call of archive.extracted.
type unpacking struct {
	arguments
	call        *state.Call
	destination string // ends in a slash
	source      filesource.Source
	expected    filesource.Hash
	archive     Archive
	how         Extraction
	members     []Member
}

// topLevel lists what the archive puts directly into the destination, with a slash after directories.
func (u *unpacking) topLevel() (names []string) {
	for _, member := range u.members {
		if top := strings.SplitAfter(member.Shown(), "/")[0]; member.Name != "" {
			names = append(names, top)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// survey finds whether any member is missing, and which exist as another kind of file.
func (u *unpacking) survey() (missing bool, mismatched []string) {
	for _, member := range u.members {
		if info, err := os.Lstat(u.destination + member.Name); err != nil {
			missing = true
		} else if member.Name != "" && member.HardLink == "" && info.Mode().Type() != member.Mode.Type() {
			mismatched = append(mismatched, member.Shown())
		}
	}
	return missing, mismatched
}

func (u *unpacking) ensure(ctx context.Context) (state.Result, error) {
	top := u.topLevel()
	if len(top) == 0 {
		return state.Failed("No files were extracted from %s", u.source), nil
	}
	if u.EnforceToplevel && (len(top) > 1 || !strings.HasSuffix(top[0], "/")) {
		return state.Failed("Archive does not have a single top-level directory. To allow this archive to be extracted, set "+
			"'enforce_toplevel' to False. To avoid a '%s-bomb' it may also be advisable to set a top-level directory by adding it to "+
			"the 'name' value (for example, setting 'name' to %ssome_dir instead of %[2]s).", u.archive.Format, u.destination), nil
	}
	missing, mismatched := u.survey()
	if len(mismatched) > 0 && !u.Force && !u.Clean && !u.CleanParent {
		return state.Failed("The below paths (relative to %s) exist, but are the incorrect type (file instead of directory, symlink "+
			"instead of file, etc.). To proceed with extraction, set 'force' to True. Note that this will remove these paths before "+
			"extracting.\n\n- %s", u.destination, strings.Join(mismatched, "\n- ")), nil
	}
	reason, last := "", u.lastExtracted()
	switch {
	case missing:
		reason = ", due to absence of one or more files/dirs"
	case u.Overwrite || len(mismatched) > 0:
	case u.HashUpdate && u.expected.Sum != "" && last != "" && last != u.expected.Sum:
		reason = ", due to source_hash update"
	default:
		return u.conclude(state.Done("All files in archive are already present"), top)
	}
	if u.call.Test {
		if u.Clean {
			reason = ", after cleaning destination path(s)" + reason
		}
		return state.Pending("Archive %s would be extracted to %s%s", u.source, u.destination, reason), nil
	}
	if u.Clean {
		mismatched = top
	}
	result, err := u.extract(ctx, mismatched)
	if err != nil {
		return result, err
	}
	result.Comment = fmt.Sprintf("%s extracted to %s%s%s", u.source, u.destination, reason, result.Comment)
	return u.conclude(result, top)
}

func (u *unpacking) extract(ctx context.Context, obstacles []string) (result state.Result, err error) {
	if result, err = u.clear(obstacles); err != nil {
		return result, err
	}
	if !fsops.IsDir(u.destination) {
		if err := fsops.MakeDirs(u.destination, fsops.Owner{User: u.User}.With("")); err != nil {
			return result, err
		}
		result = result.With("directories_created", []string{u.destination})
	}
	if err := u.unpack(ctx); err != nil {
		return result, err
	}
	var names []string
	for _, member := range u.members {
		if u.archive.Format == "tar" && u.TarOptions == "" {
			member.Stored = strings.TrimSuffix(member.Stored, "/")
		}
		if member.Name != "" || u.archive.Strip == 0 {
			names = append(names, member.Stored)
		}
	}
	limit, _ := u.TrimOutput.(int64)
	if u.TrimOutput == true {
		limit = defaultTrim
	}
	if limit > 0 {
		names, result.Comment = names[:min(len(names), int(limit))], fmt.Sprintf(". Output was trimmed to %d number of lines", limit)
	}
	return result.With("extracted_files", names), nil
}

// unpack writes the members. Salt unpacks a tar archive itself, and hands a zip archive to archive.unzip.
func (u *unpacking) unpack(ctx context.Context) error {
	if u.archive.Format == "zip" && u.call.Functions().IsExtension("archive.unzip") {
		return statecall.Do(ctx, u.call, "archive.unzip", function.Positional(u.archive.Path, u.destination).With("extract_perms", u.ExtractPerms))
	}
	return u.archive.Extract(ctx, u.destination, u.how)
}

// clear removes the destination for clean_parent, or else the given paths inside it.
func (u *unpacking) clear(obstacles []string) (result state.Result, err error) {
	if !fsops.IsDir(u.destination) {
		return result, nil
	}
	if u.CleanParent {
		return result.With("removed", "Directory "+u.destination+" was removed prior to the extraction"), fsops.Remove(filepath.Clean(u.destination))
	}
	root, err := os.OpenRoot(u.destination)
	if err != nil {
		return result, err
	}
	defer root.Close()
	var removed []string
	for _, name := range obstacles {
		if _, err := root.Lstat(filepath.Clean(name)); err == nil {
			if err := root.RemoveAll(filepath.Clean(name)); err != nil {
				return result, err
			}
			removed = append(removed, u.destination+name)
			result = result.With("removed", removed)
		}
	}
	return result, nil
}

// conclude gives what was unpacked its owner, and notes which archive it came from.
func (u *unpacking) conclude(result state.Result, top []string) (state.Result, error) {
	roots := []string{u.OwnershipOn}
	if u.OwnershipOn == "" {
		roots = nil
		for _, name := range top {
			roots = append(roots, filepath.Join(u.destination, name))
		}
	}
	for _, root := range roots {
		changed, err := u.enforceOwner(root)
		if changed {
			result = result.With("updated ownership", true)
		}
		if err != nil {
			return result, fmt.Errorf("%s\n\nOwnership could not be enforced: %w", result.Comment, err)
		}
	}
	if u.call.Test && result.Changed() {
		result.Outcome = state.WouldChange
		result.Comment += ". Ownership would be updated on one or more files/directories."
	}
	if u.call.Test || u.expected.Sum == "" || !u.HashUpdate && !u.SkipListVerify || u.lastExtracted() == u.expected.Sum {
		return result, nil
	}
	if err := os.MkdirAll(filepath.Dir(u.notePath()), 0o700); err != nil {
		return result, err
	}
	return result, fsops.WriteText(u.notePath(), u.expected.Sum)
}

func (u *unpacking) enforceOwner(root string) (changed bool, err error) {
	if u.User == nil && u.Group == nil {
		return false, nil
	}
	entries := []fsops.Entry{{Path: root}}
	if fsops.IsDir(root) && !fsops.IsLink(root) {
		below, err := fsops.Walk(root, -1)
		entries = append(entries, below...)
		if err != nil {
			return false, err
		}
	}
	for _, entry := range entries {
		current, err := fsops.Stat(entry.Path, false)
		if err == nil && u.With("").Diff(current).Len() > 0 {
			changed = true
			if !u.call.Test {
				_, err = u.With("").Apply(entry.Path, false)
			}
		}
		if err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// notePath is where the digest of the archive that was last unpacked here is kept. v1 is the format: the digest alone.
func (u *unpacking) notePath() string {
	key := sha256.Sum256([]byte(u.source.URL + "\x00" + u.destination))
	return filepath.Join(u.call.Config().CacheDir, "archive_hash", "v1", fmt.Sprintf("%x", key))
}

func (u *unpacking) lastExtracted() string {
	sum, _ := fsops.Read(u.notePath()) // without a note, nothing is known
	return sum
}
