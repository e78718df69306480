package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// texts is an expression for the texts of some elements, joined by "|".
func texts(selector string) string {
	return "[...document.querySelectorAll(`" + selector + "`)].map((element) => element.textContent).join('|')"
}

// withinView is an expression for whether all of an element is on the screen.
func withinView(selector string) string {
	return "(({top, bottom, height}) => height > 0 && top >= 0 && bottom <= innerHeight)($(`" + selector + "`).getBoundingClientRect())"
}

// retryFile is a Go file of 45 lines, whose lines 41 to 43 have the given count and wait.
func retryFile(count, wait string) string {
	return "package pay\n" + strings.Repeat("// filler\n", 38) + "func retry() {\n\tfor range " + count + " {\n\t\tsend(\"charge\")\n\t\tsleep(" + wait + ")\n\t}\n}\n"
}

func TestPageReviewsInRoundsWithAWaitingAuthor(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	p.Write("pay/retry.go", retryFile("1", "second"))
	p.Commit()
	author := p.Serve("claude-code")
	propose := func(count, wait string, args rig.Args) string {
		p.Write("pay/retry.go", retryFile(count, wait))
		args["rationale"], args["git_diff"] = "One try is too few.", "worktree"
		return author.Call("ledger_propose", args).OK().Get("id")
	}
	first := propose("30", "second", rig.Args{"to": "alice/project/human", "title": "Retry a charge"})
	verdict := author.Go("ledger_show", rig.Args{"id": first, "wait": 100})

	b := browse(t, startInbox(t, p).url+"#proposals")
	b.sees(".proposal-row", "Retry a charge", "Addressed to you")
	b.click(".proposal-row")
	b.sees(".file-entry", "retry.go", "+1", "−1")
	b.want(texts(".t-changed"), "1|30")
	b.want(texts(".line.add .t-keyword")+" + ' ' + "+texts(".t-string"), `for|range "charge"`)
	b.click(".gap button")
	b.sees(".line", "package pay")

	b.click(".line.add .code")
	b.press("Thirty is too many")
	b.do(chromedp.Reload())
	b.until("$('.comment textarea')?.value === 'Thirty is too many'")
	b.click(".line.del .code")
	b.press("Why was it one?")
	b.click(".layout-1")
	b.sees(".chunk:has(.pair > .del + .add)", "on line 41", "on removed line 41")
	b.shoot("review-comments")
	b.click(".open-review")
	b.press("Close.")
	b.click(".dialog .decide")
	b.sees(".dialog .problem", "Choose Approve or Request changes")
	b.click(".dialog [value=rejected]")
	b.shoot("review-verdict")
	b.click(".dialog .decide")
	b.until("!$('.dialog')")
	verdict().Want("resolution", "rejected", "reviews.0.from", "alice/project/human", "reviews.0.lines.0.at", "pay/retry.go:41")
	b.sees(".review", "Changes requested", "no proof of a person", "Close.", "On the removed line for range 1 {: Why was it one?")
	b.sees(".thread .finding:not(.comment)", "Thirty is too many")
	b.want("$('.comment') ?? localStorage.length", "1") // only the layout

	second := propose("3", "minute", rig.Args{"revises": first})
	verdict = author.Go("ledger_show", rig.Args{"id": second, "wait": 100})
	b.sees(".proposal-heading .banner", "A later revision")
	b.click(".back")
	b.sees(".proposal-row", "Revised since your review")
	b.click(".proposal-row")
	b.sees(".needs", "A new review from alice/project/human, who rejected revision 1.")
	b.click(".since-mine")
	b.until(texts(".t-changed") + " === '30|3|second|minute'")
	b.sees(".thread .finding", "of revision 1", "Lines changed since")
	b.shoot("review-since")
	b.do(chromedp.EmulateViewport(375, 800))
	b.want(`[...document.querySelectorAll(".review-bar select")].map((select) => {
		const alone = select.parentNode.appendChild(select.cloneNode());
		alone.append(select.selectedOptions[0].cloneNode(true));
		alone.style.position = "absolute";
		const fits = alone.offsetWidth <= select.offsetWidth;
		alone.remove();
		return fits;
	})`, "true,true")
	b.do(chromedp.EmulateViewport(1200, 1040))
	b.click(".open-review")
	b.click(".dialog [value=approved]")
	b.click(".dialog .decide")
	b.until("!$('.dialog')")
	verdict().Want("resolution", "approved", "needs", "[]")

	b.sees(".readiness", "Ready to land")
	b.click(".land")
	b.sees(".plan", "already there")
	b.click(".dialog [value=commit]")
	b.sees(".dialog .decide", "Commit to main")
	b.click(".dialog .decide")
	b.sees(".dialog", "Landed as")
	rig.Contains(t, p.Git("log", "-1"), "Retry a charge", "Reviewed-by: alice/project/human")
	b.click(".dialog .close")
	b.sees(".proposal-heading .status", "Landed")
}

