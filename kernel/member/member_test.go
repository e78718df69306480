package member_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

// key returns the test key with a name.
func key(name string) ssh.Signer {
	seed := sha256.Sum256([]byte(name))
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		panic(err)
	}
	return signer
}

func credentials(token, keyName string) member.Credentials {
	return member.Credentials{TokenHash: member.Hash(token), Key: string(ssh.MarshalAuthorizedKey(key(keyName).PublicKey()))}
}

// hub is a journal that ann founded. A member's first token is "token of NAME", and their key has their name.
type hub struct {
	*st.Journal
	ann *st.Process
}

func newHub(t *testing.T) hub {
	h := hub{Journal: st.New(t, member.Events())}
	st.Write(h.Start(state.Actor{}), member.Bootstrap, member.Operator{Name: "ann", Credentials: credentials("token of ann", "ann")}).OK()
	h.ann = h.login("token of ann")
	return h
}

func (h hub) admit(token string, clone member.Clone) st.Result[state.Actor] {
	return st.Read(h.Start(state.Actor{}), func(tx *state.Tx, caller member.Caller) (state.Actor, error) {
		err := member.Admit(tx, caller)
		return tx.Actor, err
	}, member.Caller{TokenHash: member.Hash(token), Agent: "codex", Session: "s1", Clone: clone})
}

var shop = member.Clone{Name: "shop"}

func (h hub) login(token string) *st.Process { return h.Start(h.admit(token, shop).OK()) }

func invitation(name, secret string) member.Invitation {
	return member.Invitation{Name: name, Hash: member.Hash(secret), Millis: time.Hour.Milliseconds()}
}

func (h hub) join(secret, name string) st.Result[member.Member] {
	return st.Write(h.Start(state.Actor{}), func(tx *state.Tx, c member.Credentials) (member.Member, error) {
		return member.Join(tx, member.Hash(secret), c)
	}, credentials("token of "+name, name))
}

func (h hub) addBob(admin bool) *st.Process {
	in := invitation("bob", "invite for bob")
	in.Admin = admin
	st.Write(h.ann, member.Invite, in).OK()
	h.join("invite for bob", "bob").OK()
	return h.login("token of bob")
}

func members(p *st.Process) (all []string) {
	for _, m := range st.Query(p, member.List) {
		all = append(all, m.Name+" "+m.Status)
	}
	return all
}

func TestTheFounderIsAdminAndTheirKeyRestoresALostToken(t *testing.T) {
	h := newHub(t)
	st.Equal(t, h.admit("token of ann", shop).OK(), state.Actor{Member: "ann", Agent: "codex", Session: "ann/s1", Project: "shop", Admin: true})
	h.addBob(false)
	found := func(name, token, key string) st.Result[member.Member] {
		return st.Write(h.Start(state.Actor{}), member.Bootstrap, member.Operator{Name: name, Credentials: credentials(token, key)})
	}
	found("human", "new", "ann").Refused("invalid-argument")
	st.Equal(t, found("ann", "new", "eve").OK(), member.Member{})
	st.Equal(t, found("bob", "new", "bob").OK(), member.Member{})
	h.admit("new", shop).Refused("hub-unauthenticated")

	st.Equal(t, found("operator", "new", "ann").OK().Name, "ann")
	h.admit("new", shop).OK()
	h.admit("token of ann", shop).Refused("hub-unauthenticated")
}

func TestAnInviteWorksOnceUntilItExpiresOrIsReplaced(t *testing.T) {
	h := newHub(t)
	st.Equal(t, st.Write(h.ann, member.Invite, invitation("bob", "first")).OK(),
		member.Member{Name: "bob", Status: "invited", Since: "2030-01-01T09:00:00.000Z", Expiry: "2030-01-01T10:00:00.000Z"})
	st.Write(h.ann, member.Invite, invitation("bob", "second")).OK()
	st.Write(h.ann, member.Invite, invitation("cat", "late")).OK()
	h.join("first", "bob").Refused("hub-bad-invite")
	h.join("token of ann", "bob").Refused("hub-bad-invite")
	h.admit("second", shop).Refused("hub-unauthenticated")
	h.join("second", "ann").Refused("invalid-argument") // with a token that is taken

	h.Advance(time.Hour - time.Millisecond)
	h.join("second", "bob").OK()
	h.join("second", "eve").Refused("hub-bad-invite")
	h.Advance(time.Millisecond)
	h.join("late", "cat").Refused("hub-bad-invite")

	st.Equal(t, members(h.ann), []string{"ann active", "bob active", "cat invited"})
	st.Equal(t, members(h.login("token of bob")), []string{"ann active", "bob active"})
	check := func(name string) st.Result[struct{}] {
		return st.Do(h.ann, func(tx *state.Tx) error { return member.Check(tx, name) })
	}
	check("bob").OK()
	st.Equal(t, check("cat").Refused("unknown-recipient").Message, `no member of the hub is named "cat"; known: ann, bob`)
}

