package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"ledger-mcp/internal/dev/rig"
)

// Ctrl+Space switches input methods, and a browser takes it for a press of the button that has the focus.
func TestSpaceWithAModifierDecidesNothing(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	id := ask(p.Serve("codex"), rig.Args{"question": "Drop the table?"})
	b := browse(t, startInbox(t, p).url)
	b.sees("#"+id, "Drop the table?")
	b.countPosts()
	for _, modifier := range []chromedp.Modifier{chromedp.ModifierCtrl, chromedp.ModifierMeta, chromedp.ModifierAlt, chromedp.ModifierShift} {
		b.eval("$('.card .go').focus()")
		b.do(chromedp.KeyEvent(" ", chromedp.KeyModifiers(modifier)))
		b.want("posts", "0")
	}
}

func TestATaskIsCancelledOnTheBranchThatIsShown(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	codex := p.ServeAll("codex")
	id := codex.Call("task_create", rig.Args{"tasks": numberedTasks(1)}).Get("ids.0")
	codex.Call("branch_fork", rig.Args{"name": "trial"}).OK()
	r := startReviewer(t, p)
	b := browse(t, r.url+"#team/"+id+"?branch=main")
	b.sees("#team-item", "Chore 0")
	b.eval("location.hash = 'team/" + id + "?branch=trial'")
	b.until("$('#team .links a').hash.endsWith('trial')")
	b.click("[aria-label='Cancel " + id + "']")
	b.click("dialog .decide")
	b.until("!$('dialog')")
	r.get("/view/"+r.project+"/team").Want("branch", "main", "groups.0.name", "ready")
	b.sees("#team-item .pill", "cancelled")
}

func TestNoVerdictIsOfferedForAProposalThatIsNotShown(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	first, second := save(t, p, proposal("First", "Why.", retryDiff)), save(t, p, proposal("Second", "Why.", retryDiff))
	url := startInbox(t, p).url

	t.Run("one that another has replaced", func(t *testing.T) {
		b := browse(t, url+"#proposals/"+first)
		b.sees(".title", "First")
		b.holdRequests(second)
		b.eval("(addEventListener('hashchange', () => globalThis.moved = true), location.hash = 'proposals/" + second + "')")
		b.until("globalThis.moved")
		b.strike("r")
		b.eval("release()")
		b.sees(".title", "Second")
		b.want("$('dialog[open]')", "null")
	})
	t.Run("one behind a dialog", func(t *testing.T) {
		b := browse(t, url+"#proposals/"+first)
		b.click(".land")
		b.eval("document.activeElement.blur()") // as when the button that had the focus is taken away
		b.strike("r")
		b.want(texts("dialog h2"), "Land")
	})
	t.Run("one that no longer verifies", func(t *testing.T) {
		b := browse(t, url+"#proposals/"+first)
		b.sees(".title", "First")
		damage(t, p, first, "First")
		b.eval("dispatchEvent(new Event('focus'))")
		b.until("$('main').innerText.includes('Do not act on this entry')")
		b.strike("r")
		b.want("$('dialog[open]')", "null")
	})
}
