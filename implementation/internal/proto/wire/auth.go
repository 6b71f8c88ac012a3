package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// AuthRequest is the clear load with which a minion signs in.
type AuthRequest struct {
	ID      string `salt:"id"`
	Nonce   string `salt:"nonce,omitempty"`
	EncAlgo string `salt:"enc_algo,omitempty"`
	SigAlgo string `salt:"sig_algo,omitempty"`
	// Token is a secret encrypted to the master that the minion expects.
	Token          []byte     `salt:"token,omitempty"`
	AutosignGrains *value.Map `salt:"autosign_grains,omitempty"`
	// Pub is the minion's public PEM.
	Pub string `salt:"pub"`
	// Version comes from the envelope, and selects the form of the reply.
	Version int `salt:"-"`
}

// ParseAuthRequest reads the load of a clear envelope whose cmd is _auth.
func ParseAuthRequest(e Envelope) (AuthRequest, error) {
	r := AuthRequest{Version: e.Version}
	if err := value.Decode(e.Clear, &r); err != nil {
		return r, fmt.Errorf("malformed sign-in: %w", err)
	}
	return r, nil
}

// Envelope is the request as a minion sends it.
func (r AuthRequest) Envelope() *value.Map {
	return Envelope{Version: r.Version, Clear: Load("_auth", r)}.Value()
}

// Outcome is a master's answer to a sign-in.
type Outcome string

// The outcomes. A minion cannot tell a denied key from a rejected one.
const (
	Accepted Outcome = "accepted"
	Pending  Outcome = "pending"
	Rejected Outcome = "rejected"
	Full     Outcome = "full"
)

// Grant is what a master gives a minion that it accepts.
type Grant struct {
	Master      *PrivateKey
	Minion      *PublicKey
	AES         *Crypticle
	Session     *Crypticle // needed from version 3
	PublishPort int
	// PubSig is the result of SignMasterKey, under master_sign_pubkey.
	PubSig string
}

// AlgorithmRefusal returns the reply for a request that names an unknown algorithm, or under fips one with SHA-1, or nil.
func (r AuthRequest) AlgorithmRefusal(fips bool) *value.Map {
	switch err := CheckAlgorithms(r.EncAlgo, r.SigAlgo); {
	case errors.Is(err, ErrSigningAlgorithm), fips && r.SigAlgo != PKCS1v15SHA224:
		return unsignedRefusal("bad sig algo")
	case err != nil, fips && r.EncAlgo != OAEPSHA224:
		return unsignedRefusal("bad enc algo")
	}
	return nil
}

func unsignedRefusal(ret any) *value.Map {
	return value.NewMap("enc", "clear", "load", value.NewMap("ret", ret))
}

// Refuse builds the reply for any outcome but Accepted.
func (r AuthRequest) Refuse(master *PrivateKey, outcome Outcome) (*value.Map, error) {
	var ret any = outcome == Pending
	if outcome == Full {
		ret = string(Full)
	}
	if r.Version < Version2 {
		return unsignedRefusal(ret), nil
	}
	return r.signedReply(master, value.NewMap("ret", ret))
}

// Accept builds the reply that hands a minion its keys.
func (r AuthRequest) Accept(g Grant) (*value.Map, error) {
	aes, err := g.Minion.Encrypt(r.EncAlgo, []byte(g.AES.keyString))
	if err != nil {
		return nil, err
	}
	proof, err := g.Master.SignX931(keyDigest(g.AES))
	if err != nil {
		return nil, err
	}
	inner := value.NewMap("enc", "pub", "pub_key", g.Master.public.text, "publish_port", int64(g.PublishPort),
		"aes", aes, "sig", proof)
	if g.PubSig != "" {
		inner.Set("pub_sig", g.PubSig)
	}
	if g.Session != nil && r.Version >= Version3 {
		session, err := g.Minion.Encrypt(r.EncAlgo, []byte(g.Session.keyString))
		if err != nil {
			return nil, err
		}
		inner.Set("session", session)
	}
	if len(r.Token) > 0 {
		// A token meant for another master is left out, and the minion draws its own conclusion.
		if token, err := g.Master.Decrypt(r.EncAlgo, r.Token); err == nil {
			if echo, err := g.Minion.Encrypt(r.EncAlgo, token); err == nil && isKeyString(token) {
				inner.Set("token", echo)
			}
		}
	}
	if r.Version < Version2 {
		return inner, nil
	}
	return r.signedReply(g.Master, inner)
}

// isKeyString keeps the token echo from decrypting arbitrary secrets for a minion.
func isKeyString(token []byte) bool {
	_, err := ParseCrypticle(string(token))
	return err == nil
}

func (r AuthRequest) signedReply(master *PrivateKey, inner *value.Map) (*value.Map, error) {
	inner.Set("nonce", r.Nonce)
	packed, signature, err := packAndSign(master, r.SigAlgo, inner)
	if err != nil {
		return nil, err
	}
	return value.NewMap("enc", "clear", "load", packed, "sig", signature), nil
}

