package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type clusterArgs struct {
	Version string `arg:"version,required"`
	Name    string `arg:"name" default:"main"`
}

func (a clusterArgs) String() string { return a.Version + "/" + a.Name }

// find returns the cluster's row of pg_lsclusters: version, name, port, status, owner, data directory and log.
func (a clusterArgs) find(ctx context.Context) ([]string, error) {
	out, err := systool.Run(ctx, "pg_lsclusters", "--no-header")
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[0] == a.Version && fields[1] == a.Name {
			return fields, nil
		}
	}
	return nil, cmp.Or(err, systool.Operands(a.Version, a.Name))
}

// options returns --name=value for each value that is given.
func options(pairs ...string) (flags []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			flags = append(flags, "--"+pair[0]+"="+pair[1])
		}
	}
	return flags
}

func clusterPresent(ctx context.Context, call *state.Call, a struct {
	clusterArgs
	Port        string `arg:"port"`
	Encoding    string `arg:"encoding"`
	Locale      string `arg:"locale"`
	Directory   string `arg:"datadir"`
	GroupAccess bool   `arg:"allow_group_access"`
	Checksums   bool   `arg:"data_checksums"`
	SegmentSize string `arg:"wal_segsize"`
}) (state.Result, error) {
	switch found, err := a.find(ctx); {
	case err != nil && (!call.Test || subprocess.Which("pg_lsclusters") != ""):
		return state.Result{}, err
	case found != nil && (differs(a.Port, found[2]) || differs(strings.TrimRight(a.Directory, "/"), found[5])):
		return state.Failed("Cluster %s has wrong parameters which couldn't be changed on fly.", a.clusterArgs), nil
	case found != nil:
		return state.Done("Cluster %s is already present", a.clusterArgs), nil
	case call.Test:
		return state.Pending("Cluster %s is set to be created", a.clusterArgs), nil
	}
	argv := slices.Concat([]string{"pg_createcluster"}, options("port", a.Port, "encoding", a.Encoding, "locale", a.Locale, "datadir", a.Directory),
		[]string{a.Version, a.Name, "--"}, options("wal-segsize", a.SegmentSize),
		strings.Fields(map[bool]string{true: "--allow-group-access "}[a.GroupAccess]+map[bool]string{true: "--data-checksums"}[a.Checksums]))
	// Unlike other tools it keeps this process's locale, which becomes the cluster's unless one is given.
	if done, err := subprocess.Run(ctx, subprocess.Command{Argv: argv, MergeStderr: true}); err != nil || done.Code != 0 {
		return state.Failed("Failed to create cluster %s: %s", a.clusterArgs, done.Stdout), err
	}
	return state.Done("The cluster %s has been created", a.clusterArgs).With(a.String(), "Present"), nil
}

func clusterAbsent(ctx context.Context, call *state.Call, a clusterArgs) (state.Result, error) {
	switch found, err := a.find(ctx); {
	case found == nil:
		return state.Done("Cluster %s is not present, so it cannot be removed", a), err
	case call.Test:
		return state.Pending("Cluster %s is set to be removed", a), nil
	}
	if _, err := systool.Run(ctx, "pg_dropcluster", "--stop", a.Version, a.Name); err != nil {
		return state.Result{}, err
	}
	return state.Done("Cluster %s has been removed", a).With(a.Name, "Absent"), nil
}

func initialised(ctx context.Context, call *state.Call, a struct {
	state.Named
	Role      string `arg:"user"`
	Password  string `arg:"password"`
	Auth      string `arg:"auth" default:"password"`
	Encoding  string `arg:"encoding" default:"UTF8"`
	Locale    string `arg:"locale"`
	RunAs     string `arg:"runas" default:"postgres"`
	WALDir    string `arg:"waldir"`
	Checksums bool   `arg:"checksums"`
}) (state.Result, error) {
	if fsops.IsFile(filepath.Join(a.Name, "PG_VERSION")) {
		return state.Done("Postgres data directory %s is already present", a.Name), nil
	} else if call.Test {
		return state.Pending("Postgres data directory %s is set to be initialized", a.Name), nil
	}
	command := systool.As(a.RunAs, append([]string{program(ctx, call.Env, "initdb")},
		options("pgdata", a.Name, "username", cmp.Or(a.Role, a.RunAs), "auth", a.Auth, "encoding", a.Encoding, "locale", a.Locale, "waldir", a.WALDir)...)...)
	if a.Checksums {
		command.Argv = append(command.Argv, "--data-checksums")
	}
	if a.Password != "" {
		file := filepath.Join(os.TempDir(), "saltgo-initdb-"+rand.Text())
		defer os.Remove(file)
		if err := fsops.Replace(file, fsops.Bytes([]byte(a.Password)), fsops.Owner{User: a.RunAs}.With("0400")); err != nil {
			return state.Result{}, err
		}
		command.Argv = append(command.Argv, "--pwfile="+file)
	}
	if _, err := systool.RunCommand(ctx, command); err != nil {
		return state.Failed("Postgres data directory %s initialization failed: %v", a.Name, err), nil
	}
	return state.Done("Postgres data directory %s has been initialized", a.Name).With(a.Name, "Present"), nil
}
