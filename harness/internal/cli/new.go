package cli

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

const schemaFile = "scenario.schema.json"

//go:embed new.yaml
var newScenario []byte

func newCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME",
		Short: "Write a commented scenario to start from",
		Long: "Write a commented scenario to NAME.yaml, and beside it " + schemaFile + ", from which editors complete keys.\n" +
			"NAME may start with a folder. No scenario is ever overwritten.",
		Example: "  saltsim new lost-returns\n  saltsim new scenarios/highstate",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return writeNew(args[0]) },
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of scenario files",
		Example: "  saltsim schema > " + schemaFile,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := catalog.Language.Schema()
			if err == nil {
				_, err = os.Stdout.Write(text)
			}
			return broke(err)
		},
	}
}

func writeNew(path string) error {
	if !catalog.IsFile(path) {
		path += ".yaml"
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if name == "" {
		return errors.New("the scenario needs a name")
	}
	quoted, err := yaml.Marshal(name)
	if err != nil {
		return broke(err)
	}
	text := bytes.Replace(newScenario, []byte("@NAME@\n"), quoted, 1)
	if _, err := catalog.Parse(path, text, nil); err != nil {
		return err
	} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close(), refreshSchema(filepath.Join(filepath.Dir(path), schemaFile))); err != nil {
		return broke(err)
	}
	fmt.Println(result.Plain("wrote " + path + "; try it with: " + shell.Line("saltsim", "run", path)))
	return nil
}

// refreshSchema writes the schema, unless a file that saltsim did not write has its name.
func refreshSchema(path string) error {
	if old, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		var header struct{ Title string }
		if json.Unmarshal(old, &header) != nil || header.Title != scenario.SchemaTitle {
			newProgress().say("%s is not saltsim's, and stays as it is", path)
			return nil
		}
	}
	text, err := catalog.Language.Schema()
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
