package home_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/home"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

func newHome(t *testing.T) home.Home { return home.Home{Dir: filepath.Join(t.TempDir(), "home")} }

func publicKey(h home.Home) []byte {
	return ssh.MarshalAuthorizedKey(rig.Value(h.Signer()).PublicKey())
}

func TestRacersShareOneOwnerOnlyKey(t *testing.T) {
	h := newHome(t)
	if trust := rig.Value(h.Trust()); len(trust.Own) > 0 {
		t.Errorf("a new home trusts %v", trust.Own)
	}
	if _, err := os.Stat(h.Dir); err == nil {
		t.Error("reading trust made the home")
	}
	keys := make([]string, 16)
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i] = ssh.FingerprintSHA256(rig.Value(h.Signer()).PublicKey()) })
	}
	group.Wait()
	for _, key := range keys {
		if own := rig.Value(h.Trust()).Own; key != own[0] {
			t.Errorf("signed with %s, but the home keeps %s", key, own)
		}
	}
	for _, file := range []string{h.Dir, filepath.Join(h.Dir, "id_ed25519")} {
		if mode := rig.Value(os.Stat(file)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", file, mode)
		}
	}
}

func TestADamagedKeyIsNotReplaced(t *testing.T) {
	h := newHome(t)
	publicKey(h)
	file := filepath.Join(h.Dir, "id_ed25519")
	rig.Value(0, os.WriteFile(file, []byte("cut"), 0o600))
	if _, err := h.Signer(); !fault.Is(err, home.BadKey) || string(rig.Value(os.ReadFile(file))) != "cut" {
		t.Errorf("got %v", err)
	}
}

func TestEditsAtOnceKeepEachOtherAndHandWrittenLines(t *testing.T) {
	h, key := newHome(t), publicKey(newHome(t))
	rig.Value(0, os.MkdirAll(h.Dir, 0o700))
	file := filepath.Join(h.Dir, "allowed_signers")
	rig.Value(0, os.WriteFile(file, []byte("\ufeff# ours\r\nzoe "+strings.TrimSpace(string(key))), 0o600))
	var group sync.WaitGroup
	for _, names := range []string{"a/*", "b,c", "d", "d", "e"} {
		group.Go(func() { rig.Value(h.Grant(names, key)) })
	}
	group.Wait()
	if removed := rig.Value(h.Revoke("b,c")); len(removed) != 1 {
		t.Errorf("removed %v", removed)
	}
	if text := string(rig.Value(os.ReadFile(file))); len(rig.Value(h.Trust()).Grants) != 4 || !strings.HasPrefix(text, "# ours\r\nzoe ") {
		t.Errorf("the file is now:\n%s", text)
	}
	if _, err := h.Revoke("nobody"); !fault.Is(err, fault.NotFound) {
		t.Errorf("revoking nobody: %v", err)
	}
	if _, err := h.Grant("a\n*", key); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("a name of two lines: %v", err)
	}
	if _, err := h.Grant("a", append(key, key...)); !fault.Is(err, home.BadKey) {
		t.Errorf("two keys: %v", err)
	}
	rig.Value(0, os.WriteFile(file, []byte("alice oops"), 0o600))
	if _, err := h.Trust(); !fault.Is(err, kernel.BadSigners) || !strings.Contains(err.Error(), "allowed_signers: line 1") {
		t.Errorf("a damaged file: %v", err)
	}
}

func TestTrustNeedsNoPrivateKey(t *testing.T) {
	h := newHome(t)
	own := []string{ssh.FingerprintSHA256(rig.Value(h.PublicKey()))}
	want := func(when string, own []string, signs bool) {
		t.Helper()
		if got := rig.Value(h.Trust()).Own; !slices.Equal(got, own) || (h.CheckKey() == nil) != signs {
			t.Errorf("%s: trusts %v, want %v; the key's check gives %v", when, got, own, h.CheckKey())
		}
	}
	rig.Must(t, os.WriteFile(h.KeyPath()+".pub", publicKey(newHome(t)), 0o600))
	want("with another key's .pub", own, true)
	publicKey(h) // signing puts that right
	rig.Must(t, os.WriteFile(h.KeyPath(), nil, 0o600))
	want("with the key hidden, as by a sandbox", own, false)
	rig.Must(t, os.Remove(h.KeyPath()))
	want("with the key deleted", nil, true)
	h.KeyFile = filepath.Join(h.Dir, "missing")
	want("with a --key that is not there", nil, false)
}