// strike presses keys as a keyboard does. Unlike with press, one that the page has taken types nothing.
func (b *browser) strike(keys string) {
	b.t.Helper()
	for _, r := range keys {
		key := kb.Keys[r]
		for _, event := range []input.DispatchKeyEventParams{{Type: input.DispatchKeyEventTypeKeyDown, Text: key.Text}, {Type: input.DispatchKeyEventTypeKeyUp}} {
			event.Key, event.Code, event.WindowsVirtualKeyCode = key.Key, key.Code, key.Windows
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			rig.Must(b.t, err)
		}
	}
}

func TestPageReviewsByKeyboardAndIgnoresStrayTyping(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	id := save(t, p, proposal("Stop double charges", "Why.", retryDiff+rig.AddFile("b.txt", "new"), "checkout/pay.go", "b.txt"))
	save(t, p, proposal("Another", "Why.", ""))
	r := startReviewer(t, p)
	b := browse(t, r.url+"#proposals")
	b.sees(".proposal-list", "Another")
	b.strike("/double")
	b.until("document.querySelectorAll('.proposal-row').length === 1")
	b.strike(kb.Escape + kb.Enter)
	b.sees(".line.add", "Idempotency-Key")
	b.strike("nnpjjjcSay why" + kb.Escape + "j")
	b.strike("C")
	b.sees(".comment", "lines 42–43")
	b.strike(kb.Escape + "r")

	// With a verdict chosen and the focus on the button, prose still sends nothing.
	b.strike(kb.Tab + " " + kb.Tab)
	b.until("document.activeElement.matches('.decide[aria-disabled=false]') && $('[value=approved]').checked")
	b.strike(" just the cache, go ahead" + kb.Enter + kb.Enter + " ")
	b.want("$('.dialog textarea').value.trim()", "just the cache, go ahead")
	r.proposal(id).WantNo("reviews")

	b.strike(kb.Tab + kb.ArrowRight + kb.Tab + kb.Enter)
	b.sees(".review", "Changes requested")
	r.proposal(id).Want("reviews.0.findings", `["just the cache, go ahead","checkout/pay.go:42-43: Say why"]`)
	b.until("!$('.dialog')")
	b.strike("go on, approve and land it" + kb.Enter + " y" + kb.Enter)
	r.proposal(id).WantLen("reviews", 1).Want("state", "open")
}

