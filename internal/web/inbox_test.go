package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/digest"
)

// countPosts has the page count in posts what it sends from now on.
func (b *browser) countPosts() {
	b.t.Helper()
	b.eval(`((real) => { globalThis.posts = 0; globalThis.fetch = (path, init) => (init.method === "POST" && posts++, real(path, init)) })(fetch)`)
}

func TestStrayTypingDecidesNothing(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	closed := ask(agent, rig.Args{"question": "Clear the cache?"})
	next := ask(agent, rig.Args{"question": "Rewrite AGENTS.md?"})
	last := ask(agent, rig.Args{"question": "Far below?", "context": strings.Repeat("A line.\n", 24)})
	b := browse(t, in.url)
	b.sees("#"+last, "Far below?")
	b.countPosts()
	b.press("j")
	p.Decide(closed, "deny")
	b.sees("#"+closed+" .state", "No")
	b.strike("mjust the cache, go ahead" + kb.Enter)
	b.want("$('#"+closed+" .note').value.trim()", "just the cache, go ahead")
	b.sees("#"+closed+" .note-state", "Note not sent")

	for _, focus := range []string{"", " .no", " .go"} {
		for _, text := range []string{"go", "no", "just say go on", " ", " ok"} {
			b.eval("$('#" + next + focus + "').focus()")
			b.strike(text + kb.Enter)
			if b.eval("posts") != "0" {
				t.Fatalf("%q and Enter, typed on the card%s, decided", text, focus)
			}
		}
	}

	b.do(chromedp.EmulateViewport(800, 400))
	b.eval("($('#" + last + " .go').focus(), scrollTo(0, 0))")
	b.press(kb.Enter) // only brings it into view
	b.want("posts", "0")
	b.press(kb.Enter)
	agent.Call("ask", rig.Args{"id": last, "wait": 100}).Want("status", "go")
	in.get("/ask/"+next).Want("status", "pending")
}

func TestCardsSayWhereASecretIs(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	secret := "DB_PASSWORD=Qz7" + digest.Parts("seed")[10:23]
	propose := func(title, file, line string) rig.JSON {
		return agent.Call("ledger_propose", rig.Args{"to": "cursor", "title": title, "rationale": "R", "diff": rig.AddFile(file, line)})
	}
	fixture := propose("Add a fixture", "testdata/login.env", secret).Get("question")
	long := strings.Repeat("OPTION=on ", 300) + secret
	production := propose("Deploy", "deploy/production.env", long).Get("question")
	b := browse(t, in.url)
	b.sees("#"+fixture, "testdata/login.env, line 1", "“Add a fixture”, to cursor")
	b.sees("#"+production, "deploy/production.env, line 1", "“Deploy”, to cursor", "DB_PASSWORD=")
	b.sees("#"+production+" .secrets mark", "[hidden]")
	b.shoot("secrets")
	b.click("#" + production + " .note")
	b.press("Read it from the vault")
	b.click("#" + production + " .no")
	b.sees("#"+production, "Note sent")
	propose("Deploy", "deploy/production.env", long).Refused("secret-detected", "Read it from the vault")
}

func TestEveryTabIsLiveHoweverMany(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	first := browse(t, in.url)
	first.sees("#link", "Live")
	tab := first
	for range 6 {
		tab = first.openTab(in.url)
		tab.sees("#link", "Live")
	}
	id := ask(agent, rig.Args{"question": "Ship?"})
	tab.click("#" + id + " .go")
	agent.Call("ask", rig.Args{"id": id, "wait": 100}).Want("status", "go")

	first.do(chromedp.Navigate("about:blank")) // it was the one that listened
	tab.sees("#"+ask(agent, rig.Args{"question": "Again?"}), "Again?")
}