func TestInvitesThatAreRefused(t *testing.T) {
	h := newHub(t)
	week := (7 * 24 * time.Hour).Milliseconds()
	st.Write(h.ann, member.Invite, invitation("ann", "x")).Refused("hub-name-taken")
	for _, in := range []member.Invitation{
		invitation("any", "x"), invitation("bob", "token of ann"), {Name: "bob", Hash: "abc", Millis: 1},
		{Name: "bob", Hash: member.Hash("x")}, {Name: "bob", Hash: member.Hash("x"), Millis: week + 1},
	} {
		st.Write(h.ann, member.Invite, in).Refused("invalid-argument")
	}
	st.Write(h.ann, member.Invite, member.Invitation{Name: "bob", Hash: member.Hash("x"), Millis: week}).OK()
}

func TestOnlyAnAdminManagesTheHub(t *testing.T) {
	bob := newHub(t).addBob(false)
	st.Write(bob, member.Invite, invitation("cat", "x")).Refused("forbidden")
	st.Write(bob, member.Revoke, "ann").Refused("forbidden")
	st.Write(bob, member.SetAlias, member.Alias{Clone: "a", Project: "b"}).Refused("forbidden")
	st.Write(bob, member.Set, member.Setting{Name: "admin_body_access", On: true}).Refused("forbidden")
}

func TestRevokingEndsTheTokenAndWithdrawsTheMembersInvites(t *testing.T) {
	h := newHub(t)
	bob := h.addBob(true)
	st.Write(bob, member.Invite, invitation("cat", "used")).OK()
	st.Write(bob, member.Invite, invitation("spare", "kept")).OK()
	h.join("used", "cat").OK()
	st.Write(h.ann, member.Revoke, "ann").Refused("forbidden")
	st.Write(h.ann, member.Revoke, "nobody").Refused("not-found")

	st.Write(h.ann, member.Revoke, "bob").OK()
	st.Equal(t, st.Write(h.ann, member.Revoke, "bob").Emitted, nil)
	st.Equal(t, members(h.ann), []string{"ann active", "bob revoked", "cat active", "spare revoked"})
	h.admit("token of bob", shop).Refused("hub-unauthenticated")
	h.join("kept", "spare").Refused("hub-bad-invite")

	// A name that had a holder needs Again, even while a new invite is open; one that never had does not.
	st.Write(h.ann, member.Invite, invitation("spare", "x")).OK()
	again := invitation("bob", "y")
	st.Write(h.ann, member.Invite, again).Refused("hub-name-taken")
	again.Again = true
	st.Write(h.ann, member.Invite, again).OK()
	st.Write(h.ann, member.Invite, invitation("bob", "z")).Refused("hub-name-taken")
	st.Equal(t, h.join("y", "bob").OK().Admin, false)
}

