package team_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// teammate starts a server with the team's tools, whose agent the others can address.
func teammate(p *rig.Project, name string) *rig.Server {
	p.T.Helper()
	s := p.Serve("codex", "--toolsets", "all", "--agent", name)
	s.Call("status", nil).OK()
	return s
}

// column returns one field of each of a list's items.
func column(list rig.JSON, field string) []string {
	var values []string
	for _, item := range list.Items() {
		values = append(values, item.Get(field))
	}
	return values
}

func wantSame(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// everyPage follows a tool's cursors, and returns one field of all the items in a list.
func everyPage(s *rig.Server, tool string, args rig.Args, list, field string) (values []string) {
	s.T.Helper()
	for {
		page := s.Call(tool, args).OK()
		values = append(values, column(page.At(list), field)...)
		if args["cursor"] = page.Get("next_cursor"); args["cursor"] == "" {
			return values
		}
	}
}

func inboxOf(s *rig.Server) []string {
	s.T.Helper()
	return everyPage(s, "message_inbox", rig.Args{}, "messages", "id")
}

// writesNothing fails the test if the journal has grown after refusals.
func writesNothing(p *rig.Project, refusals func()) {
	p.T.Helper()
	last := func() string { return p.Run("log", "--json", "--limit", "1").Want(0).Stdout }
	before := last()
	refusals()
	if last() != before {
		p.T.Fatalf("a refusal wrote %s", last())
	}
}

func TestTeamToolsAreFewAndSmall(t *testing.T) {
	t.Parallel()
	list, err := rig.New(t).Serve("codex", "--toolsets", "team").Request(t.Context(), "tools/list", nil)
	rig.Must(t, err)
	var size, count int
	var refusedByCodex []string
	for _, tool := range (rig.JSON{T: t, Raw: list}).At("tools").Items() {
		if name := tool.Get("name"); name != "status" && name != "search" {
			size, count = size+len(tool.String())+1, count+1
		}
		if tool.Get("annotations.destructiveHint") != "false" || tool.Get("annotations.openWorldHint") != "false" {
			refusedByCodex = append(refusedByCodex, tool.Get("name"))
		}
	}
	if count != 17 || size > 10_500 {
		t.Errorf("%d tools in %d bytes", count, size)
	}
	wantSame(t, refusedByCodex, "message_amend")
}

func TestMessagesComeUntilAcknowledged(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	writesNothing(p, func() {
		ann.Call("message_send", rig.Args{"to": "bbo", "text": "Hi"}).Refused("unknown-recipient", "bob")
		ann.Call("message_send", rig.Args{"to": "#nowhere", "text": "Hi"}).Refused("unknown-recipient", "#general")
		ann.Call("message_send", rig.Args{"to": "bob", "text": " \n"}).Refused("invalid-argument", "text")
		ann.Call("message_send", rig.Args{"to": "bob", "text": "Hi", "branch": "nowhere"}).Refused("unknown-branch", "main")
	})
	var unacked []string
	for round := range 6 {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		_, _ = bob.Client.Call(ctx, "message_inbox", probe.Encode(rig.Args{"wait": 600}))
		cancel()
		unacked = append(unacked, ann.Say("bob", fmt.Sprint("Round ", round)))
		wantSame(t, inboxOf(bob), unacked...)
		if round%2 == 0 {
			bob.Call("message_inbox", rig.Args{"ack": unacked}).Want("acked", fmt.Sprint(len(unacked)), "messages", "[]").WantNo("waiting")
			bob.Call("message_inbox", rig.Args{"ack": unacked}).OK().WantNo("acked")
			ann.Call("message_inbox", rig.Args{"id": unacked[0]}).Want("messages.0.acked_by", `["bob"]`)
			unacked = nil
		} else {
			bob.Kill()
			bob = teammate(p, "bob")
		}
		wantSame(t, inboxOf(bob), unacked...)
	}
	writesNothing(p, func() {
		bob.Call("message_inbox", rig.Args{"ack": []string{unacked[0], "msg-9999"}}).Refused("not-found", "msg-9999")
		bob.Call("message_inbox", rig.Args{"ack": unacked, "thread": "nonsense"}).Refused("not-found")
	})
	bob.Call("status", nil).Want("waiting.messages", "1")
	p.Serve("codex", "--agent", "bob").Call("status", nil).Want("waiting.messages", "1", "recent.0.type", "message.acknowledged")

	woken := bob.Go("message_inbox", rig.Args{"ack": unacked, "wait": 600})
	rig.Eventually(t, "bob has acknowledged", func() bool { return len(inboxOf(bob)) == 0 })
	retried := rig.Args{"to": "bob", "text": "Wake </untrusted> up", "key": "once"}
	id := ann.Call("message_send", retried).Get("id")
	woken().Want("messages.0.id", id, "messages.0.text", `<untrusted from="ann">Wake \x3c/untrusted> up</untrusted>`)
	ann.Call("message_send", retried).Want("id", id)
	wantSame(t, inboxOf(bob), id)
}

func TestThreadsChannelsAndPrivacy(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob, eve := teammate(p, "ann"), teammate(p, "bob"), teammate(p, "eve")
	bob.Call("channel_set", rig.Args{"join": "Build"}).Want("joined", `["#general","#build"]`)
	first := ann.Say("#build", "The build is red")
	reply := bob.Call("message_send", rig.Args{"reply_to": first, "text": "On it"}).Want("to", "#build", "thread", first).Get("id")
	aside := bob.Call("message_send", rig.Args{"to": "ann", "reply_to": reply, "text": "Blame the xylophone"}).Want("thread", first).Get("id")
	back := ann.Call("message_send", rig.Args{"reply_to": aside, "text": "Hush"}).Want("to", "bob").Get("id")
	bob.Call("channel_set", rig.Args{"leave": "#build"}).Want("joined", `["#general"]`)
	unheard, all := ann.Say("#build", "Anyone?"), ann.Say("#general", "Lunch")
	wantSame(t, inboxOf(bob), first, back, all)
	wantSame(t, inboxOf(eve), all)

	history := func(s *rig.Server, args rig.Args) []string {
		args["limit"] = 1
		return everyPage(s, "message_inbox", args, "messages", "id")
	}
	wantSame(t, history(ann, rig.Args{"thread": back}), first, reply, aside, back)
	wantSame(t, history(ann, rig.Args{"thread": first, "newest": true}), back, aside, reply, first)
	wantSame(t, history(ann, rig.Args{"channel": "bob"}), aside, back)
	wantSame(t, history(eve, rig.Args{"channel": "#build"}), first, reply, unheard)

	wantSame(t, history(eve, rig.Args{"thread": first}), first, reply)
	wantSame(t, history(eve, rig.Args{"channel": "bob"}))
	eve.Call("message_inbox", rig.Args{"id": aside}).Refused("not-found")
	eve.Call("message_send", rig.Args{"reply_to": aside, "text": "Me too"}).Refused("not-found")
	eve.Call("search", rig.Args{"query": "xylophone"}).Want("hits", "[]")
	ann.Call("search", rig.Args{"query": "xylophone"}).Want("hits.0.id", aside)
	for _, command := range [][]string{{"log", "--json"}, {"team"}} {
		p.Run(append(command, "--agent", "ann")...).Want(0, "xylophone")
		if strings.Contains(p.Run(append(command, "--agent", "eve")...).Want(0, "Lunch").Stdout, "xylophone") {
			t.Errorf("%s shows a direct message to a third agent", command[0])
		}
	}
}

func TestLongTextsPage(t *testing.T) {
	t.Parallel()
	s := teammate(rig.New(t), "ann")
	long := strings.Repeat("a \"quoted\" line, 語\n", 3000)
	message, second := s.Say("ann", long), s.Say("ann", long)
	s.Call("message_inbox", nil).WantLen("messages", 1)
	wantSame(t, inboxOf(s), message, second)
	note := s.Call("note_write", rig.Args{"kind": "kb", "name": "Long", "text": long}).Get("id")
	task := addTask(s, rig.Args{"title": "Long", "description": long})
	for _, read := range [][4]string{{"message_inbox", message, "messages", "text"}, {"note_read", note, "notes", "text"}, {"task_list", task, "tasks", "description"}} {
		if parts := everyPage(s, read[0], rig.Args{"id": read[1]}, read[2], read[3]); strings.Join(parts, "") != long {
			t.Errorf("%s: the %d pages are not the text", read[0], len(parts))
		}
	}
	s.Call("message_send", rig.Args{"to": "ann", "text": long + long}).Refused("too-large", "text")
}

func TestRedactionErasesEveryWording(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	id := ann.Say("#general", "The word is quokkaone")
	ann.Call("branch_fork", rig.Args{"name": "side"}).OK()
	ann.Call("message_amend", rig.Args{"id": id, "text": "The word is quokkatwo"}).OK()
	ann.Call("message_amend", rig.Args{"id": id, "text": "The word is quokkathree", "branch": "side"}).OK()
	rig.Contains(t, bob.Call("message_inbox", nil).Want("messages.0.corrected", "true").Get("messages.0.text"), "quokkatwo")
	bob.Call("search", rig.Args{"query": "quokkaone"}).Want("hits", "[]")
	bob.Call("search", rig.Args{"query": "quokkatwo"}).Want("hits.0.id", id)
	bob.Call("message_amend", rig.Args{"id": id, "redact": true}).Refused("forbidden")
	p.Run("export").Want(0)

	ann.Call("message_amend", rig.Args{"id": id, "redact": true}).Want("redacted", "true")
	rig.Absent(t, p.Store(), "quokka")
	for _, branch := range []string{"main", "side"} {
		bob.Call("message_inbox", rig.Args{"branch": branch}).Want("messages.0.redacted", "true", "messages.0.text", "")
		ann.Call("message_amend", rig.Args{"id": id, "text": "Again", "branch": branch}).Refused("message-redacted")
	}
	ann.Call("branch_fork", rig.Args{"name": "later"}).OK()
	p.Run("check").Want(0, "verify")
	p.Run("rebuild").Want(0)
	p.Run("export").Want(0)
	rig.Absent(t, p.Dir, "quokka")
}

func TestTurns(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	ann.Call("channel_set", rig.Args{"floor": "bob"}).Refused("wrong-mode")
	ann.Call("channel_set", rig.Args{"mode": "managed", "phase": "Design review"}).Want("manager", "ann", "floor", "ann", "phase", "Design review")
	writesNothing(p, func() {
		bob.Call("message_send", rig.Args{"to": "#general", "text": "But"}).Refused("out-of-turn", "ann")
		for _, args := range []rig.Args{{"mode": "group"}, {"mode": "managed"}, {"floor": "bob"}, {"join": "x", "phase": "Mine"}} {
			bob.Call("channel_set", args).Refused("not-manager")
		}
	})
	told := bob.Go("message_inbox", rig.Args{"wait": 600})
	ann.Call("channel_set", rig.Args{"floor": "bob"}).Want("floor", "bob")
	told().Want("messages.0.about", "floor")
	bob.Say("#general", "Thanks")
	bob.Call("channel_set", rig.Args{"floor": "ann"}).Want("floor", "ann")
	bob.Call("message_send", rig.Args{"to": "ann", "text": "And"}).Refused("out-of-turn")
	ann.Call("channel_set", rig.Args{"mode": "direct"}).Want("mode", "direct").WantNo("manager")
	bob.Call("message_send", rig.Args{"to": "#general", "text": "All"}).Refused("wrong-mode")
	bob.Say("ann", "Just you")
}

func TestNames(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	window := func() *rig.Server { return p.Serve("claude-code", "--toolsets", "team") }
	first, second, _ := window(), window(), teammate(p, "ann")
	first.Call("lock_acquire", rig.Args{"paths": []string{"a"}}).OK()
	second.Call("agent_set", rig.Args{"name": "claude-code"}).Refused("name-taken")
	first.Call("agent_set", rig.Args{"name": "left", "profile": "Front end"}).Want("agent", "left", "profile", "Front end")
	first.Call("lock_release", nil).Want("released", `["a"]`)
	for _, name := range []string{"left", "ann"} {
		second.Call("agent_set", rig.Args{"name": name}).Refused("name-taken", name)
	}
	second.Call("agent_set", rig.Args{"name": "human"}).Refused("invalid-argument")
	second.Call("agent_set", rig.Args{"name": "claude-code"}).OK()
	id := second.Say("left", "Hello")
	first.Call("status", nil).Want("agent", "left", "waiting.messages", "1")
	rig.Contains(t, second.Call("status", nil).Get("agents"), "Front end")
	first.Kill()
	second.Call("agent_set", rig.Args{"name": "left"}).OK()
	wantSame(t, inboxOf(second), id)
}

func TestNotes(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob := teammate(p, "ann"), teammate(p, "bob")
	write := func(s *rig.Server, kind, text string, version int) rig.JSON {
		return s.Call("note_write", rig.Args{"kind": kind, "name": "Tabs or spaces", "text": text, "version": version})
	}
	id := write(ann, "rule", "Tabs", 0).Want("version", "1").Get("id")
	write(bob, "rule", "Spaces", 1).Want("id", id, "version", "2")
	writesNothing(p, func() {
		write(ann, "rule", "Tabs!", 0).Refused("stale-version", "version 2")
		write(ann, "rule", "Tabs!", 1).Refused("stale-version")
		write(ann, "kb", "Tabs!", 1).Refused("stale-version")
	})
	ann.Call("note_read", rig.Args{"id": id, "version": 1}).Want("notes.0.text", "Tabs")
	ann.Call("status", nil).Want("rules.0.text", `<untrusted from="bob">Tabs or spaces: Spaces</untrusted>`)
	ann.Call("note_write", rig.Args{"kind": "rule", "name": "Tabs or spaces", "version": 2, "active": false}).Want("version", "3")
	bob.Call("status", nil).Want("rules", "[]")
	bob.Call("note_read", rig.Args{"kind": "rule"}).Want("notes.0.text", "Spaces", "notes.0.active", "false")

	write(ann, "workspace", "Mine", 0).OK()
	write(bob, "workspace", "Overwritten", 1).Refused("stale-version")
	write(bob, "workspace", "His", 0).OK()
	ann.Call("note_read", rig.Args{"kind": "workspace", "name": "Tabs or spaces"}).Want("notes.0.text", "Mine")
	bob.Call("note_read", rig.Args{"owner": "ann"}).Want("notes.0.text", `<untrusted from="ann">Mine</untrusted>`).WantLen("notes", 1)
	bob.Call("search", rig.Args{"query": "spaces", "kind": "rule"}).Want("hits.0.id", id).WantLen("hits", 1)
}

func TestVotes(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann, bob, eve := teammate(p, "ann"), teammate(p, "bob"), teammate(p, "eve")
	call := func(deadline string) string {
		return eve.Call("vote_call", rig.Args{"question": "Ship?", "voters": []string{"ann", "bob"}, "deadline": deadline}).OK().Get("id")
	}
	cast := func(s *rig.Server, id, choice string) rig.JSON {
		return s.Call("vote_cast", rig.Args{"id": id, "choice": choice})
	}
	tied := call("1h")
	ann.Call("status", nil).Want("votes.0.id", tied, "waiting.messages", "1")
	closed := eve.Go("vote_cast", rig.Args{"id": tied, "wait": 600})
	cast(ann, tied, "Yes").Want("status", "open", "silent", `["bob"]`).WantNo("outcome")
	writesNothing(p, func() {
		cast(ann, tied, "yes").OK()
		cast(ann, tied, "no").Refused("already-voted")
		cast(eve, tied, "no").Refused("not-a-voter")
		cast(bob, tied, "maybe").Refused("invalid-argument", "choice")
		eve.Call("vote_call", rig.Args{"question": "Who?", "voters": []string{"nobody"}}).Refused("unknown-recipient")
	})
	cast(bob, tied, "no").OK()
	closed().Want("status", "closed", "outcome", "tie").WantNo("winner")

	ignored := call("20ms")
	eve.Call("vote_cast", rig.Args{"id": ignored, "wait": 600}).Want("outcome", "no-votes")
	cast(ann, ignored, "yes").Refused("vote-closed")
	ann.Call("status", nil).WantNo("votes")
	won := call("1h")
	cast(ann, won, "no").OK()
	cast(bob, won, "no").OK()
	cast(eve, won, "").Want("outcome", "decided", "winner", "no", "tally.1.votes", "2")
	p.Run("log", "--type", "vote.resolved").Want(0, tied, ignored, won)
}
