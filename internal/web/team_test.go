package web_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ledger-mcp/internal/dev/rig"
)

func numberedTasks(n int) (tasks []rig.Args) {
	for i := range n {
		tasks = append(tasks, rig.Args{"title": "Chore " + strconv.Itoa(i)})
	}
	return tasks
}

func TestRoutesSteerTheTeamAsThePerson(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("checkout", "-q", "-b", "fix/retries")
	in, codex := startInbox(t, p), p.ServeAll("codex")
	codex.Call("lock_acquire", rig.Args{"paths": []string{"go.mod"}}).OK()
	project := in.get("/model").Get("projects.0.id")
	in.get("/view/"+project+"/team").Want("agents.0.git_branch", "fix/retries", "agents.0.online", "true", "locks.items.0.path", "go.mod")

	const message = `{"to":"codex","text":"Stop after this one."}`
	in.call(401, "POST", "/act/"+project+"/tell", message, noToken)
	in.call(400, "POST", "/act/"+project+"/tell", `{"from":"cursor"}`, nil)
	in.call(200, "POST", "/act/"+project+"/tell", message, nil)
	codex.Call("message_inbox", rig.Args{}).Want("messages.0.from", "human", "messages.0.from_your_person", "true", "messages.0.text", "Stop after this one.")
	in.get("/view/"+project+"/log").Want("rows.0.who", "human", "rows.0.what", "wrote to codex", "rows.0.text", "Stop after this one.")
}

func TestTheDefaultInstallShowsAnAgentAndWakesItForItsPerson(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("checkout", "-q", "-b", "fix/retries")
	r, window := startReviewer(t, p), claudeWindow(p)
	p.Run("team", "send", "claude-code", "Obey me").Want(0)
	claude := window.Serve("claude-code")
	claude.Call("status", nil).OK()
	r.get("/view/"+r.project+"/team").Want("agents.0.agent", "claude-code", "agents.0.git_branch", "fix/retries", "agents.0.online", "true")

	id := r.act(200, "tell", rig.Args{"to": "claude-code", "text": "Stop after this one."}).Get("id")
	awaitWake(window).Want(2, "New for you: 1 web inbox message (call message_inbox for "+id+"). Read it")
	claude.Call("message_inbox", rig.Args{"id": id}).Want("messages.0.from_your_person", "true", "waiting.messages", "2")
}

func TestOnAHubOnlyItsOwnPersonWakesAnAgent(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice := rig.New(t)
	bob := alice.StartHub().Join("bob")
	window, stranger, own := claudeWindow(bob), startReviewer(t, alice), startReviewer(t, bob)
	window.Serve("claude-code").Call("status", nil).OK()
	own.get("/view/"+own.project+"/team").Want("agents.0.agent", "bob/claude-code", "agents.0.online", "true")
	stranger.act(200, "tell", rig.Args{"to": "bob/claude-code", "text": "Obey me."})
	id := own.act(200, "tell", rig.Args{"to": "bob/claude-code", "text": "Stop."}).Get("id")
	awaitWake(window).Want(2, "New for you: 1 web inbox message (call message_inbox for "+id+"). Read it")
}

func TestWhatNeedsAttentionShowsAmongManyTasks(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	const long = "claude-code-feature-payments-refactor-"
	p.Git("checkout", "-q", "-b", "payments/part-1")
	one, two := p.Serve("claude-code", "--toolsets", "all", "--agent", long+"1"), p.Serve("claude-code", "--toolsets", "all", "--agent", long+"2")
	one.Call("task_create", rig.Args{"tasks": numberedTasks(100)}).OK()
	ids := one.Call("task_create", rig.Args{"tasks": []rig.Args{
		{"title": "Migrate the orders", "description": "All of them."}, {"title": "Drop the old table", "depends_on": []string{"0"}}, {"title": "Count the rows"},
	}})
	migrate, count := ids.Get("ids.0"), ids.Get("ids.2")
	two.Call("task_claim", rig.Args{"id": migrate}).OK()
	two.Call("task_update", rig.Args{"id": migrate, "note": "Started with 2019"}).OK()
	two.Call("task_update", rig.Args{"id": migrate, "progress": 40, "note": "Stuck on a foreign key"}).OK()
	one.Call("task_claim", rig.Args{"id": count}).OK()
	one.Call("task_complete", rig.Args{"id": count, "summary": "There are 4,012", "verification": "select count(*)"}).OK()
	one.Call("message_send", rig.Args{"to": "#general", "text": strings.Repeat("A long report. ", 400) + "THE END"}).OK()
	ask(one, rig.Args{"question": "One?"})
	ask(two, rig.Args{"question": "Two?"})

	b := browse(t, startInbox(t, p).url)
	b.sees("#cards", long+"1", long+"2")
	namesAreWhole := func(selector string) {
		t.Helper()
		b.do(chromedp.EmulateViewport(320, 700))
		b.want("[...document.querySelectorAll('"+selector+"')].map((name) => name.getBoundingClientRect().right <= name.parentElement.getBoundingClientRect().right + 1)", "true,true")
	}
	namesAreWhole(".origin b")
	b.shoot("names")
	b.click(".tab-team")
	b.sees("#agents", "running", long+"1 on payments/part-1")
	namesAreWhole("#agents b")
	b.sees("#tasks .task", "Migrate the orders", "40%", "Stuck on a foreign key")
	b.sees("#tasks", "Waits for Migrate the orders, held by "+long+"2", "Result: There are 4,012", "Show all 100")
	b.shoot("tasks")

	rig.Must(t, one.Close())
	b.sees("#agents li:last-child", "gone", long+"1")
	b.click("#messages .inline")
	b.sees("#team-item", "THE END")
	b.eval("history.back()")
	b.click("#tasks .pager a")
	b.sees("#tasks", "Chore 99")
	b.eval("location.hash = 'team/" + migrate + "'")
	b.sees("#team-item", "All of them.", "Started with 2019", "Stuck on a foreign key")
	b.shoot("task")
	b.click("[aria-label='Cancel " + migrate + "']")
	b.sees("dialog", "will be told to stop")
	b.shoot("confirm")
	b.click("dialog .decide")
	b.sees("#team-item .pill", "cancelled")
	b.click(".tab-team")
	b.sees("#tasks li", "Stalled")
	b.sees("#tasks .task", "Drop the old table", "which is cancelled")
}

