package web_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ledger-mcp/internal/dev/rig"
)

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func browse(t *testing.T, url string) *browser {
	t.Helper()
	rig.Long(t)
	chromium := rig.Need(t, "chromium")
	// Not t.TempDir: Chromium's children may still be writing when the test ends.
	home, err := os.MkdirTemp("", "chromium") //nolint:usetesting // see above
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.UserDataDir(filepath.Join(home, "profile")), chromedp.Env("HOME="+home),
		chromedp.DisableGPU, chromedp.StartTimeout(rig.Patience), chromedp.WindowSize(1200, 1000),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	ctx, cancel := context.WithTimeout(context.Background(), 2*rig.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

// openTab opens another tab of the same browser.
func (b *browser) openTab(url string) *browser {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	b.t.Cleanup(cancel)
	tab := &browser{b.t, ctx}
	tab.do(chromedp.Navigate(url))
	return tab
}

// toFront returns to this tab from another.
func (b *browser) toFront() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{})
	rig.Must(b.t, err)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	rig.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// eval returns an expression's value as text. In it, $ finds an element.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String((($) => "+expression+")((s) => document.querySelector(s)))"))
	rig.Must(b.t, err)
	return value
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

func (b *browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(rig.Patience / 2); b.eval("Boolean("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\non the page:\n%.3000s", condition, b.eval("document.body.innerText"))
		}
	}
}

// sees waits until an element shows each of the texts.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("$(" + strconv.Quote(selector) + ")?.checkVisibility() && $(" + strconv.Quote(selector) + ").textContent.includes(" + strconv.Quote(text) + ")")
	}
}

// click moves the mouse to an element, once that takes clicks, and presses it.
func (b *browser) click(selector string) {
	b.t.Helper()
	element := "$(" + strconv.Quote(selector) + ")"
	b.until(element + "?.checkVisibility() && " + element + ".ariaDisabled !== 'true'")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// colours says whether the page is dark or light, and which of its texts have a contrast below WCAG's 4.5.
const colours = `{
	const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
	const light = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * ((channels(colour)[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
	const behind = (e) => { const colour = getComputedStyle(e).backgroundColor; return channels(colour)[3] < 1 && e.parentElement ? behind(e.parentElement) : light(colour) };
	const contrast = (e) => Math.exp(Math.abs(Math.log(light(getComputedStyle(e).color) / behind(e))));
	const texts = [...document.querySelectorAll("body *")].filter((e) => [...e.childNodes].some((node) => node.data?.trim()) && e.checkVisibility());
	return (behind(document.body) < 0.2 ? "dark" : "light") + ", unreadable: " + [...new Set(texts.filter((e) => contrast(e) < 4.5).map((e) => e.tagName + "." + e.className + " " + contrast(e).toFixed(1)))];
}`

// shoot saves pictures in light and dark, wide and narrow, if WEB_SHOTS names a
// folder. At each size it checks that the page does not scroll sideways, and can be read in both.
func (b *browser) shoot(name string) {
	b.t.Helper()
	for _, size := range []struct{ width, height int64 }{{375, 1100}, {1200, 1040}} {
		b.do(chromedp.EmulateViewport(size.width, size.height))
		b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			rig.Must(b.t, err)
			if got := b.eval(colours); got != scheme+", unreadable: " {
				b.t.Errorf("%s in the %s scheme is %s", name, scheme, got)
			}
			if dir := os.Getenv("WEB_SHOTS"); dir != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
				rig.Must(b.t, err)
				rig.Must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+"-"+strconv.FormatInt(size.width, 10)+".png"), picture, 0o644))
			}
		}
	}
}
