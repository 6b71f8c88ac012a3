package master

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// identity is the master's key pair and the signatures of its public key.
type identity struct {
	// key is the one that minions know: the cluster's, or else the same as own.
	key, own *wire.PrivateKey
	// signatures holds pub_sig by signing algorithm, under master_sign_pubkey.
	signatures map[string]string
}

func loadIdentity(cfg *config.Master) (*identity, error) {
	key, err := wire.LoadOrCreateKey(cfg.PKIDir, "master", cfg.KeySize, cfg.KeyPass)
	if err != nil {
		return nil, err
	}
	id := &identity{key: key, own: key, signatures: map[string]string{}}
	if cfg.InCluster() {
		if id.key, err = wire.LoadOrCreateKey(cfg.SharedPKIDir(), "cluster", cfg.KeySize, cfg.ClusterKeyPass); err != nil {
			return nil, err
		}
	}
	if !cfg.MasterSignPubkey {
		return id, nil
	}
	sign, err := loadSigner(cfg, id.key.Public())
	if err != nil {
		return nil, err
	}
	algorithms := []string{wire.PKCS1v15SHA224}
	if !cfg.FIPSMode {
		algorithms = append(algorithms, "", wire.PKCS1v15SHA1)
	}
	for _, algorithm := range algorithms {
		if id.signatures[algorithm], err = sign(algorithm); err != nil {
			return nil, err
		}
	}
	return id, nil
}

func loadSigner(cfg *config.Master, key *wire.PublicKey) (func(algorithm string) (string, error), error) {
	if cfg.MasterUsePubkeySignature {
		signature, err := os.ReadFile(filepath.Join(cfg.PKIDir, cmp.Or(cfg.MasterPubkeySignature, "master_pubkey_signature")))
		if err != nil {
			return nil, fmt.Errorf("master_use_pubkey_signature needs the signature of salt-key --gen-signature: %w", err)
		}
		return func(string) (string, error) { return string(signature), nil }, nil
	}
	signer, err := wire.LoadOrCreateKey(cfg.PKIDir, cfg.MasterSignKeyName, cfg.KeySize, cfg.SigningKeyPass)
	return func(algorithm string) (string, error) { return wire.SignMasterKey(signer, algorithm, key) }, err
}