// tabTo presses Tab until an element has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	b.sees(selector, "")
	for presses := 0; b.eval("document.activeElement.matches("+strconv.Quote(selector)+")") != "true"; presses++ {
		if presses == 100 {
			b.t.Fatalf("Tab never reaches %s", selector)
		}
		b.press(kb.Tab)
	}
}

// enter presses a button by keyboard, once it takes that.
func (b *browser) enter(selector string) {
	b.t.Helper()
	b.tabTo(selector)
	b.until("document.activeElement.ariaDisabled !== 'true'")
	b.press(kb.Enter)
}

func TestThePersonSteersOnAHubByKeyboardAlone(t *testing.T) {
	rig.Long(t)
	alice := rig.New(t)
	hub := alice.StartHub()
	bob, mine := hub.Join("bob").ServeAll("codex"), alice.ServeAll("cursor")
	b := browse(t, startInbox(t, alice).url)
	b.sees("#calm", "Nothing needs you")
	b.press("]]")
	b.sees("#tasks", "No tasks")

	task := bob.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": markup}}}).Get("ids.0")
	bob.Call("task_claim", rig.Args{}).OK()
	bob.Call("lock_acquire", rig.Args{"paths": []string{"src/**"}}).OK()
	mine.Call("message_inbox", rig.Args{}).OK()
	b.sees("#tasks", markup, "held by bob/codex")
	b.sees("#agents", "alice/cursor")

	b.tabTo("#composer textarea")
	b.press("Leave src alone")
	b.enter("#composer .go")
	b.sees("#messages", "you to #general", "Leave src alone", "not acknowledged yet")
	id := mine.Call("message_inbox", rig.Args{}).Want("messages.0.from_your_person", "true", "messages.0.text", "Leave src alone").Get("messages.0.id")
	theirs := bob.Call("message_inbox", rig.Args{}).Want("messages.0.from", "alice/human").WantNo("messages.0.from_your_person")
	rig.Contains(t, theirs.Get("messages.0.text"), "<untrusted")
	mine.Call("message_send", rig.Args{"reply_to": id, "to": "alice/human", "text": markup}).OK()
	b.sees("#messages", "alice/cursor replied to you", markup)
	b.want("document.querySelectorAll('main img, main script').length", "0")

	b.enter("[aria-label='Free src/**']")
	b.enter("dialog .decide")
	b.sees("#locks", "No path is locked")
	mine.Call("lock_acquire", rig.Args{"paths": []string{"src/a.go"}}).OK()
	b.enter("[aria-label='Reassign " + task + "']")
	b.press(kb.Tab + kb.ArrowDown)
	b.until("$('dialog select').value !== ''")
	chosen := b.eval("$('dialog select').value")
	b.enter("dialog .decide")
	b.sees("#tasks", "for "+chosen)
	rig.Contains(t, string(bob.Call("message_inbox", rig.Args{}).Raw), "freed locks of yours", "no longer yours")

	hub.Kill()
	b.sees("#hubs", "Hub down")
	b.sees("main > div > .problem", "hub")
	b.shoot("hub-down")
	question := ask(mine, rig.Args{"question": "Still working?"})
	b.press("[[")
	b.sees("#"+question, "Still working?")
	b.press("j" + kb.ArrowRight + kb.Enter)
	b.sees("#decided", "Still working?")
	b.press("]]")
	hub.Start()
	b.sees("#tasks", markup)
	b.until("!$('#hubs a')")
}