func TestPageDismissesChecksAndLands(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	p.Write(policy.File, "[[check]]\nname = \"lint\"\nrun = [\"sh\", \"-c\", \"! grep sloppy AGENTS.md\"]\n")
	p.Write(policy.SignersFile, "alice/* "+p.Run("key").Stdout)
	p.Commit()
	propose := func(line string) string {
		id := p.Pipe(rig.AddFile("AGENTS.md", line), "propose", "--agent", "claude-code", "--to", "any", "--title", line, "--rationale", "Why.", "--diff", "-").Want(0).JSON().Get("id")
		p.Run("review", "--agent", "codex", "--target", id, "--verdict", "approved").Want(0)
		return id
	}
	sloppy, careful := propose("Be sloppy"), propose("Be careful")
	p.Run("review", "--agent", "cursor", "--target", careful, "--verdict", "rejected", "--finding", "Too vague.").Want(0)
	r := startReviewer(t, p)
	b := browse(t, r.url+"#proposals/"+sloppy)
	b.sees(".readiness", "allowance of this repository's policy", "not run", "lint")
	b.click(".run-checks")
	b.click(".dialog .decide")
	b.sees(".dialog", "Allow the policy", "grep sloppy")
	b.click(".dialog .decide")
	b.sees(".dialog", "the check lint exited with 1", "Be sloppy")
	b.shoot("review-check")
	b.click(".dialog .close")
	b.sees(".readiness .check", "failed", "status 1")
	b.sees(".overview .failure", "lint", "Be sloppy")
	r.list(rig.Args{"search": "sloppy"}).Want("proposals.0.check_failed", "true")

	b.eval("location.hash = 'proposals/" + careful + "'")
	b.sees(".needs", "a dismissal")
	b.shoot("review-contested")
	b.click(".land")
	b.sees(".plan .problem", "under the policy")
	b.want("$('.dialog .decide')", "null")
	b.click(".dialog .close")
	b.click(".dismiss")
	b.sees(".dialog", "Too vague.")
	b.press("It is clear enough.")
	b.shoot("review-dismiss")
	b.click(".dialog .decide")
	b.until("!$('.dialog')")
	b.sees(".activity", "it was dismissed", "It is clear enough.")

	b.click(".land")
	b.sees(".plan", "a pass of the check lint", "it changes AGENTS.md")
	b.shoot("review-land")
	b.click(".dialog .decide")
	b.sees(".dialog .lines", "+Be careful")
	b.click(".dialog .close")
	rig.Eventually(t, "the question is closed", func() bool { return !strings.Contains(r.get("/model").String(), `"pending"`) })
	b.sees(".readiness .check", "passed")
	b.click(".land")
	b.click(".dialog .decide")
	b.sees(".dialog .decide", "Approve and go on")
	b.shoot("review-question")
	b.click(".dialog .decide")
	b.sees(".dialog", "Landed as", "on main")
	rig.Contains(t, p.Git("show", "main:AGENTS.md"), "Be careful")
	r.get("/view/"+r.project+"/log?args="+url.QueryEscape(`{"search":"ran the checks"}`)).Want("rows.0.topic", "Be careful", "rows.0.text", "Checks passed")
}

func TestPageNeverShowsMoreThanSignaturesProve(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	draft := proposal("Drop the table", strings.Repeat("A long reason.\n", 100), rig.AddFile("a.sql", "drop table orders;"))
	draft.From = "mallory/app/codex"
	id := save(t, p, draft)
	save(t, p, review(id, kernel.Approve))
	objection := review(id, kernel.Reject, "It loses data.")
	objection.From = "alice/storefront/cursor"
	rejection := save(t, p, objection)
	b := browse(t, startInbox(t, p).url+"#proposals/"+id)
	b.sees(".proposal-heading", "Contested", "mallory/app/codex", "your key, another name")
	b.want("$('#proposals').textContent.includes('trusted signer')", "false")
	p.Run("land", id).Want(1)
	b.click(".proposal-heading .banner a")
	b.until("$('main').innerText.includes('Signer:    your own key, under another name')")
	b.eval("history.back()")

	damage(t, p, rejection, "loses")
	b.sees(".proposal-heading .problem", "could be a rejection", rejection, "quarantine")
	b.shoot("review-held")
	b.want(withinView(".proposal-heading .problem"), "true")
	b.want(texts("#proposals :is(.pill.good, .ready, .land)"), "")
	b.eval("scrollTo(0, 1e6)")
	b.want(withinView(".review-bar .status.bad"), "true")
	b.click(".back")
	b.sees(".proposal-row", "Held up", "your key, another name")
	b.want(withinView("#proposals .problem")+" && !$('#proposals .pill.good')", "true")

	damage(t, p, id, "Drop")
	b.eval("location.hash = 'proposals/" + id + "'")
	b.until("$('main').innerText.includes('Do not act on this entry') && !$('.line')?.checkVisibility()")
}

func TestPageListsFirstWhatNeedsThePerson(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	b := browse(t, startInbox(t, p).url+"#proposals")
	b.sees("#proposals", "No proposals yet")
	draft := proposal("The oldest", "Why.", "")
	draft.To = "alice"
	save(t, p, draft)
	saveMany(t, p, 203)
	b.sees(".filters", "Open204", "Needs you1")
	b.sees(".proposal-row", "The oldest")
	b.want(withinView(".proposal-row"), "true")
	b.shoot("review-list")
	b.click(".list-foot a")
	b.until("document.querySelectorAll('.proposal-row').length === 204")
	b.click(".filters a[href*=yours]")
	b.until(texts(".proposal-row > b") + " === 'The oldest'")
	b.do(chromedp.Reload())
	b.sees(".filters [aria-current]", "Needs you")
}

