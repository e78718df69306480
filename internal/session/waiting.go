package session

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/hub"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
)

// Waiting counts what is unread for an agent. Each family fills in its own fields.
type Waiting struct {
	Answers  int `json:"answers,omitzero"`
	Reviews  int `json:"reviews,omitzero"` // verdicts on the agent's own proposals
	Handoffs int `json:"handoffs,omitzero"`
	Messages int `json:"messages,omitzero"`
	Tasks    int `json:"tasks,omitzero"` // ready, and assigned to the agent
}

// heardCounts is what the hub last said was unread for an agent, and when.
type heardCounts struct {
	waiting Waiting
	agent   string
	at      time.Time
}

func (h heardCounts) of(agent string) Waiting {
	if h.agent != agent {
		return Waiting{}
	}
	return h.waiting
}

func (h *connection) heard() heardCounts {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

// WaitingOnHub returns the counts that the hub last gave for the agent. It sends
// no request, so a hub that is down slows no local verb: the counts come with
// each reply, and [Session.FollowHub] keeps them current between replies.
func (s *Session) WaitingOnHub(agent string) Waiting { return s.hub.heard().of(agent) }

// inboxOwner is an agent on one hub.
type inboxOwner struct {
	agent string
	hub   hub.Address
}

// FollowHub keeps the agent's counts current in the background, and keeps also
// running beside that, until the session closes or follows another agent or hub.
func (s *Session) FollowHub(l *Link, agent string, also func(context.Context)) {
	h := &s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	owner := inboxOwner{agent, l.Address}
	if h.followed == owner {
		return
	}
	if h.unfollow != nil {
		h.unfollow()
	}
	ctx, unfollow := context.WithCancel(context.Background())
	h.followed, h.unfollow = owner, unfollow
	go backoff.Restart(ctx, func() { s.followCounts(ctx, agent) })
	go also(ctx)
}

// followCounts holds a request open that ends when the counts change. It returns when the hub fails.
func (s *Session) followCounts(ctx context.Context, agent string) {
	const quiet = 500 * time.Millisecond // while replies come this often, they bring the counts
	h := &s.hub
	for {
		before := h.heard()
		if pause := quiet - time.Since(before.at); pause > 0 {
			if backoff.Sleep(ctx, pause) != nil {
				return
			}
			continue
		}
		waiting, err := s.nextCounts(ctx, agent, before.of(agent))
		if err != nil && !fault.Is(err, member.Unauthenticated) {
			return
		}
		h.mu.Lock()
		if h.last.at.Equal(before.at) { // or a reply has brought newer counts meanwhile
			h.last.waiting, h.last.agent = waiting, agent
		}
		h.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// nextCounts returns the agent's counts once they differ from those known.
func (s *Session) nextCounts(ctx context.Context, agent string, known Waiting) (waiting Waiting, err error) {
	l, err := s.Link()
	if err != nil {
		return waiting, err
	} else if l == nil {
		return waiting, fault.New(NoHub, "the project has left its hub")
	}
	if l.Silence(l.Home).Patience() < hub.FullPatience { // the request below would not say that the hub is back until the counts change
		s.tell(ctx, HubCall{Op: hub.PingOp, Agent: agent})
	}
	request := hub.Request{WaitMillis: hub.MaxWait.Milliseconds()}
	if request.Command, err = json.Marshal(known); err != nil {
		return waiting, err
	}
	reply, err := s.send(ctx, l, l.Secrets, HubCall{Op: hub.WaitingOp, Agent: agent, Request: request})
	if err != nil {
		return waiting, err
	}
	return waiting, json.Unmarshal(reply.Result, &waiting)
}
