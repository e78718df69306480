package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ledger-mcp/internal/dev/rig"
)

const markup = `<img src=x onerror="document.title='hit'"><script>document.title='hit'</script>`

func TestPageAnswersByMouseAndKeyboard(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	b := browse(t, in.url)
	b.sees("#calm", "Nothing needs you")
	b.want("location.search", "")
	b.shoot("empty")

	first := ask(agent, rig.Args{"question": markup + " gnp.\u202eexe", "context": markup + "\n\x1b[2Jcleared"})
	waiting := agent.Go("ask", rig.Args{"id": first, "wait": 100})
	b.sees("#"+first+" .question", markup+` gnp.\u202eexe`)
	b.sees("#"+first+" .lines", markup, `\x1b[2Jcleared`)
	b.want("document.querySelectorAll('main img, main script').length + document.title", "0(1) project · Inbox")
	b.click("#" + first + " .go")
	waiting().Want("status", "go", "channel", "web")
	b.sees("#decided", "GO", markup)

	second := ask(agent, rig.Args{"question": "Which?", "options": []string{"red", "gre\u202een"}})
	third := ask(agent, rig.Args{"question": "Drop the table?"})
	b.do(chromedp.Reload()) // the token is no longer in the address
	b.sees("#"+third, "Drop the table?")
	b.press(kb.ArrowRight + kb.Enter) // no card has the focus
	b.press("j" + kb.ArrowRight + kb.Enter)
	b.sees("#"+second+" .state", "Choose an option")
	b.strike("2m")
	b.want("document.activeElement.className", "note")
	b.press("go on, no rush" + kb.Escape + kb.ArrowRight + kb.Enter)
	agent.Call("ask", rig.Args{"id": second, "wait": 100}).Want("status", "go", "choice", `gre\u202een`, "note", "go on, no rush")
	b.press("j" + kb.Tab + kb.Tab + kb.Enter)
	agent.Call("ask", rig.Args{"id": third, "wait": 100}).Want("status", "deny")

	b.press("[")
	b.sees("#events", "question.asked", markup, "human said No, decided in the web inbox")
	ask(agent, rig.Args{"question": "Still there?"})
	b.sees("#events", "Still there?")
	b.want("document.querySelectorAll('main img, main script').length", "0")
}

func TestPageHoldsStillUnderThePerson(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	above := ask(agent, rig.Args{"question": "Above?", "context": "One.\nTwo."})
	drafted := ask(agent, rig.Args{"question": "Drafted?"})
	mine := ask(agent, rig.Args{"question": "Mine?"})
	b := browse(t, in.url)
	b.click("#" + drafted + " .note")
	b.press("never sent")
	b.click("#" + mine + " .note")
	b.press("half a th")
	place := "JSON.stringify($('#" + mine + " .go').getBoundingClientRect())"
	before := b.eval(place)

	in.call(200, "POST", "/answer", answer(above, "go"), nil)
	in.call(200, "POST", "/answer", answer(drafted, "deny"), nil)
	later := ask(agent, rig.Args{"question": "Later?"})
	b.sees("#"+above+" .state", "GO")
	b.sees("#"+later, "Later?")
	time.Sleep(2500 * time.Millisecond) // past when a decided card would leave
	b.want(place, before)
	b.press("ought")
	b.want("document.activeElement.value", "half a thought")

	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 5, 5))
	b.until("!$('#" + above + "')")
	b.want("document.activeElement.value + ', ' + $('#"+drafted+" .note').value", "half a thought, never sent")
	b.click("#clear")
	b.want("[...$('#cards').children].map((card) => card.id)", mine+","+later)
}

func TestPageGivesNoGoWithoutTheContent(t *testing.T) {
	rig.Long(t)
	p := rig.New(t)
	in, agent := startInbox(t, p), p.Serve("codex")
	id := askApproval(agent)
	b := browse(t, "about:blank")
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		const real = fetch;
		globalThis.broken = true;
		globalThis.posts = 0;
		globalThis.fetch = (path, init) => {
			if (init.method === "POST") posts++;
			return broken && path.startsWith("/ask/") ? Promise.reject(new TypeError("cut")) : real(path, init);
		};`})
	rig.Must(t, err)
	b.do(chromedp.Navigate(in.url))
	b.sees("#"+id, "cannot have your GO")
	b.do(chromedp.Click(chromedp.CSS("#" + id + " .go")))
	b.press(kb.ArrowRight + kb.Enter)
	b.want("posts", "0")

	b.eval("globalThis.broken = false")
	b.click("#" + id + " .content button")
	b.sees("#"+id+" .secrets", "Marker")
	b.click("#" + id + " .note")
	b.eval("$('.note').value = '" + strings.Repeat("long ", 1000) + "'")
	b.click("#" + id + " .go")
	b.sees("#"+id, "Shorten the note")
	b.eval("$('.note').value = ''")
	b.click("#" + id + " .go")
	agent.Call("ask", rig.Args{"id": id, "wait": 100}).Want("status", "go", "channel", "web")
}
