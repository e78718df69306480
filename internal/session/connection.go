package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/progress"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// connection is what a process keeps of its hub between calls.
type connection struct {
	mu     sync.Mutex
	client *hub.Client
	last   heardCounts
	// unfollow ends the background work for followed.
	unfollow func()
	followed inboxOwner
	// depart is set while the process sends heartbeats, and ends them.
	depart func()
}

func (h *connection) clientFor(address hub.Address) *hub.Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client == nil || h.client.Address != address {
		h.client = hub.NewClient(address)
	}
	return h.client
}

func (h *connection) close() {
	h.mu.Lock()
	depart, unfollow := h.depart, h.unfollow
	h.mu.Unlock()
	if unfollow != nil {
		unfollow()
	}
	if depart != nil {
		depart()
	}
}

// A HubCall is one op for a hub to run.
type HubCall struct {
	Op, Agent string
	// Client is the agent's, if that is not what its name means in this worktree.
	Client string
	Served bool // whether a server makes the call
	// Optional marks a call that local work can do without. It waits only for [hub.Silence.Patience].
	Optional bool
	Request  hub.Request
	// Approval, if set, is signed with the member's key and sent along.
	Approval *member.Approval
}

// CallHub runs an op on a hub and returns its result.
func (s *Session) CallHub(ctx context.Context, l *Link, call HubCall) (jsontext.Value, error) {
	defer progress.Step(ctx, "Waiting for the hub")()
	reply, err := s.send(ctx, l, l.Secrets, call)
	if fault.Is(err, member.Unauthenticated) && l.Next != nil {
		// A rotation or a join went through, and its answer was lost.
		if reply, err = s.send(ctx, l, *l.Next, call); err == nil {
			l.Secrets, l.Next = *l.Next, nil
			err = l.Save(l.Home)
		}
	}
	s.noteReply(call.Agent, reply)
	return reply.Result, err
}

// TellHub sends the project's hub, if it has one, an optional op that takes no command and may fail unnoticed.
func (s *Session) TellHub(ctx context.Context, agent, op string) {
	s.tell(ctx, HubCall{Op: op, Agent: agent, Optional: true})
}

func (s *Session) tell(ctx context.Context, call HubCall) {
	call.Request.Command = jsontext.Value("{}")
	if l, _ := s.Link(); l != nil {
		_, _ = s.CallHub(ctx, l, call)
	}
}

// Redeem spends an invite on a new token for l.
func (s *Session) Redeem(ctx context.Context, l *Link, invite string) error {
	return s.ReplaceSecrets(l, hub.Secrets{Token: hub.NewToken()}, func(credentials member.Credentials) error {
		command, err := json.Marshal(credentials)
		if err != nil {
			return err
		}
		reply, err := s.hub.clientFor(l.Address).Call(ctx, invite, hub.JoinOp, hub.Request{Command: command})
		if err != nil {
			return err
		}
		var joined member.Member
		err = json.Unmarshal(reply.Result, &joined)
		l.Member = joined.Name
		return err
	})
}

func (s *Session) send(ctx context.Context, l *Link, secrets hub.Secrets, call HubCall) (hub.Reply, error) {
	request := call.Request
	request.Caller = member.Caller{Agent: call.Agent, Client: cmp.Or(call.Client, s.ClientOf(call.Agent)), Session: s.ID, Served: call.Served, Clone: l.Clone}
	if approval := call.Approval; approval != nil {
		key, err := s.hubKey(l, secrets)
		if err != nil {
			return hub.Reply{}, err
		}
		approval.Nonce = rand.Text()
		request.Nonce = approval.Nonce
		if request.Signature, err = approval.Sign(member.Hash(secrets.Token), key); err != nil {
			return hub.Reply{}, err
		}
	}
	client, silence := s.hub.clientFor(l.Address), l.Silence(l.Home)
	patience := silence.Patience()
	if call.Optional {
		if patience == 0 {
			return hub.Reply{}, client.Unreachable(hub.ErrSilent)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, hub.ErrSilent)
		defer cancel()
	}
	reply, err := client.Call(ctx, secrets.Token, call.Op, request)
	switch {
	case err == nil || reply.Refusal != nil:
		silence.End()
	case errors.Is(context.Cause(ctx), hub.ErrSilent):
		silence.Begin()
		if patience == hub.Glance { // which a distant hub cannot meet
			s.CatchUpLater(ctx)
		}
		err = client.Unreachable(hub.ErrSilent)
	case client.TimedOut():
		silence.Begin()
	}
	return reply, err
}

// noteReply acts on what a reply says beside its result.
func (s *Session) noteReply(agent string, reply hub.Reply) {
	h := &s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	var waiting Waiting
	if reply.Waiting != nil && json.Unmarshal(reply.Waiting, &waiting) == nil {
		h.last = heardCounts{waiting, agent, time.Now()}
	}
	if reply.Attending && h.depart == nil {
		h.depart = s.startHeartbeats(agent)
	}
}

// startHeartbeats shows the hub that this process is alive, so that it keeps its leases, until depart is called.
func (s *Session) startHeartbeats(agent string) (depart func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(journal.Heartbeat); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				s.tell(ctx, HubCall{Op: hub.HeartbeatOp, Agent: agent})
			}
		}
	}()
	return func() {
		stop()
		ctx, cancel := context.WithTimeout(context.Background(), 400*time.Millisecond)
		defer cancel()
		s.TellHub(ctx, agent, hub.DepartOp)
	}
}
