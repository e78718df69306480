package kernel_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
)

// A browserKey signs as a browser does with a passkey.
type browserKey struct {
	site, origin, extensions string
	clientData               string // a format for the challenge and the origin
	flags                    byte
}

var goodBrowser = browserKey{
	site: "localhost", origin: "http://localhost:7420", flags: 0x05,
	clientData: `{"type":"webauthn.get","challenge":"%s","origin":"%s","crossOrigin":false}`,
}

func (browserKey) private() *ecdsa.PrivateKey {
	key, _ := ecdsa.ParseRawPrivateKey(elliptic.P256(), bytes.Repeat([]byte{7}, 32))
	return key
}

func (b browserKey) PublicKey() ssh.PublicKey {
	point, _ := b.private().PublicKey.Bytes()
	key, _ := ssh.ParsePublicKey(ssh.Marshal(struct{ Type, Curve, Point, Site string }{ssh.KeyAlgoSKECDSA256, "nistp256", string(point), b.site}))
	return key
}

func (b browserKey) Sign(_ io.Reader, challenge []byte) (*ssh.Signature, error) {
	clientData := fmt.Sprintf(b.clientData, base64.RawURLEncoding.EncodeToString(challenge), b.origin)
	site, client, state := sha256.Sum256([]byte(b.site)), sha256.Sum256([]byte(clientData)), []byte{b.flags, 0, 0, 0, 9}
	signed := sha256.Sum256(slices.Concat(site[:], state, []byte(b.extensions), client[:]))
	r, s, err := ecdsa.Sign(rand.Reader, b.private(), signed[:])
	return &ssh.Signature{
		Format: "webauthn-" + ssh.KeyAlgoSKECDSA256, Blob: ssh.Marshal(struct{ R, S *big.Int }{r, s}),
		Rest: append(state, ssh.Marshal(struct{ Origin, ClientData, Extensions string }{b.origin, clientData, b.extensions})...),
	}, err
}

func (b browserKey) signoff() (*kernel.Entry, error) {
	return kernel.NewRecord(kernel.RecordDraft{Type: kernel.Signoff, Proposal: digest.Of("proposal")}, kernel.Author{From: "dana", Key: b}, time.Unix(0, 0))
}

func TestPasskeys(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*browserKey)
		ok     bool
	}{
		"usual":            {func(*browserKey) {}, true},
		"no port":          {func(b *browserKey) { b.origin = "https://localhost" }, true},
		"extensions":       {func(b *browserKey) { b.flags, b.extensions = 0x85, "\xa0" }, true},
		"nobody present":   {func(b *browserKey) { b.flags = 0x04 }, false},
		"not verified":     {func(b *browserKey) { b.flags = 0x01 }, false},
		"attested":         {func(b *browserKey) { b.flags = 0x45 }, false},
		"stray extensions": {func(b *browserKey) { b.extensions = "\xa0" }, false},
		"another site":     {func(b *browserKey) { b.site = "example.com" }, false},
		"another origin":   {func(b *browserKey) { b.origin = "http://localhost.example.com" }, false},
		"a user's name":    {func(b *browserKey) { b.origin = "http://localhost:1@example.com" }, false},
		"framed":           {func(b *browserKey) { b.clientData = strings.Replace(b.clientData, "false", "true", 1) }, false},
		"a registration":   {func(b *browserKey) { b.clientData = strings.Replace(b.clientData, "get", "create", 1) }, false},
		"other challenge":  {func(b *browserKey) { b.clientData = strings.Replace(b.clientData, "%s", "%.20s", 1) }, false},
	} {
		b := goodBrowser
		c.change(&b)
		if _, err := b.signoff(); (err == nil) != c.ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOpenSSHAcceptsAPasskeySignoff(t *testing.T) {
	record, err := goodBrowser.signoff()
	if err != nil {
		t.Fatal(err)
	}
	line := append([]byte(`dana namespaces="ledger-mcp-signoff" `), ssh.MarshalAuthorizedKey(goodBrowser.PublicKey())...)
	keys, _ := kernel.ParseSignoffKeys(line, time.Time{})
	data, _ := record.Encode()
	if _, report := kernel.VerifyRecord(data, kernel.Trust{SignoffKeys: keys}); report.Signer.Status != kernel.Trusted {
		t.Fatalf("%+v", report)
	}
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	verify := exec.Command("ssh-keygen", "-Y", "verify", "-f", "signers", "-I", "dana", "-n", kernel.SignoffNamespace, "-s", "signature")
	verify.Dir, verify.Env, verify.Stdin = t.TempDir(), []string{}, strings.NewReader(record.Digest+"\n")
	for name, content := range map[string][]byte{"signers": line, "signature": []byte(record.Signature)} {
		if err := os.WriteFile(filepath.Join(verify.Dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if said, err := verify.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
}

// FuzzPasskey changes all that a passkey's signature holds beside its numbers. No change may verify.
func FuzzPasskey(f *testing.F) {
	record, err := goodBrowser.signoff()
	if err != nil {
		f.Fatal(err)
	}
	good, _ := sshsig.Unarmor([]byte(record.Signature))
	key, rest := good.PublicKey.Marshal(), good.Signature.Rest
	f.Add(key, rest)
	f.Add(key, append(slices.Clone(rest), 0))
	f.Add(key, rest[:5])
	f.Add(ssh.Marshal(struct{ Type, Key string }{ssh.KeyAlgoED25519, strings.Repeat("k", 32)}), rest)
	f.Fuzz(func(t *testing.T, otherKey, otherRest []byte) {
		sig, changed := *good, *record
		public, err := ssh.ParsePublicKey(otherKey)
		if err != nil {
			return
		}
		sig.PublicKey, sig.Signature = public, &ssh.Signature{Format: good.Signature.Format, Blob: good.Signature.Blob, Rest: otherRest}
		changed.Signature = string(sshsig.Armor(&sig))
		data, _ := changed.Encode()
		if report := kernel.InspectRecord(data); report.OK() != (bytes.Equal(public.Marshal(), key) && bytes.Equal(otherRest, rest)) {
			t.Fatalf("%+v", report)
		}
	})
}