func TestAStoppedInboxSaysSoAndKeepsNotes(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	b := browse(t, in.url)
	b.sees("#calm", "Nothing needs you")
	in.kill()
	b.sees("#stopped", "has stopped", "ledger-mcp ui")
	b.sees("#unknown", "may be waiting")
	b.want("$('#calm').hidden", "true")
	b.shoot("stopped")

	in = startInbox(t, p, "--port", in.port)
	b.sees("#locked", "no valid token")
	id := ask(agent, rig.Args{"question": "Migrate?"})
	b.do(chromedp.Navigate(in.url))
	b.click("#" + id + " .note")
	b.press("after the backup")
	b.sees("#"+id+" .note-state", "not sent yet")
	in.kill()
	b.click("#" + id + " .go")
	b.sees("#"+id, "did not answer", "not sent yet")

	b = b.openTab(startInbox(t, p, "--port", in.port).url)
	b.click("#" + id + " .go")
	agent.Call("ask", rig.Args{"id": id, "wait": 100}).Want("status", "go", "note", "after the backup")
	b.until("localStorage.length === 0")
}

func TestAMissedQuestionOpens(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	ask(p.Serve("codex"), rig.Args{"question": "Drop the table?", "context": "It has 12 rows.", "timeout": "1s"})
	b := browse(t, startInbox(t, p).url)
	b.sees("#decided", "Missed", "expired unanswered")
	b.click("#decided a")
	b.sees("#opened", "Drop the table?", "It has 12 rows.", "Missed")
	b.do(chromedp.Reload())
	b.sees(".ending", "with no answer", "have codex ask again")
	b.shoot("missed")
}

func TestProjectsOfOneNameAreToldApart(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	a := ask(p.Sibling("clientA/app").Serve("codex"), rig.Args{"question": "For A?"})
	b := browse(t, startInbox(t, p.In(p.Home), "--all").url)
	b.sees("#"+a, "For A?")
	other := ask(p.Sibling("clientB/app").Serve("codex"), rig.Args{"question": "For B?"})
	b.sees("#"+other+" .origin", "codex in clientB/app")
	b.sees("#"+a+" .origin", "codex in clientA/app")

	shows := func(label, question string) {
		t.Helper()
		b.sees("#project", label)
		b.sees("#events", question)
		b.want("$('#project').selectedOptions[0].text", label)
	}
	b.click(".tab-log")
	shows("clientA/app", "For A?")
	b.do(chromedp.Focus(chromedp.CSS("#project")))
	b.press(kb.ArrowDown)
	shows("clientB/app", "For B?")
	b.do(chromedp.Reload())
	shows("clientB/app", "For B?")
	b.shoot("projects")

	// While the other project is being read, this one's events do not stand under its name.
	b.eval(`((real) => { const held = new Promise((go) => globalThis.release = go); globalThis.fetch = (path, init) => held.then(() => real(path, init)) })(fetch)`)
	b.eval("history.back()")
	b.until("$('#project').selectedOptions[0].text === 'clientA/app'")
	b.want("$('#events').checkVisibility()", "false")
	b.eval("release()")
	shows("clientA/app", "For A?")
}

func TestTheLogIsSearchedFilteredAndLinked(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	codex := p.Serve("codex", "--agent-approvals", "--toolsets", "all")
	id := ask(codex, rig.Args{"question": "Rotate the keys?"})
	codex.Call("answer", rig.Args{"id": id, "decision": "go"}).OK()
	p.Run("log", "--actor", "codex", "--type", "question.decided").Want(0, "go relayed, with no proof of a person")
	codex.Call("message_send", rig.Args{"to": "cursor", "text": "The needle is in here."}).OK()
	codex.Call("task_create", rig.Args{"tasks": numberedTasks(100)}).OK()
	b := browse(t, startInbox(t, p).url+"#log")
	b.sees("#events", "codex created a task", "Chore 99")
	b.click("#log .pager a")
	b.sees("#events", "codex said GO, relayed with no proof of a person")
	b.want("$('#events').textContent.includes('human')", "false")

	b.click("#log-search")
	b.press("NEEDLE")
	b.until("location.hash.endsWith('search=NEEDLE')")
	b.do(chromedp.Reload())
	b.sees("#events", "codex wrote to cursor", "The needle is in here.")
	b.want("document.querySelectorAll('.event').length + $('#log-search').value", "1NEEDLE")
	b.click("#events .inline")
	b.sees("#team-item", "The needle is in here.")

	b.eval("location.hash = 'log?type=question.decided&who=codex'")
	b.sees("#log .chips", "By codex")
	b.want("document.querySelectorAll('.event').length", "1")
	b.click("#events .inline")
	b.sees("#opened", "Rotate the keys?", "GO, relayed")
}
