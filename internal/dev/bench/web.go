package main

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// A route is a request to the web inbox.
type route struct {
	name string
	flat bool
	step func(page) reply
}

var routes = []route{
	{"`GET /`", false, func(p page) reply { return p.fetch("/", nil).says("<title>") }},
	{"`GET /model`", false, func(p page) reply { return p.fetch("/model", nil).has("asks.0.id") }},
	{"`GET /ask/ID`", true, func(p page) reply {
		id := p.ben.ask(p.w, p.scale).Get("id")
		return p.fetch("/ask/"+id, nil).says(id)
	}},
	{"`POST /answer`", true, func(p page) reply {
		return p.fetch("/answer", rig.Args{"id": p.ben.ask(p.w, p.scale).Get("id"), "decision": "go"}).says(`"go"`)
	}},
	{"the log", true, func(p page) reply { return p.view("log", p.send(p.text(30)).Get("id")) }},
	{"the team", true, func(p page) reply { return p.view("team", p.send(p.text(30)).Get("id")) }},
	{"the proposals", false, func(p page) reply { return p.view("proposals", p.propose(p.call).Get("id")) }},
	{"a proposal", false, func(p page) reply {
		return p.view("proposal?args=%22"+p.propose(p.call).Get("id")+"%22", "src/")
	}},
}

func webRows(s *scene) {
	for _, r := range routes {
		s.tenfold(r.name, 31, func(name string, d *workplace) side {
			d.withHistory()
			d.stock(func() reply { return d.ben.ask(d.w, 1) })
			return r.on(name, d)
		})
	}
}

// A page is a workplace's web inbox.
type page struct {
	*workplace
	url     *url.URL
	project string
}

func (r route) on(name string, d *workplace) side {
	address, err := url.Parse(d.s.daemon(d.s.ours(d.Project, "ui", "--port", "0")))
	d.s.must(err)
	p := page{workplace: d, url: address}
	p.project = p.fetch("/model", nil).Get("projects.0.id")
	return timed(name, func() reply { return r.step(p) })
}

// view fetches a part of the page, which must show a text.
func (p page) view(name, text string) reply {
	return p.fetch("/view/"+p.project+"/"+name, nil).says(text)
}

// fetch gets a path, or posts a body to it, and must be answered with 200.
func (p page) fetch(path string, body rig.Args) reply {
	method, content := http.MethodGet, io.Reader(nil)
	if body != nil {
		method, content = http.MethodPost, bytes.NewReader(probe.Encode(body))
	}
	request, err := http.NewRequestWithContext(p.s.ctx, method, "http://"+p.url.Host+path, content)
	p.s.must(err)
	request.Header.Set("Authorization", "Bearer "+p.url.Query().Get("token"))
	request.Header.Set("Content-Type", "application/json")
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	p.s.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	took := time.Since(began)
	p.s.must(err)
	if response.StatusCode != http.StatusOK {
		p.s.Fatalf("%s: %s\n%s", path, response.Status, answer)
	}
	return reply{rig.JSON{T: p.s, Raw: answer}, took}
}