func signed(t *testing.T, nonce, token, keyName string) member.Approval {
	a := member.Approval{Action: "deliver", Digest: "d1", Nonce: nonce}
	var err error
	if a.Signature, err = a.Sign(member.Hash(token), key(keyName)); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestASignatureWorksOnceForItsOwnStep(t *testing.T) {
	h := newHub(t)
	good := signed(t, "n1", "token of ann", "ann")
	for _, bad := range []member.Approval{
		{Action: "accept", Digest: "d1", Nonce: "n1", Signature: good.Signature},
		{Action: "deliver", Digest: "d2", Nonce: "n1", Signature: good.Signature},
		{Action: "deliver", Digest: "d1", Nonce: "n2", Signature: good.Signature},
		{Action: "deliver", Digest: "d1", Nonce: "n1"},
		signed(t, "n1", "token of ann", "eve"),
		signed(t, "n1", "another token", "ann"),
		signed(t, strings.Repeat("n", 65), "token of ann", "ann"),
	} {
		st.Do(h.ann, bad.Verify).Refused("hub-bad-signature")
	}
	st.Do(h.ann, good.Verify).OK()
	st.Do(h.ann, func(tx *state.Tx) error { good.Record(tx, "pkt-1"); return nil }).OK()
	st.Do(h.ann, good.Verify).Refused("hub-bad-signature")
	st.Do(h.addBob(false), signed(t, "n1", "token of bob", "bob").Verify).OK()
}

func TestARotationVoidsTheOldTokenAndEverySignatureBeforeIt(t *testing.T) {
	h := newHub(t)
	st.Write(h.ann, member.Rotate, member.Credentials{TokenHash: member.Hash("second"), Key: "not a key"}).Refused("invalid-argument")
	st.Equal(t, st.Write(h.ann, member.Rotate, member.Credentials{TokenHash: member.Hash("second")}).Emitted, []string{"member.token_rotated"})
	h.admit("token of ann", shop).Refused("hub-unauthenticated")
	st.Do(h.login("second"), signed(t, "n", "token of ann", "ann").Verify).Refused("hub-bad-signature")
	st.Do(h.login("second"), signed(t, "n", "second", "ann").Verify).OK()

	st.Equal(t, st.Write(h.ann, member.Rotate, credentials("third", "new key")).Emitted, []string{"member.key_rotated"})
	st.Do(h.login("third"), signed(t, "n", "third", "ann").Verify).Refused("hub-bad-signature")
	st.Do(h.login("third"), signed(t, "n", "third", "new key").Verify).OK()
}

func TestClonesAreOneProjectByRemoteByNameOrByAlias(t *testing.T) {
	h := newHub(t)
	project := func(name, remote string) string {
		return h.admit("token of ann", member.Clone{Name: name, Remote: remote}).OK().Project
	}
	st.Equal(t, []string{project("shop", "r1"), project("store", "r1"), project("shop", "r2"), project("shop", "")}, []string{"r1", "r1", "r2", "shop"})
	h.admit("token of ann", member.Clone{}).Refused("invalid-argument")
	h.admit("token of ann", member.Clone{Name: "a\nb"}).Refused("invalid-argument")

	// An alias can name its project by the first clone that joined with that name, or by another alias.
	for _, remote := range []string{"r1", "r2"} {
		p := h.Start(h.admit("token of ann", member.Clone{Name: "shop", Remote: remote}).OK())
		st.Do(p, func(tx *state.Tx) error { return member.RegisterClone(tx, "shop") }).OK()
	}
	st.Write(h.ann, member.SetAlias, member.Alias{Clone: "fork", Project: "shop"}).OK()
	st.Write(h.ann, member.SetAlias, member.Alias{Clone: "r3", Project: "fork"}).OK()
	st.Equal(t, st.Query(h.ann, member.Aliases), []member.Alias{{Clone: "fork", Project: "r1"}, {Clone: "r3", Project: "r1"}})
	st.Equal(t, []string{project("fork", "r9"), project("any", "r3")}, []string{"r1", "r1"})
}

func TestARequestNeedsAValidAgentAndSession(t *testing.T) {
	h := newHub(t)
	for _, caller := range []member.Caller{{Agent: "bob/codex", Session: "s1"}, {Agent: "human", Session: "s1"}, {Agent: "codex"}} {
		caller.TokenHash, caller.Clone = member.Hash("token of ann"), shop
		st.Do(h.Start(state.Actor{}), func(tx *state.Tx) error { return member.Admit(tx, caller) }).Refused("invalid-argument")
	}
}

func TestAdminsReadBodiesOnlyWhileTheSettingIsOn(t *testing.T) {
	h := newHub(t)
	bob := h.addBob(false)
	st.Write(h.ann, member.Set, member.Setting{Name: "other", On: true}).Refused("invalid-argument")
	for _, on := range []bool{true, false} {
		st.Write(h.ann, member.Set, member.Setting{Name: "admin_body_access", On: on}).OK()
		st.Equal(t, st.Query(bob, member.AdminsReadBodies), on)
		st.Equal(t, h.admit("token of ann", shop).OK().AllBodies, on)
		st.Equal(t, h.admit("token of bob", shop).OK().AllBodies, false)
	}
}
