package web_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
)

// save puts an entry in the project's ledger, signed by its person.
func save(t *testing.T, p *rig.Project, draft kernel.Entry) string {
	t.Helper()
	key, err := home.Home{Dir: filepath.Join(p.Home, ".ledger-mcp")}.Signer()
	rig.Must(t, err)
	entry, err := kernel.Seal(draft, time.Now(), key)
	rig.Must(t, err)
	_, _, err = ledger.Ledger{Store: p.Store()}.Save(entry, ledger.Stays, nil)
	rig.Must(t, err)
	return entry.ID
}

func proposal(title, rationale, diff string, files ...string) kernel.Entry {
	return kernel.Entry{
		Header:    kernel.Header{Kind: kernel.Proposal, From: "alice/storefront/claude-code", To: "codex", Title: title},
		Rationale: rationale, SuggestedDiff: diff, TargetFiles: files,
	}
}

func review(target string, verdict kernel.Verdict, findings ...string) kernel.Entry {
	return kernel.Entry{
		Header:   kernel.Header{Kind: kernel.Review, From: "alice/storefront/codex", To: "claude-code", Target: target, Verdict: verdict},
		Findings: findings,
	}
}

func TestHandoffIsApprovedByWebAtBothEnds(t *testing.T) {
	rig.Long(t)
	alice := rig.New(t)
	bob := alice.StartHub().Join("bob")
	sender, recipient := alice.Serve("claude-code"), bob.Serve("codex")
	const finding = "The retry sends no idempotency key."
	sent := sender.Go("handoff_send", rig.Args{
		"type": "share", "to": "bob", "title": "Double charge " + markup, "summary": "Cards are charged twice.", "finding": finding,
		"what_was_tried": []string{"A longer timeout"}, "wait": 100,
	})
	b := browse(t, startInbox(t, alice).url)
	b.sees(".card .question", markup)
	b.sees(".card .lines", finding, "A longer timeout")
	recipient.Call("handoff_inbox", rig.Args{}).Want("packets", "[]")
	b.shoot("handoff")
	b.click(".card .go")
	id := sent().Want("status", "delivered").Get("id")

	opened := recipient.Go("handoff_open", rig.Args{"id": id, "wait": 100})
	b.do(chromedp.Navigate(startInbox(t, bob).url))
	b.sees(".card .lines", finding, "alice")
	b.want("document.querySelectorAll('main img, main script').length", "0")
	b.click(".card .go")
	rig.Contains(t, opened().OK().Get("context"), finding)
	b.click(".tab-log")
	b.click("#log .links a:last-child")
	b.sees("#events", "alice/human had a handoff delivered, decided in the web inbox", "bob/human accepted a handoff, decided in the web inbox", "bob/codex read a handoff")
	b.want("[...document.querySelectorAll('.event')].filter((row) => row.textContent.includes('approval.signed')).map((row) => row.querySelector('.who').text).join().includes('/')", "false")
	b.shoot("hub-log")
	bob.Run("log", "--hub", "--type", "handoff.accepted").Want(0, "bob/human", "go by web")
	if receipts := bob.Run("log", "--hub", "--packet", id, "--json").Want(0).Stdout; strings.Count(receipts, `"channel":"web"`) < 2 {
		t.Errorf("the hub lacks a receipt by web from each end:\n%s", receipts)
	}
}

const retryDiff = `diff --git a/checkout/pay.go b/checkout/pay.go
--- a/checkout/pay.go
+++ b/checkout/pay.go
@@ -41,5 +41,6 @@ func (c *Client) Charge(ctx context.Context, order Order) error {
 	req := newCharge(order)
-	return retry(ctx, 3, func() error {
+	req.Header.Set("Idempotency-Key", order.ID)
+	return retry(ctx, maxAttempts, func() error {
 		return c.send(ctx, req)
 	})
 }
`

// TestPageOnAWorkingDay is also where the manual's picture comes from, less the scratch folder's name.
func TestPageOnAWorkingDay(t *testing.T) {
	rig.Long(t)
	p := rig.New(t).Sibling("storefront")
	p.Write("checkout/pay.go", strings.Repeat("//\n", 40)+"\treq := newCharge(order)\n\treturn retry(ctx, 3, func() error {\n\t\treturn c.send(ctx, req)\n\t})\n}\n")
	p.Commit()
	in, claude, codex := startInbox(t, p), p.Serve("claude-code", "--toolsets", "all"), p.Serve("codex", "--toolsets", "all")
	in.call(200, "POST", "/answer", `{"id":"`+ask(codex, rig.Args{"question": "Drop the unused coupons_v1 table?"})+`","decision":"deny","note":"Finance still reads it"}`, nil)
	in.call(200, "POST", "/answer", answer(ask(claude, rig.Args{"question": "Run the checkout load test against staging?"}), "go"), nil)
	ask(claude, rig.Args{"question": "How long should a failed payment hold its stock?", "options": []string{"5 minutes", "30 minutes", "Until the cart expires"}, "timeout": "2h"})
	save(t, p, review(save(t, p, proposal("Round tax once, on the order's total", "Rounding each line drifts by a cent.", "")), kernel.Approve))
	id := save(t, p, proposal("Stop retries from charging a card twice", "A timeout after the bank has accepted makes us send the charge again.", retryDiff, "checkout/pay.go"))
	landing := codex.Go("ledger_land", rig.Args{"id": id, "wait": 100})

	b := browse(t, in.url)
	b.sees("#cards .card:nth-child(2) .add", "Idempotency-Key")
	b.want("$('#cards .card:nth-child(2) .question').textContent", "Land “Stop retries from charging a card twice” in storefront?")
	b.eval("[...document.querySelectorAll('.row')].map((row) => row.textContent = row.textContent.replace(" + strconv.Quote(p.Dir) + ", '~/storefront'))")
	b.shoot("inbox")
	b.click("#cards .card:nth-child(2) .go")
	landing().OK()
	rig.Contains(t, p.Read("checkout/pay.go"), "Idempotency-Key")

	save(t, p, review(id, kernel.Approve, "The key is stable across restarts.", "maxAttempts could come from the config."))
	b.do(chromedp.Navigate(in.base + "/#proposals/" + id))
	b.sees("#proposals .activity", "stable across restarts")
	b.shoot("proposals")

	claude.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Reproduce the double charge"}, {"title": "Refund the affected orders", "assignee": "claude-code"}}}).OK()
	codex.Call("task_claim", rig.Args{}).OK()
	codex.Call("lock_acquire", rig.Args{"paths": []string{"checkout/**"}}).OK()
	codex.Call("message_send", rig.Args{"to": "claude-code", "text": "It happens only when the bank answers after our 10 s timeout."}).OK()
	claude.Call("message_send", rig.Args{"to": "#general", "text": "I will list the orders that were charged twice."}).OK()
	b.click(".tab-team")
	b.sees("#messages", "charged twice", "10 s timeout")
	b.shoot("team")
	b.click(".tab-log")
	b.sees("#events", "ledger.landed")
	b.shoot("log")
}
