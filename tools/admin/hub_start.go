package admin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"strconv"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/hubhost"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// HubConfig says how to run a hub.
type HubConfig struct {
	Listen, PublicURL string
	Database          string // a postgres:// URL, or empty for SQLite in the home
	Admin             string // the first member's name
	CertFile, KeyFile string
	Log               io.Writer
	// Ready is called with the hub's URL once members can connect.
	Ready func(url string)
}

// openHubJournal opens a hub's journal, and returns the folder that remembers its
// verified head. With exclusive, an SQLite journal is refused while a hub serves it. The caller closes it.
func openHubJournal(c *verb.Call, database string, exclusive bool) (j *journal.Journal, dir string, err error) {
	home, err := c.Home()
	if err != nil {
		return nil, "", err
	}
	dir = filepath.Join(home, hub.DataDir)
	switch {
	case database != "":
		if j, err = journal.OpenPostgres(database, c.Table.Events()); err == nil {
			dir = filepath.Join(dir, member.Hash(j.String())[:16])
		}
	case exclusive:
		j, err = journal.OpenServed(dir, c.Table.Events())
	default:
		j = journal.Open(dir, c.Table.Events())
	}
	return j, dir, err
}

// MoveHub copies the hub's SQLite journal, whole, into an empty PostgreSQL
// database. It refuses while a hub is serving, whose later writes would be left behind.
var MoveHub = verb.ForPerson("hub move", moveHub)

func moveHub(ctx context.Context, c *verb.Call, database string) (*Checked, error) {
	from, _, err := openHubJournal(c, "", true)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	to, err := journal.OpenPostgres(database, c.Table.Events())
	if err != nil {
		return nil, err
	}
	defer to.Close()
	head, err := from.CopyTo(ctx, to)
	if err == nil {
		_, err = verb.Writes(activity.Migrate).On(ctx, to, journal.Request{Actor: c.Person()}, head)
	}
	if err != nil {
		return nil, err
	}
	return &Checked{Events: head.Seq, Head: head.Hash}, nil
}

// StartHub runs a hub until ctx ends.
var StartHub = verb.ForPerson("hub start", func(ctx context.Context, c *verb.Call, config HubConfig) (*verb.None, error) {
	return verb.Succeeded(verb.None{}, serveHub(ctx, c, config))
})

func serveHub(ctx context.Context, c *verb.Call, config HubConfig) (err error) {
	home, err := c.Home()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(&hub.TrimmedLog{Out: config.Log, Path: hub.LogFile(home)}, nil))
	certificate, err := config.certificate(home)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fault.New(fault.IO, "%v", err).WithHint("Choose another address with --listen.")
	}
	defer listener.Close()
	own, public, err := config.addresses(listener.Addr().(*net.TCPAddr), certificate)
	if err != nil {
		return err
	}
	j, _, err := openHubJournal(c, config.Database, true)
	if err != nil {
		return err
	}
	var unregister func()
	defer func() {
		err = errors.Join(err, j.Close())
		if unregister != nil { // last, so that whoever stopped this hub can start the next
			unregister()
		}
	}()
	if err := admitOperator(ctx, c, j, &session.Link{Home: home}, own, config.Admin, log); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	address := public()
	process := hub.Process{URL: address.URL, Listen: listener.Addr().String(), Database: j.String()}
	if unregister, err = process.Register(ctx, home, stop); err != nil {
		return err
	}
	log.Info("serving", "listen", process.Listen, "url", address.URL, "pin", address.Pin, "database", process.Database)
	config.Ready(address.URL)
	return hub.Serve(ctx, listener, certificate, hubhost.New(verb.Host{Table: c.Table, Journal: j, Public: public}, log), log)
}

func (c HubConfig) certificate(home string) (tls.Certificate, error) {
	if c.CertFile == "" {
		return hub.OwnCertificate(filepath.Join(home, hub.DataDir))
	}
	certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return certificate, fault.Invalid("Give a PEM certificate chain and its private key.", "--tls-cert: %v", err)
	}
	return certificate, nil
}

// addresses returns how this machine reaches the hub, and how members do. That
// is worked out for each invite, since a laptop moves between networks.
func (c HubConfig) addresses(listen *net.TCPAddr, certificate tls.Certificate) (own hub.Address, public func() hub.Address, err error) {
	on := func(host string) string { return "https://" + net.JoinHostPort(host, strconv.Itoa(listen.Port)) }
	at := func(address string) hub.Address {
		u, _ := url.Parse(address)
		return hub.Address{URL: address, Pin: hub.PinFor(certificate, u.Hostname())}
	}
	own = hub.Address{URL: on(listen.IP.String()), Pin: hub.Fingerprint(certificate.Leaf)}
	if listen.IP.IsUnspecified() {
		own.URL = on("127.0.0.1")
		if c.PublicURL == "" {
			return own, func() hub.Address { return at(on(hub.DefaultHost(certificate))) }, nil
		}
	}
	given, err := hub.ParseLink(cmp.Or(c.PublicURL, own.URL))
	if err != nil {
		return own, nil, fault.Invalid("Write it as https://HOST or https://HOST:PORT.", "--public-url: %q is not such an address", c.PublicURL)
	}
	return own, func() hub.Address { return at(given.URL) }, nil
}

// admitOperator gives the operator's home its profile on the hub. On the first start
// that makes it the admin, and joins the project here if there is one.
func admitOperator(ctx context.Context, c *verb.Call, j *journal.Journal, l *session.Link, own hub.Address, name string, log *slog.Logger) (err error) {
	if l.Profile, err = hub.LoadProfile(l.Home, hub.OwnProfile); err != nil {
		return err
	}
	first := l.Token == ""
	l.Address = own
	if _, err := verb.Reads(member.Authenticate).On(ctx, j, journal.Request{}, member.Hash(l.Token)); !fault.Is(err, member.Unauthenticated) {
		return cmp.Or(err, l.Save(l.Home))
	}
	l.Token = hub.NewToken()
	credentials, err := c.Credentials(l, l.Secrets)
	if err != nil {
		return err
	}
	admin, err := verb.Writes(member.Bootstrap).On(ctx, j, journal.Request{}, member.Operator{Name: name, Credentials: credentials})
	if err != nil || admin.Name == "" {
		return err
	}
	l.Member = admin.Name
	if err := l.Save(l.Home); err != nil {
		return err
	}
	log.Info("this home is an admin", "member", admin.Name)
	project, err := c.Project()
	if !first || fault.Is(err, workspace.NoProject) || c.OnHub() {
		return nil
	} else if err != nil {
		return err
	}
	joined := hub.Joined{Profile: l.Name, Clone: cloneOf(ctx, project)}
	caller := member.Caller{TokenHash: credentials.TokenHash, Agent: c.Agent, Session: c.ID, Clone: joined.Clone}
	if _, err := enterProject.Local.On(ctx, j, verb.Admitted(hub.Request{Caller: caller}), joined.Clone.Name); err != nil {
		return err
	}
	if err := joined.Save(l.Home, project); err != nil {
		return err
	}
	return recordHubChange(ctx, c, own.URL)
}