func TestPageShowsAnyDiffAsText(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	const odd = "A message above the files.\n" +
		"--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +70,2 @@\n select 1;\n--- old\n+" + markup + "\u202e\n\\ No newline at end of file\n" +
		"diff --git a/old.sh b/new.sh\nold mode 100644\nnew mode 100755\nsimilarity index 100%\nrename from old.sh\nrename to new.sh\n" +
		"diff --git a/doc.py b/doc.py\n--- a/doc.py\n+++ b/doc.py\n@@ -9,3 +9,3 @@\n its end.\n \"\"\"\n-return\n+raise\n" +
		"@@ -19,3 +19,3 @@\n def f():\n \"\"\"\n-if\n+else\n" +
		"diff --git a/gone.py b/gone.py\ndeleted file mode 100644\n--- a/gone.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-'''if\n-else'''\n-pass\n"
	id := save(t, p, proposal(markup, markup, odd))
	save(t, p, review(id, kernel.Reject, markup, "q.sql:8: "+markup))
	b := browse(t, startInbox(t, p).url+"#proposals/"+id)
	b.sees(".title", markup)
	b.sees(".rest", "A message above the files.")
	b.sees(".line.add + .thread", markup)
	b.sees(".files", "old.sh → new.sh", "executable", "Deleted", "pass")
	b.want("[...$('.file').querySelectorAll('.line')].map((line) => line.classList[1] + [...line.children].map((cell) => cell.dataset.n ?? '').join('.'))", "same7.7.,del8..,add.8.")
	b.want(texts(".unended"), markup+`\u202e`)
	b.want(texts(".file:last-child .t-string")+" + ' ' + "+texts(".file:last-child .t-keyword"), "'''if|else''' pass")
	b.want(texts(".file:nth-last-child(2) .t-keyword"), "return|raise|def") // one hunk starts in a docstring, and one starts a docstring
	b.want("document.querySelectorAll('main img, main script').length", "0")
	b.shoot("review-odd")

	const lines = 200_000
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- /dev/null\n+++ b/big.go\n@@ -0,0 +1,%d @@\n", lines)
	for i := range lines {
		fmt.Fprintf(&diff, "+line %06d of a file that is some ten megabytes long\n", i+1)
	}
	b.eval("location.hash = 'proposals/" + save(t, p, proposal("Add a large file", "It is large.", diff.String(), "big.go")) + "'")
	b.sees(".code-lines", "line 000001")
	b.until("(scrollTo(0, 1e9), $('.code-lines').textContent.includes('line 200000'))")
	b.want("document.querySelectorAll('.line').length < 2000", "true")
}

// TestPageDrawsALongDiff logs the manual's figure. It asserts nothing about time.
func TestPageDrawsALongDiff(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	var diff strings.Builder
	for file := range 50 {
		fmt.Fprintf(&diff, "--- a/pkg/file%d.go\n+++ b/pkg/file%[1]d.go\n@@ -1,75 +1,75 @@\n", file)
		for i := range 25 {
			fmt.Fprintf(&diff, " \t// Step %d reads the next order.\n-\tif err := load(ctx, \"orders\", %[1]d); err != nil {\n+\tif err := fetch(ctx, \"orders\", %[1]d, retries); err != nil {\n \t}\n", i)
		}
	}
	id := save(t, p, proposal("Fetch with retries", "Why.", diff.String()))
	b := browse(t, startInbox(t, p).url+"#proposals")
	b.sees(".proposal-row", "Fetch with retries")
	b.eval(`{
		const start = performance.now();
		const look = () => document.querySelector(".t-changed") ? setTimeout(() => (globalThis.took = performance.now() - start)) : requestAnimationFrame(look);
		location.hash = "proposals/` + id + `";
		look();
	}`)
	b.until("globalThis.took")
	t.Logf("the file list and the first lines of 5,000 were painted after %s ms", b.eval("Math.round(took)"))
	b.until("document.querySelectorAll('.line').length === 5000") // so that the browser's search finds each
	b.eval("$('.file-entry:last-child').focus()")
	b.strike(kb.Enter)
	b.until(withinView(".file:last-child > header"))
}
