package web_test

import (
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ledger-mcp/internal/dev/rig"
)

// holdRequests keeps back the page's requests for paths that contain part, until release() is called in it.
func (b *browser) holdRequests(part string) {
	b.t.Helper()
	b.eval(`((real) => {
		const held = new Promise((go) => globalThis.release = go);
		globalThis.fetch = (path, init) => path.includes(` + strconv.Quote(part) + `) ? held.then(() => real(path, init)) : real(path, init);
	})(fetch)`)
}

func TestANoteGoesWithTheAnswerFromAnyCard(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	id := ask(agent, rig.Args{"question": "Migrate?"})
	b := browse(t, in.url)
	b.click("#" + id + " .origin a")
	b.click("#opened .note")
	b.press("after the backup")
	b.click(".tab-inbox")
	b.want("$('#"+id+" .note').value", "after the backup")

	other := b.openTab(in.url)
	other.click("#" + id + " .note")
	other.press(kb.End + ", not before")
	b.until("$('#" + id + " .note').value.endsWith('not before')")
	b.toFront()
	b.click("#" + id + " .go")
	agent.Call("ask", rig.Args{"id": id, "wait": 100}).Want("status", "go", "note", "after the backup, not before")
}

func TestAnUnsentMessageKeepsItsRecipient(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	p.ServeAll("codex").Call("message_inbox", rig.Args{}).OK()
	b := browse(t, startInbox(t, p).url+"#team")
	b.click("[aria-label='Message codex']")
	b.press("Drop your branch")
	b.do(chromedp.Reload())
	b.sees("#composer", "Not sent yet")
	b.want("$('#composer select').value + ': ' + $('#composer textarea').value", "codex: Drop your branch")
	b.click("#composer .go")
	b.sees("#messages", "you to codex", "Drop your branch")
	b.do(chromedp.Reload())
	b.sees("#messages", "Drop your branch")
	b.want("$('#composer textarea').value", "")
}

func TestAReviewSendsWhatItShowsAndKeepsTheRest(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	id := save(t, p, proposal("Stop double charges", "Why.", retryDiff))
	r := startReviewer(t, p)
	b := browse(t, r.url+"#proposals/"+id)
	b.click(".open-review")
	b.press("Shown.")
	b.click(".dialog [value=rejected]")

	other := b.openTab(r.url + "#proposals/" + id)
	other.click(".line.del .code")
	other.press("Half a thought")
	b.toFront()
	b.until("$('.comment textarea')?.value === 'Half a thought'")

	b.holdRequests("/review")
	b.click(".dialog .decide")
	b.press(" Late.")
	b.want("$('.dialog textarea').value", "Shown.")
	b.eval("release()")
	b.until("!$('.dialog')")
	r.proposal(id).Want("reviews.0.findings", `["Shown."]`)
	b.want("$('.comment textarea')?.value", "Half a thought")
}

func TestAReasonForADismissalIsKept(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	id := save(t, p, proposal("Stop double charges", "Why.", retryDiff))
	p.Run("review", "--agent", "cursor", "--target", id, "--verdict", "rejected", "--finding", "Too vague.").Want(0)
	b := browse(t, startInbox(t, p).url+"#proposals/"+id)
	b.click(".dismiss")
	b.press("It is clear enough." + kb.Escape)
	b.until("!$('.dialog')")
	b.click(".dismiss")
	b.want("$('.dialog textarea').value", "It is clear enough.")
	b.click(".dialog .decide")
	b.sees(".activity", "it was dismissed", "It is clear enough.")
	b.until("localStorage.length === 0")
}

func TestACommentOutlastsItsViewWhenStorageIsFull(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	id := save(t, p, proposal("Stop double charges", "Why.", retryDiff))
	b := browse(t, startInbox(t, p).url+"#proposals/"+id)
	b.eval(`Storage.prototype.setItem = () => { throw new DOMException("full", "QuotaExceededError") }`)
	b.click(".line.add .code")
	b.press("Say why")
	b.click(".back")
	b.click(".proposal-row")
	b.sees(".line.add", "Idempotency-Key")
	b.want("$('.comment textarea')?.value", "Say why")
}

func TestACommentOpensInThePartOfAFileThatWasClicked(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	const part = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n"
	id := save(t, p, proposal("Count on", "Why.", part+"-one\n+two\n"+part+"-two\n+three\n"))
	b := browse(t, startInbox(t, p).url+"#proposals/"+id)
	b.click(".file:first-child .line.add .code")
	b.press("Not two")
	b.want("$('.file:first-child .line.add + .thread textarea')?.value", "Not two")
	b.want("document.querySelectorAll('.comment').length", "1")
}
