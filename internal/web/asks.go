package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ask"
)

const (
	// maxOpen is the most open questions that a model lists for one project.
	maxOpen = 1000
	// maxAnswer is the most bytes in the body of POST /answer.
	maxAnswer = 4 << 10
)

// question adds to a question the id of its project.
type question struct {
	gate.Question
	Project string `json:"project"`
}

// model is the open questions and the last decided ones.
type model struct {
	Asks []question `json:"asks"` // oldest first
	// More counts the open questions left out, for the token's holder.
	More     int       `json:"more,omitzero"`
	Projects []project `json:"projects"`
	// Problems say what could not be read, so that no empty list passes for nothing to decide.
	Problems []*fault.Error `json:"problems,omitempty"`
	// HubsDown is filled in only on a stream, for the token's holder.
	HubsDown []hubProblem `json:"hubsDown,omitempty"`
}

// mayShow reports whether a caller may know of q. An approval needs the token.
func mayShow(q gate.Question, hasToken bool) bool { return hasToken || q.Action == "" }

func (s *Server) model(r *http.Request) (model, error) {
	m, read := s.readModel(r.Context(), s.hasToken(r))
	if read == 0 && len(m.Problems) > 0 {
		return m, m.Problems[0]
	}
	return m, nil
}

// readModel also returns how many projects it could read.
func (s *Server) readModel(ctx context.Context, hasToken bool) (m model, read int) {
	list, _, problem := s.projects.get()
	m.Projects = list
	if problem != nil {
		m.Problems = append(m.Problems, problem)
	}
	for _, p := range list {
		queue, err := ask.Queue.Run(ctx, p.runner.PersonCall(), maxOpen)
		if err != nil {
			m.Problems = append(m.Problems, fault.From(err))
			continue
		}
		read++
		slices.Reverse(queue.Decided)
		for _, q := range append(queue.Decided, queue.Open...) {
			if mayShow(q, hasToken) {
				m.Asks = append(m.Asks, question{q, p.ID})
			}
		}
		if hasToken {
			m.More += queue.More
		}
	}
	slices.SortStableFunc(m.Asks, func(a, b question) int { return cmp.Compare(a.AskedAt, b.AskedAt) })
	return m, read
}

// find returns a question with all that it covers, and its project.
func (s *Server) find(r *http.Request, id string) (project, gate.Question, error) {
	failure := error(fault.New(fault.NotFound, "no question has the id %q", id).WithHint("/model lists the questions."))
	for _, p := range s.projects.all() {
		q, err := ask.Show.Run(r.Context(), p.runner.PersonCall(), id)
		switch {
		case err == nil && mayShow(*q, s.hasToken(r)):
			return p, *q, nil
		case err == nil:
			return project{}, gate.Question{}, needToken("an approval")
		case !fault.Is(err, fault.NotFound):
			failure = err
		}
	}
	return project{}, gate.Question{}, failure
}

type decision struct {
	ID       string         `json:"id"`
	Question string         `json:"question"`
	Decision string         `json:"decision"`
	By       chain.Optional `json:"by"`
	At       chain.Optional `json:"at"`
}

type questionReply struct {
	question
	Decisions []decision `json:"decisions"` // newest first
}

func (s *Server) ask(r *http.Request) (questionReply, error) {
	p, q, err := s.find(r, r.PathValue("id"))
	if err != nil {
		return questionReply{}, err
	}
	queue, err := ask.Queue.Run(r.Context(), p.runner.PersonCall(), 0)
	if err != nil {
		return questionReply{}, err
	}
	reply := questionReply{question: question{q, p.ID}}
	for _, past := range queue.Decided {
		if mayShow(past, s.hasToken(r)) {
			reply.Decisions = append(reply.Decisions, decision{past.ID, past.Question, past.Status, past.By, past.DecidedAt})
		}
	}
	return reply, nil
}

type answerReply struct {
	OK bool `json:"ok"`
	question
}

func (s *Server) answer(r *http.Request) (answerReply, error) {
	answer, err := readAnswer(r)
	if err != nil {
		return answerReply{}, err
	}
	p, _, err := s.find(r, answer.ID)
	if err != nil {
		return answerReply{}, err
	}
	// Without the token nothing shows that a person sent it, and the journal says so.
	answer.Channel = gate.Relayed
	if s.hasToken(r) {
		answer.Channel = gate.Web
	}
	q, err := ask.Decide.Run(context.WithoutCancel(r.Context()), p.runner.PersonCall(), answer)
	if err != nil {
		return answerReply{}, err
	}
	return answerReply{true, question{*q, p.ID}}, nil
}

func readAnswer(r *http.Request) (gate.Answer, error) {
	const hint = `Send {"id": …, "decision": "go" or "deny"}, with choice and note if you need them.`
	answer, err := readBody[gate.Answer](r, maxAnswer, hint)
	if err == nil && answer.ID == "" {
		err = fault.Invalid(hint, "id: missing")
	}
	return answer, err
}
