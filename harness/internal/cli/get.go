package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/site/onedir"
	"github.com/saltsim/saltsim/reports/x/result"
)

func getCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "get [VERSION | ARCHIVE ...]",
		Short: "Fetch releases of Salt, or list those in the cache",
		Long: "Fetch Salt's official onedir archive of each VERSION, check its checksum, and unpack it into the user's cache,\n" +
			"where --target VERSION finds it. An ARCHIVE is such a file on this machine. With no argument, lists the cache.\n" +
			onedir.MirrorVariable + " names a URL or a folder that holds V/" + onedir.Version("V").Archive() + " with its checksum file.",
		Example: "  saltsim get 3006.27 3008.2\n  saltsim get ./" + onedir.Version("3008.2").Archive() + "\n  saltsim get",
		RunE:    func(cmd *cobra.Command, args []string) error { return get(cmd.Context(), args) },
	}
}

func get(ctx context.Context, wanted []string) error {
	cache, err := onedir.UserCache()
	if err != nil {
		return err
	}
	progress := newProgress()
	cache.Progress = progress.transfer
	if len(wanted) == 0 {
		return listCache(cache, progress)
	}
	var problems []error
	for _, text := range wanted {
		version, err := getOne(ctx, cache, text, progress)
		if progress.clear(); err == nil {
			printRelease(cache, version)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func getOne(ctx context.Context, cache onedir.Cache, text string, progress *progress) (onedir.Version, error) {
	if _, err := os.Stat(text); onedir.IsVersion(text) || err != nil && !strings.ContainsAny(text, "/") && !strings.HasSuffix(text, ".xz") {
		version, err := onedir.ParseVersion(text)
		if err != nil {
			return "", err
		}
		return version, cache.Fetch(ctx, version)
	}
	version, checked, err := cache.Add(ctx, text)
	if err == nil && !checked {
		progress.say("%s has no checksum file beside it, so it was taken as it is", text)
	}
	return version, err
}

func listCache(cache onedir.Cache, progress *progress) error {
	versions, err := cache.List()
	if err == nil && len(versions) == 0 {
		progress.say("%s holds no release; `saltsim get 3008.2` fetches one", cache.Dir)
	}
	for _, version := range versions {
		printRelease(cache, version)
	}
	return err
}

func printRelease(cache onedir.Cache, version onedir.Version) {
	fmt.Printf("%-10s %s\n", version, result.Plain(cache.Executables(version)))
}
