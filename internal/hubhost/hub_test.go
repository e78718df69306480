package hubhost_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
)

func TestInvites(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		alice.Run("status", "--json").JSON().Want("hub.member", "alice", "hub.admin", "true", "hub.url", h.URL)

		bob, other := rig.New(t), rig.New(t)
		replaced, link := h.Invite("bob"), h.Invite("bob")
		bob.Run("hub", "join", replaced).Want(1, "hub-bad-invite")
		bob.Run("hub", "join", link[:len(link)-5]).Want(2, "whole invite")
		bob.Run("hub", "join", strings.Replace(link, hubwire.Profile(alice).Pin, strings.Repeat("0", 64), 1)).Want(1, "hub-wrong-certificate")
		bob.Run("hub", "join", strings.Replace(link, hubwire.Profile(alice).Pin, "", 1)).Want(1, "hub-wrong-certificate")
		bob.Run("hub", "join", " <"+link+">\n").Want(0, "as bob")
		other.Run("hub", "join", link).Want(1, "hub-bad-invite")
		other.Run("hub", "join", h.Invite("carol", "--expires", "1ms")).Want(1, "hub-bad-invite")
		other.Run("status", "--json").JSON().WantNo("hub")

		bob.Run("hub", "invite", "mallory").Want(1, "forbidden")
		bob.Run("hub", "revoke", "alice").Want(1, "forbidden")
		bob.Run("hub", "set", "admin_body_access", "on").Want(1, "forbidden")
		alice.Run("hub", "invite", "bob").Want(1, "hub-name-taken")
		bob.Run("hub", "members", "--json").JSON().Want("members.1.name", "bob").WantLen("members", 2)

		second := bob.Sibling("second")
		second.Run("status", "--json").JSON().WantNo("hub")
		second.Run("hub", "join").Want(0, "project second")
		alice.Run("hub", "alias", "set", "second", "project").Want(0)
		second.Run("status", "--json").JSON().Want("hub.project", "project")
		second.Run("hub", "leave").Want(0)
		second.Run("status", "--json").JSON().WantNo("hub")

		alice.Run("hub", "revoke", "alice").Want(1, "forbidden")
		alice.Run("hub", "revoke", "bob").Want(0, "revoked")
		bob.Run("hub", "members").Want(1, "hub-unauthenticated")
		alice.Run("hub", "invite", "bob").Want(1, "--again")
		bob.Run("hub", "join", h.Invite("bob", "--again")).Want(0, "as bob")
		alice.Run("log", "--type", "member").Want(0, "member.revoked")
		alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)

		for _, secret := range []string{hubwire.Profile(bob).Token, hubwire.Profile(alice).Token, link[strings.Index(link, "#")+1:]} {
			rig.Absent(t, filepath.Join(alice.Home, ".ledger-mcp", "hub"), secret)
			if strings.Contains(h.Log(), secret) {
				t.Error("a secret is in the hub's log")
			}
		}
		h.Stop()
	})
}

func TestRotation(t *testing.T) {
	t.Parallel()
	h := rig.New(t).StartHub()
	bob := h.Join("bob")
	running := bob.Serve("codex")

	// A thief has the profile, with its token, and not the key.
	steal := func() *rig.Project {
		thief := bob.In(bob.Dir)
		thief.Home = t.TempDir()
		rig.Must(t, os.CopyFS(thief.Home, os.DirFS(bob.Home)))
		rig.Must(t, os.Remove(filepath.Join(thief.Home, ".ledger-mcp", "id_ed25519")))
		return thief
	}
	thief := steal()
	thief.Run("hub", "members").Want(0)
	thief.Run("hub", "rotate", "key").Want(1, "hub-bad-signature")
	bob.Run("hub", "rotate").Want(0)
	thief.Run("hub", "members").Want(1, "hub-unauthenticated")
	running.Call("status", nil).Want("hub.member", "bob").WantNo("problems")

	key := bob.Run("hub", "members", "--json").JSON().Get("members.1.key")
	before := hubwire.Profile(bob)
	bob.Run("hub", "rotate", "key").Want(0)
	if bob.Run("hub", "members", "--json").JSON().Get("members.1.key") == key {
		t.Fatal("the key is the same")
	}

	// This is how the profile stands when the hub's answer to a rotation is lost.
	before.Next = &hubwire.Profile(bob).Secrets
	rig.Must(t, before.Save(filepath.Join(bob.Home, ".ledger-mcp")))
	bob.Run("hub", "rotate").Want(0)
	running.Call("status", nil).WantNo("problems")
}