func packAndSign(key *PrivateKey, algorithm string, v any) (packed, signature []byte, err error) {
	if packed, err = value.Pack(v, value.Network); err != nil {
		return nil, nil, err
	}
	signature, err = key.Sign(algorithm, packed)
	return packed, signature, err
}

func keyDigest(c *Crypticle) []byte {
	sum := sha256.Sum256([]byte(c.keyString))
	return hex.AppendEncode(nil, sum[:])
}

// SignMasterKey makes the pub_sig in which a signing key signs a master's key.
func SignMasterKey(signer *PrivateKey, algorithm string, master *PublicKey) (string, error) {
	signature, err := signer.Sign(algorithm, []byte(master.text))
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(signature) + "\n", nil
}

// AuthReply is a master's reply as a minion reads it. Nothing in it is proven until Verify passes.
type AuthReply struct {
	Outcome Outcome
	// Version is the newest protocol that the reply shows the master to speak.
	Version int
	// The remaining fields are set when the minion is accepted.
	MasterKey   string
	PublishPort int
	PubSig      string
	// AES, Session and Token are encrypted to the minion.
	AES, Session, Token []byte
	// AESProof is the master's signature of the AES key, the same for every minion.
	AESProof []byte

	nonce             string
	signed, signature []byte
}

// ParseAuthReply reads a reply of any protocol version.
func ParseAuthReply(reply any) (*AuthReply, error) {
	if reply == BadLoad {
		return nil, errors.New(`the master answered the sign-in with "bad load": is its minimum_auth_version higher?`)
	}
	inner, ok := reply.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("the master answered the sign-in with %.80q", fmt.Sprint(reply))
	}
	r := &AuthReply{Version: Version1}
	switch load := inner.At("load").(type) {
	case *value.Map:
		inner = load
	case string, []byte:
		r.Version, r.signed, r.signature = Version2, Bytes(load), Bytes(inner.At("sig"))
		var err error
		if inner, err = unpackMap(r.signed, MaxOpenValues); err != nil {
			return nil, fmt.Errorf("malformed sign-in reply: %w", err)
		}
	}
	r.nonce = text(inner, "nonce")
	switch ret := inner.At("ret").(type) {
	case bool:
		r.Outcome = Rejected
		if ret {
			r.Outcome = Pending
		} else if inner.At("cluster_retry") == true {
			return nil, errors.New("the master's cluster is not ready")
		}
		return r, nil
	case string:
		if r.Outcome = Outcome(ret); r.Outcome != Full {
			return nil, fmt.Errorf("the master refused the sign-in: %.80s", ret)
		}
		return r, nil
	}
	port, _ := inner.At("publish_port").(int64)
	r.Outcome, r.PublishPort = Accepted, int(port)
	r.MasterKey, r.PubSig = text(inner, "pub_key"), text(inner, "pub_sig")
	r.AES, r.Session = Bytes(inner.At("aes")), Bytes(inner.At("session"))
	r.Token, r.AESProof = Bytes(inner.At("token")), Bytes(inner.At("sig"))
	if r.MasterKey == "" || r.AES == nil {
		return nil, errors.New("malformed sign-in reply: it has neither keys nor a refusal")
	}
	if r.Session != nil && r.Version == Version2 {
		r.Version = Version3
	}
	return r, nil
}

// Verify checks that master made this reply for this request. A version 1 reply
// has no signature: only its Token can show who made it.
func (r *AuthReply) Verify(master *PublicKey, request AuthRequest) error {
	if r.Version < Version2 {
		return nil
	}
	if err := master.Verify(request.SigAlgo, r.signed, r.signature); err != nil {
		return err
	}
	if r.nonce != request.Nonce {
		return ErrNonce
	}
	return nil
}

// VerifyMasterKey checks that signer has signed the master key in the reply.
func (r *AuthReply) VerifyMasterKey(signer *PublicKey, algorithm string) error {
	signature, err := base64.StdEncoding.DecodeString(strings.TrimSpace(r.PubSig))
	if err != nil {
		return ErrSignature
	}
	return signer.Verify(algorithm, []byte(r.MasterKey), signature)
}

// VerifyAES checks that aes is the key which master signed.
func (r *AuthReply) VerifyAES(master *PublicKey, aes *Crypticle) error {
	return master.VerifyX931(keyDigest(aes), r.AESProof)
}

// DecryptCrypticle opens a key string that was encrypted to this key.
func (k *PrivateKey) DecryptCrypticle(algorithm string, encrypted []byte) (*Crypticle, error) {
	plain, err := k.Decrypt(algorithm, encrypted)
	if err != nil {
		return nil, err
	}
	// Under auth_mode 2 the token follows the key.
	keyString, _, _ := strings.Cut(string(plain), "_|-")
	return ParseCrypticle(keyString)
}
