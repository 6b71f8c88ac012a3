package wheel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

type genArgs struct {
	ID      string `arg:"id_"`
	KeySize int    `arg:"keysize" default:"2048"`
}

type genAcceptArgs struct {
	ID      string `arg:"id_,required"`
	KeySize int    `arg:"keysize" default:"2048"`
	Force   bool   `arg:"force"`
}

type genKeysArgs struct {
	Dir     string `arg:"keydir"`
	Name    string `arg:"keyname" default:"minion"`
	KeySize int    `arg:"keysize"`
}

type signatureArgs struct {
	Private    string `arg:"priv"`
	Public     string `arg:"pub"`
	Dir        string `arg:"signature_path"`
	AutoCreate bool   `arg:"auto_create"`
	KeySize    int    `arg:"keysize"`
}

func generators() []*function.Func[*keys] {
	return []*function.Func[*keys]{
		function.New("key.gen", "Return a new key pair, which is stored nowhere.",
			func(_ context.Context, _ *keys, a genArgs) (*value.Map, error) { return generatePair(a.KeySize) }),
		function.New("key.gen_accept", "Return a new key pair and accept it for an id; {} if the id has a key.", generateAccepted),
		function.New("key.gen_keys", "Write a key pair to a directory, unless it is there, and return its fingerprint.", generateFiles),
		function.New("key.gen_signature", "Sign the master's public key, for master_use_pubkey_signature.", signMasterKey),
	}
}

func generatePair(bits int) (*value.Map, error) {
	key, err := wire.GenerateKey(bits)
	if err != nil {
		return nil, err
	}
	return value.NewMap("priv", string(key.PEM()), "pub", key.Public().PEM()+"\n"), nil
}

func generateAccepted(ctx context.Context, k *keys, a genAcceptArgs) (*value.Map, error) {
	if !keystore.ValidID(a.ID) {
		return nil, function.BadArguments("%q is not a valid minion id", a.ID)
	}
	if k.store.Has(keystore.Accepted, a.ID) && !a.Force {
		return value.NewMap(), nil
	}
	pair, err := generatePair(a.KeySize)
	if err != nil {
		return nil, err
	}
	_, err = k.change(ctx, Listing{keystore.Accepted: {a.ID}}, "accept", func(state keystore.State, id string) error {
		return k.store.Write(state, id, pair.At("pub").(string))
	})
	return pair, err
}

func generateFiles(_ context.Context, k *keys, a genKeysArgs) (string, error) {
	if !keystore.ValidID(a.Name) {
		return "", function.BadArguments("%q cannot name a key file", a.Name)
	}
	dir := cmp.Or(a.Dir, k.config.PKIDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	key, err := wire.LoadOrCreateKey(dir, a.Name, cmp.Or(a.KeySize, k.config.KeySize), "")
	if err != nil {
		return "", err
	}
	return k.fingerprint("")(key.Public().PEM() + "\n")
}

func signMasterKey(_ context.Context, k *keys, a signatureArgs) (bool, error) {
	cfg, knownKey := k.config, filepath.Join(k.config.PKIDir, "master.pub")
	if cfg.InCluster() {
		knownKey = filepath.Join(cfg.SharedPKIDir(), "cluster.pub")
	}
	public, err := wire.LoadPublicKey(cmp.Or(a.Public, knownKey))
	if err != nil {
		return false, fmt.Errorf("No usable public-key found: %w", err)
	}
	signer, err := k.signingKey(a)
	if err != nil {
		return false, fmt.Errorf("No usable private-key found: %w", err)
	}
	path := filepath.Join(cmp.Or(a.Dir, cfg.PKIDir), cmp.Or(cfg.MasterPubkeySignature, "master_pubkey_signature"))
	if _, err := os.Stat(path); err == nil {
		return false, fmt.Errorf("%s already exists; remove it to sign again", path)
	}
	signature, err := wire.SignMasterKey(signer, cfg.PublishSigningAlgorithm, public)
	if err != nil {
		return false, err
	}
	return true, atomicfile.WriteDurably(path, []byte(signature), 0o644)
}

func (k *keys) signingKey(a signatureArgs) (*wire.PrivateKey, error) {
	cfg, passphrase := k.config, k.config.SigningKeyPass
	text, err := os.ReadFile(cmp.Or(a.Private, filepath.Join(cfg.PKIDir, cfg.MasterSignKeyName+".pem")))
	if errors.Is(err, fs.ErrNotExist) && a.Private == "" && a.AutoCreate {
		return wire.LoadOrCreateKey(cfg.PKIDir, cfg.MasterSignKeyName, cmp.Or(a.KeySize, cfg.KeySize), passphrase)
	} else if err != nil {
		return nil, err
	}
	return wire.ParsePrivateKey(text, passphrase)
}
