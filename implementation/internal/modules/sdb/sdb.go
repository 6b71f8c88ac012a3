// Package sdb reads and writes sdb:// values.
package sdb

import (
	"context"
	"crypto/rand"
	"errors"
	"math/big"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	database "github.com/saltsim/saltsim/implementation/internal/secrets/sdb"
)

// Functions returns the sdb.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("sdb.get", "Return the value that sdb://PROFILE/KEY refers to.", get),
		function.New("sdb.set", "Store a value.", set),
		function.New("sdb.delete", "Remove a value.", remove),
		function.New("sdb.get_or_set_hash", "Return a value, or store and return a random one.", getOrSetHash),
	}
}

type uriArg struct {
	URI any `arg:"uri,required"`
}

func get(ctx context.Context, env *execution.Env, a struct {
	uriArg
	Strict bool `arg:"strict"`
}) (any, error) {
	if a.Strict {
		return env.SDB().Get(ctx, a.URI)
	}
	return env.SDB().Resolve(ctx, a.URI)
}

func set(ctx context.Context, env *execution.Env, a struct {
	uriArg
	Value any `arg:"value,required"`
}) (any, error) {
	return falseIfUnresolved(env.SDB().Set(ctx, a.URI, a.Value))
}

func remove(ctx context.Context, env *execution.Env, a uriArg) (any, error) {
	return falseIfUnresolved(env.SDB().Delete(ctx, a.URI))
}

func falseIfUnresolved(result any, err error) (any, error) {
	if errors.Is(err, database.ErrUnresolved) {
		return false, nil
	}
	return result, err
}

func getOrSetHash(ctx context.Context, env *execution.Env, a struct {
	uriArg
	Length int    `arg:"length" default:"8"`
	Chars  string `arg:"chars" default:"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)"`
}) (any, error) {
	if found, err := env.SDB().Get(ctx, a.URI); found != nil || err != nil {
		return falseIfUnresolved(found, err)
	}
	choices := []rune(a.Chars)
	if len(choices) == 0 || a.Length < 0 || a.Length > 1<<20 {
		return nil, function.BadArguments("chars must not be empty, and length must be from 0 to 1048576")
	}
	secret := make([]rune, a.Length)
	for i := range secret {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(choices)))) // never fails
		secret[i] = choices[n.Int64()]
	}
	_, err := env.SDB().Set(ctx, a.URI, string(secret))
	return string(secret), err
}
