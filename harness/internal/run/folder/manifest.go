package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	manifestFile   = "plan.json"
	manifestFormat = 1
)

// Manifest is what a command set out to do. It is saved before anything starts, so that the records can be put
// together again after a crash, and what never ran can be named.
type Manifest struct {
	Format  int    `json:"format"`
	Command string `json:"command"`
	// Pillar is the folder of --pillar, whose values are in the records of earlier releases.
	Pillar string `json:"pillar,omitempty"`
	Rows   []Row  `json:"scenarios"`
}

// Row becomes one scenario of result.json.
type Row struct {
	Name    string `json:"name"`
	Variant string `json:"variant,omitempty"`
	Target  string `json:"target"`
	Command string `json:"command,omitempty"`
	// Required is set if skipping the scenario makes the run inconclusive.
	Required bool `json:"required,omitempty"`
	// Trials has one element, or one for each proof.
	Trials []Trial `json:"trials"`
}

// Trial names the records of one trial.
type Trial struct {
	// Folders has one folder for each transport, relative to the manifest.
	Folders []string `json:"folders"`
	// Proof and Fails are those of a proof.
	Proof string `json:"proof,omitempty"`
	Fails string `json:"fails,omitempty"`
}

// WriteManifest follows Claim. Any --set may turn out to give a pillar value, so the commands go without them.
func WriteManifest(dir string, manifest Manifest) error {
	manifest.Command, manifest.Rows = settings{}.command(manifest.Command), slices.Clone(manifest.Rows)
	for i, row := range manifest.Rows {
		manifest.Rows[i].Command = settings{}.command(row.Command)
	}
	return saveManifest(dir, manifest)
}

// completeManifest gives a manifest, if there is one, the commands of results that hold no secret.
func completeManifest(dir string, run result.Run) error {
	manifest, err := readManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	manifest.Command = run.Command
	for i, row := range manifest.Rows {
		at := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.Name == row.Name && s.Variant == row.Variant })
		if at >= 0 {
			manifest.Rows[i].Command = run.Scenarios[at].Command
		}
	}
	return saveManifest(dir, manifest)
}

func saveManifest(dir string, manifest Manifest) error {
	manifest.Format = manifestFormat
	return replaceFile(dir, manifestFile, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(manifest)
	})
}

func readManifest(dir string) (manifest Manifest, err error) {
	path := filepath.Join(dir, manifestFile)
	if err = readJSON(path, &manifest); err == nil && manifest.Format != manifestFormat {
		err = fmt.Errorf("%s has format %d, and this release reads format %d", path, manifest.Format, manifestFormat)
	}
	return manifest, err
}

// manifestAbove finds the manifest of the run to which a folder belongs. The folder's name in that manifest starts with below.
func manifestAbove(dir string) (manifest Manifest, below string) {
	const deepest = 4 // runs/SCENARIO/VARIANT/TRANSPORT
	dir, _ = filepath.Abs(dir)
	for range deepest + 1 {
		if manifest, err := readManifest(dir); err == nil {
			return manifest, below
		}
		dir, below = filepath.Dir(dir), filepath.Join(filepath.Base(dir), below)
	}
	return Manifest{}, ""
}

// commandFor is that of the row with a record's folder, or "".
func (m Manifest) commandFor(folder string) string {
	for _, row := range m.Rows {
		if slices.ContainsFunc(row.Trials, func(t Trial) bool { return slices.Contains(t.Folders, folder) }) {
			return row.Command
		}
	}
	return ""
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
